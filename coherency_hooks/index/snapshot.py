"""What a worktree's index keeps between calls."""

from collections.abc import Mapping
from typing import NamedTuple

from coherency_hooks.base.cache import Dump
from coherency_hooks.schema import NotePatterns
from coherency_hooks.tree import stats

REREAD_SECONDS = 600
"""A write through a memory map may move no timestamp, so no digest is relied on for longer than this."""


class Snapshot(NamedTuple):
    """All that a call needs while no file has moved."""

    worktree: tuple[str, ...]
    definitions: Dump
    signatures: dict[str, stats.Signature]
    loose: dict[str, bool]
    racy: set[str]
    """These three are those of a `Watch`."""
    environment: tuple[str | None, ...] = ()
    notes: NotePatterns = frozendict()
    versions: Mapping[str, str] = frozendict()
    problems: Mapping[str, str] = frozendict()
    stamps: Mapping[str, int] = frozendict()
    newest: int = 0
    hashed: tuple[float, float, str] = (0, 0, "")
    """The instant since which every watched path has been read."""
