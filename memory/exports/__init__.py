"""Taking memory out of a ledger, and bringing a whole ledger back."""
