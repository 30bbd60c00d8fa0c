"""MCP for any transport, and stdio."""
