"""The shape of a command, its flags, and finding the ledger."""
