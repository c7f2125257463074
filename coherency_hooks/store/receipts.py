"""The five kinds of receipt, as they are signed. `schemas/receipt.schema.json` defines the same types."""

from collections.abc import Mapping
from typing import Literal, NotRequired, TypedDict

from coherency_hooks.store.envelope import Signed, checked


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


def read_receipt(signed: Signed) -> Receipt:
    """Raises Malformed."""
    match signed.predicate:
        case {"cause": "revoked"}:
            return checked(signed.predicate, Revocation)
        case {"cause": "replaced"}:
            return checked(signed.predicate, Replacement)
        case {"kind": "invalidation"}:
            return checked(signed.predicate, Invalidation)
        case {"kind": "tolerance"}:
            return checked(signed.predicate, Tolerance)
    return checked(signed.predicate, Epoch)
