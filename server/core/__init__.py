"""Running operations for remote clients, whatever the transport."""
