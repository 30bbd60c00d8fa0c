"""What holds at a moment, found in the tables and proved against the ledger."""
