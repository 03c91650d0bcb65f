"""Exports to PostgreSQL, MySQL, MariaDB and SQLite."""
