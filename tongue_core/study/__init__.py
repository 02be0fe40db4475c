"""A study on disk: SQLite and files."""
