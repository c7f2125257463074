"""The trust decision: pure, with the clock passed in.

Invariants:
1. CACHE_CURRENT needs positive evidence: the version held is the one seen in this very call.
2. No tolerance outlives a broadcast.
3. Staleness runs from when the value was last seen to match, and is infinite if the clocks are in doubt.
"""

from enum import StrEnum
from typing import NamedTuple

from coherency_hooks.base.clock import Instant
from coherency_hooks.verdict.ticket import Holding


class Verdict(StrEnum):
    """Worst first."""

    UNVERIFIABLE = "UNVERIFIABLE"
    INVALIDATION_BROADCASTED = "INVALIDATION_BROADCASTED"
    CACHE_STALE_INVALIDATE = "CACHE_STALE_INVALIDATE"
    CACHE_MISS = "CACHE_MISS"
    CACHE_WITHIN_TOLERANCE = "CACHE_WITHIN_TOLERANCE"
    CACHE_CURRENT = "CACHE_CURRENT"

    @property
    def proceed(self) -> bool:
        return self in ("CACHE_CURRENT", "CACHE_WITHIN_TOLERANCE")


class Evidence(NamedTuple):
    """All that is known of one field at one instant."""

    problem: str = ""
    held: Holding | None = None
    version: str = ""
    log: str = ""
    log_is_behind: bool = False
    revocations: str = ""
    signer_withdrawn: bool = False
    stored: str = ""
    """The id of the value that the store now has for the version held, if it has one."""
    invalidated_at: int = 0
    """The last receipt that invalidated the field in this worktree."""
    worktree: str = ""
    tolerance: float = 0
    origin: bool = False
    contact: Instant | None = None
    """When the contact began that showed the origin's `version`, unless it was made in this call."""


class Decision(NamedTuple):
    verdict: Verdict
    cause: str = ""
    """unverifiable, none, other_log, revoked, withdrawn, replaced, invalidated or moved."""
    staleness: float = 0


def decide(evidence: Evidence, now: Instant) -> Decision:
    """The first rule that fits."""
    held = evidence.held
    if evidence.problem or evidence.log_is_behind:
        return Decision(Verdict.UNVERIFIABLE, "unverifiable")
    if held is None or not held.value:
        return Decision(Verdict.CACHE_MISS, "none")
    if held.log != evidence.log:
        return Decision(Verdict.CACHE_MISS, "other_log")

    age = now.since(held.match.at)
    shown = age if age < 1e12 else max(0, now.wall - held.match.at.wall)
    if held.revocations != evidence.revocations:
        return Decision(Verdict.INVALIDATION_BROADCASTED, "revoked", shown)
    if evidence.signer_withdrawn:
        return Decision(Verdict.INVALIDATION_BROADCASTED, "withdrawn", shown)
    if evidence.stored not in ("", held.value):
        return Decision(Verdict.INVALIDATION_BROADCASTED, "replaced", shown)

    if held.version == evidence.version:
        if evidence.contact is None:
            return Decision(Verdict.CACHE_CURRENT)
        return _tolerated(now.since(evidence.contact), evidence.tolerance, shown)
    if evidence.invalidated_at > held.match.seq:
        return Decision(Verdict.INVALIDATION_BROADCASTED, "invalidated", shown)
    # A value that matched some other worktree, or that the origin is known to have left, gets no grace.
    graced = held.match.worktree == evidence.worktree and not evidence.origin
    return _tolerated(age, evidence.tolerance if graced else 0, shown)


def _tolerated(age: float, tolerance: float, shown: float) -> Decision:
    if tolerance > 0 and age <= tolerance:
        return Decision(Verdict.CACHE_WITHIN_TOLERANCE, "moved", age)
    return Decision(Verdict.CACHE_STALE_INVALIDATE, "moved", shown)
