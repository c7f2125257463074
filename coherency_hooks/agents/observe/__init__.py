"""Finds out from a tool call's payload which files it reads and writes, and which branch it switches to."""
