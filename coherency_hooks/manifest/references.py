"""Finds the files that an input pulls in."""

from typing import NamedTuple


class Reference(NamedTuple):
    target: str
    """From the root, normalised; `../x`, `~/x` and `/x` lie outside. It need not exist, and may be a glob."""
    reader: str
    """How to read the target for its own references, or ""."""


def find(reader: str, path: str, data: bytes) -> list[Reference]:
    """What the file at `path` refers to. Never raises: a malformed file gives what can be made out."""
    return []
