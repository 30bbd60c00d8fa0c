"""MCP, HTTP and the viewer."""
