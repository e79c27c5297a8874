"""The MCP server. Its tools only translate to `memvouch.Client`."""
