"""The doors for other programs: HTTP and MCP. They only translate to and from the library."""
