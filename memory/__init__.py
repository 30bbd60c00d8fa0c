"""`Book` and its operations."""
