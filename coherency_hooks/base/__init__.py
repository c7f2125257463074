"""Plumbing that every layer may use. Nothing here knows Git or the product's model."""
