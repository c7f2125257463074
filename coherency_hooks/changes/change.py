"""A change: one difference between what a holder holds and what a source has."""

from typing import Literal, NamedTuple

from coherency_hooks.base.cache import Dump
from coherency_hooks.verdict import Thing

ORIGIN = "the origin"
"""The source of an origin-scoped field. No branch can have this name."""

# Groups with wording of their own. Any other group is the name of a sort of fact, such as "command".
WHOLE = "whole value"
NOTE = "note"
INSTRUCTIONS = "instruction file"
FIXED = "fixed file"
INSTRUCTION_TEXT = "instructions"
"""An instruction file in this worktree. The group INSTRUCTIONS is for its digest in a value."""
FILE = "file"
BRANCH = "branch"
CONFLICTS = "conflicts"
INSTALL = "install"
MIGRATION = "migration"
DETAIL = "detail"
"""A shipped value differs, although all of its facts are the same."""

type Cause = Literal[
    "added",
    "removed",
    "changed",
    "hidden part changed",
    "hidden part may have changed",
    "broken",  # a file cannot be read
    "fixed",
    "replaced",  # the value differs, and the old one is no longer stored
    "reordered",
    "recipe changed",  # a command reads the same, and a part of it that is not shown differs
    "correction ended",  # a shipped field's value was one that a caller stored, and is now derived
    "correction applies",
    "stale",  # there is no value for the new inputs
    "inputs changed",  # like "stale", but on another branch
    "void",  # the value was revoked, or its signer or log is gone
    "unverifiable",
    "undefined",
    "renamed",
    "keeps changing",  # this is the last notice of a file until it is read again
    "not followed",  # the holder has more files than the limit
]


class Change(NamedTuple):
    thing: Thing
    cause: Cause
    group: str = WHOLE
    name: str = ""
    """The fact's name within its group."""
    old: str | None = None
    new: str | None = None
    file: str = ""
    """The file that declares the fact."""
    paths: tuple[str, ...] = ()
    """The inputs that differ, where no one file is known. For a file that was renamed, its new name."""
    source: str = ""
    """Empty for this worktree; else ORIGIN, or the name of a branch."""
    reason: str = ""
    """Why, if the cause is "void" or "unverifiable". For a file: why there is no diff, or the limit that it is past."""
    is_from_files: bool = False
    """Whether files in this worktree caused it, so that a merge or a checkout may explain it."""
    inputs: tuple[str, ...] = ()
    """For a value, all the inputs that differ."""
    lags: tuple[tuple[str, str, str], ...] = ()
    """For an install: each package that is behind, its locked version, and the installed one or ""."""
    diff: tuple[str, ...] = ()
    ranges: str = ""
    """These two are for a file's text, as in `files.diffs.Diff`."""

    @property
    def is_elsewhere(self) -> bool:
        """Whether it is on another branch, and so not yet true for the holder."""
        return self.source not in ("", ORIGIN)

    @property
    def has_paragraph(self) -> bool:
        """Whether a notice gives its group a paragraph. Other changes are one sentence each."""
        return self.group in (BRANCH, CONFLICTS, INSTRUCTION_TEXT, FILE, INSTALL, MIGRATION)

    def dump(self) -> Dump:
        thing, *rest = self
        return tuple(thing), *rest

    @classmethod
    def restore(cls, dump: Dump) -> Change:
        thing, *rest = dump
        return cls(Thing(*thing), *rest)
