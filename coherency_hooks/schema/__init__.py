"""Schemas and settings: which fields exist, and what each declares as its inputs."""

lazy from coherency_hooks.schema.loading import note_field, selectors_of
lazy from coherency_hooks.schema.model import (
    FOLDER,
    NAME,
    NOTES,
    REMOTE_SECONDS,
    SETTINGS,
    Definitions,
    Field,
    NotePatterns,
    OriginSettings,
    Selector,
    Settings,
    seconds,
)

__all__ = [
    "FOLDER", "NAME", "NOTES", "REMOTE_SECONDS", "SETTINGS", "Definitions", "Field", "NotePatterns", "OriginSettings",
    "Selector", "Settings", "note_field", "seconds", "selectors_of",
]  # fmt: skip
