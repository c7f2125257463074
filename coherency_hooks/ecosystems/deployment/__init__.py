"""Containers, deployment and CI."""
