"""Edits to settings files that leave every other byte alone, comments and layout included."""
