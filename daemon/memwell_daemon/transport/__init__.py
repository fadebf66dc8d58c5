"""The Unix socket and MCP."""
