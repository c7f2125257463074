"""Schemas and settings: which fields exist, and what each declares as its inputs."""

lazy from coherency_hooks.schema.fields import note_field, selectors_of
lazy from coherency_hooks.schema.model import (
    FOLDER,
    NAME,
    NOTES,
    SETTINGS,
    Definitions,
    Field,
    NotePatterns,
    OriginSettings,
    Selector,
    Settings,
    seconds,
)
lazy from coherency_hooks.schema.settings import REMOTE_SECONDS

__all__ = [
    "FOLDER", "NAME", "NOTES", "REMOTE_SECONDS", "SETTINGS", "Definitions", "Field", "NotePatterns", "OriginSettings",
    "Selector", "Settings", "note_field", "seconds", "selectors_of",
]  # fmt: skip
