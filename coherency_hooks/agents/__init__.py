"""Tells a running coding agent, through its hooks, what has stopped being true."""
