"""The HTTP API, MCP over HTTP, and the viewer's files."""
