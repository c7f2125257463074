"""The MCP server: the verifier and the notes as tools."""
