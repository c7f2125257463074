"""Puts our hooks into the agents' settings, the user's or the project's, and takes them out again."""
