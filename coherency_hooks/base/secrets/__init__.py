"""Finds passwords and tokens in text and data. `redact` hides them."""
