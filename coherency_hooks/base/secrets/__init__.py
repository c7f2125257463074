"""Passwords and tokens in text and data: `detect` finds them, and `redact` hides them."""
