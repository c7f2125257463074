"""Tells a running coding agent what has stopped being true: through its hooks, or over MCP."""
