"""Tables derived from events, and the queries on them."""
