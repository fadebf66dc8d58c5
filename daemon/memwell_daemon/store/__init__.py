"""SQLite connections, migrations, the change log and the vector index."""
