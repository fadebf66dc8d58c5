"""Other programs' SQLite databases, read through a mapping of their columns."""
