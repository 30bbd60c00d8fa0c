"""Several hosts: PostgreSQL holds the one log, and each SQLite file is a replica of it."""
