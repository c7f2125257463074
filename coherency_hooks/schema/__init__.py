"""Schemas and settings: which fields exist, and what each declares as its inputs."""
