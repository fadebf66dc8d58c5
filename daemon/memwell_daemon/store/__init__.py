"""SQLite: connections, migrations, snapshots and reading revisions."""
