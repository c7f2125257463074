"""Decides each verdict. It is pure: `Look.evidence` in `verifier/look.py` gathers the facts.
A call that cannot even take a look, as outside a repository, reports UNVERIFIABLE without coming here.

Invariants:
1. CACHE_CURRENT needs positive evidence: the version held, or else the value held, is the one seen in this very call.
2. An invalidation ends a tolerance.
3. Staleness runs from when the value was last seen to match, and is infinite if the clocks are in doubt.
"""

from enum import StrEnum
from typing import NamedTuple, TypedDict

from coherency_hooks.base.clock import Instant
from coherency_hooks.verdict.holding import Holding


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


class Reason(StrEnum):
    """Which rule gave the verdict, in the words of a report."""

    CURRENT = ""
    PROBLEM = "the source cannot be read"
    ROLLED_BACK = "the receipt log is behind the ticket, so it was rolled back; take a new ticket with `coherency get`"
    NOT_HELD = "no value is held"
    OTHER_LOG = "the ticket comes from another receipt log"
    REVOKED = "it was revoked"
    WITHDRAWN = "the key that signed the value is no longer trusted"
    REPLACED = "another value was stored for the same inputs"
    NOT_ASKED = "the origin was not asked in this call"
    INVALIDATED = "a receipt invalidated it"
    CHANGED = "its inputs or its definition changed"


class OriginReport(TypedDict):
    commit: str | None
    local_differs: bool


class Evidence(NamedTuple):
    """All that is known of one holding at one instant. For a thing that is no field, the first two are enough."""

    held: Holding | None
    version: str
    """The source's version now."""
    problem: str = ""
    log: str = ""
    log_is_behind: bool = False
    revocations: str = ""
    signer_withdrawn: bool = False
    stored: str = ""
    """The id of the value that the store now has for the version held, if it has one."""
    invalidated_at: int = 0
    """The number of the last receipt that invalidated the field in this worktree."""
    worktree: str = ""
    tolerance: float = 0
    origin: bool = False
    contact: Instant | None = None
    """When the contact began that showed the origin's `version`, unless it was made in this call."""
    has_same_value: bool = False
    """The versions differ, but `get` would return the value held, with the same hidden parts."""


class Decision(NamedTuple):
    verdict: Verdict
    reason: Reason = Reason.CURRENT
    staleness: float = 0

    @property
    def differs(self) -> bool:
        """Whether the holding may differ from the source, even within a tolerance."""
        return self.reason not in (Reason.CURRENT, Reason.NOT_ASKED)


def decide(evidence: Evidence, now: Instant) -> Decision:
    """The first rule that fits gives the verdict. The order is that of the table in `docs/concepts.md`."""
    held = evidence.held
    if evidence.problem or evidence.log_is_behind:
        return Decision(Verdict.UNVERIFIABLE, Reason.PROBLEM if evidence.problem else Reason.ROLLED_BACK)
    if held is None or not held.value:
        return Decision(Verdict.CACHE_MISS, Reason.NOT_HELD)
    if held.log != evidence.log:
        return Decision(Verdict.CACHE_MISS, Reason.OTHER_LOG)

    age = now.since(held.match.at)
    shown = age if age < 1e12 else max(0, now.wall - held.match.at.wall)
    if held.revocations != evidence.revocations:
        return Decision(Verdict.INVALIDATION_BROADCASTED, Reason.REVOKED, shown)
    if evidence.signer_withdrawn:
        return Decision(Verdict.INVALIDATION_BROADCASTED, Reason.WITHDRAWN, shown)
    if evidence.stored not in ("", held.value) and not evidence.has_same_value:
        return Decision(Verdict.INVALIDATION_BROADCASTED, Reason.REPLACED, shown)

    if held.version == evidence.version or evidence.has_same_value:
        if evidence.contact is None:
            return Decision(Verdict.CACHE_CURRENT)
        if _is_within(unconfirmed := now.since(evidence.contact), evidence.tolerance):
            return Decision(Verdict.CACHE_WITHIN_TOLERANCE, Reason.NOT_ASKED, unconfirmed)
    elif evidence.invalidated_at > held.match.seq:
        return Decision(Verdict.INVALIDATION_BROADCASTED, Reason.INVALIDATED, shown)
    # No tolerance applies to a value that matched another worktree, or that the origin is known to have changed.
    elif held.match.worktree == evidence.worktree and not evidence.origin and _is_within(age, evidence.tolerance):
        return Decision(Verdict.CACHE_WITHIN_TOLERANCE, Reason.CHANGED, age)
    return Decision(Verdict.CACHE_STALE_INVALIDATE, Reason.CHANGED, shown)


def _is_within(age: float, tolerance: float) -> bool:
    return tolerance > 0 and age <= tolerance
