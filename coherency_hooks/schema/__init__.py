"""Schemas and settings: which fields exist, and what each declares as its inputs."""

lazy from .loading import FOLDER, REMOTE_SECONDS, SETTINGS, note_field, selectors_of
lazy from .model import NAME, NOTES, Definitions, Field, NotePatterns, OriginSettings, Selector, Settings, seconds
