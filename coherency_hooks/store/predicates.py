"""What is signed in an entry, and in each kind of receipt. `schemas/receipt.schema.json` has the receipts too."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict


class EntryPredicate(TypedDict):
    field: str
    cache_version_signature: str
    value: Any
    generation: int
    after: dict[str, int]
    replaces: list[str]
    derived: NotRequired[bool]
    shared: NotRequired[bool]


class NoteValue(TypedDict):
    text: str
    inputs: list[str]


class _Common(TypedDict):
    fields: list[str]
    seq: NotRequired[int]
    """It is added when the receipt is signed."""
    worktree: NotRequired[str]
    event: NotRequired[str]
    branch: NotRequired[str]
    """The origin's receipts have this in place of a worktree."""
    signer: NotRequired[str]
    """The peer whose receipt or revocation this one passes on."""


class Epoch(_Common):
    kind: Literal["epoch"]
    commit: str
    manifest_digest: str
    cache_version_signature: Mapping[str, str]


class Invalidation(_Common):
    kind: Literal["invalidation"]
    cause: Literal["commit"]
    previous_commit: str
    commit: str
    paths: dict[str, list[str]]
    path_counts: dict[str, int]


class Revocation(_Common):
    kind: Literal["invalidation"]
    cause: Literal["revoked"]
    reason: str
    writer: str
    number: int
    values: NotRequired[list[str]]
    """The ids of a removed note's texts."""


class Replacement(_Common):
    kind: Literal["invalidation"]
    cause: Literal["replaced"]
    cache_version_signature: str
    generation: int
    value: str


class Tolerance(_Common):
    kind: Literal["tolerance"]
    commit: str
    tolerance_sec: dict[str, float]


type Receipt = Epoch | Invalidation | Revocation | Replacement | Tolerance
