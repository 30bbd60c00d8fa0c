"""Event types, hashing, the tree, the signed head, the witness and the SQLite file."""
