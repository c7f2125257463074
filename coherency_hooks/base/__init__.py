"""Helpers that every layer may use. Nothing here depends on Git or on the product's model."""
