"""Patrol over another program's SQLite database."""
