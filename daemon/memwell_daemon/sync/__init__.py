"""Keeps stores in step through a PostgreSQL hub, which only stores and relays their records."""
