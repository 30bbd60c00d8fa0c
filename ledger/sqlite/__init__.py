"""The SQLite file, its write-ahead log and its raw bytes."""
