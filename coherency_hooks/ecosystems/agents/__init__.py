"""Coding agents' instruction files, settings, skills, subagents and commands."""
