"""Adds our hooks to the agents' settings, and removes them."""
