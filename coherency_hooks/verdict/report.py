"""What callers get back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from coherency_hooks.base.digests import manifest_digest
from coherency_hooks.base.text import quoted, some
from coherency_hooks.verdict.decision import Evidence, OriginReport, Reason, Verdict
lazy from coherency_hooks.base.formats import Json

MOST_PATHS = 100
CORRECTION_ENDED = "a stored correction no longer applies"
_WORST_FIRST = list(Verdict)
_STATES = {
    Verdict.INVALIDATION_BROADCASTED: "invalidated",
    Verdict.CACHE_STALE_INVALIDATE: "stale",
    Verdict.CACHE_MISS: "no value held",
}


def reason_text(reason: Reason, evidence: Evidence, changed: Sequence[str], revoked_for: str) -> str:
    if reason is Reason.REVOKED and revoked_for:
        return f"{reason}: {quoted(revoked_for)}"
    if reason in (Reason.INVALIDATED, Reason.CHANGED) and changed:
        return f"{some(changed)} changed" + (" at the origin" if evidence.origin else "")
    return evidence.problem or reason.value


class FieldReport(NamedTuple):
    verdict: Verdict
    version: str | None = None
    """The live version, which may not be the one held."""
    changed: Sequence[str] = ()
    """The inputs that differ from those of the value held, as far as they are known."""
    reason: str = ""
    staleness_sec: float = 0
    tolerance_sec: float = 0
    origin: OriginReport | None = None
    """Only for an origin-scoped field."""

    def to_json(self) -> Json:
        found = {**self._asdict(), "changed": list(self.changed[:MOST_PATHS]), "changed_count": len(self.changed)}
        return {name: value for name, value in found.items() if name != "origin" or value}


class Difference(NamedTuple):
    """One way in which a value differs from the one that an older ticket named."""

    field: str
    text: str
    name: str = ""
    old: str | None = None
    new: str | None = None
    source: str = ""


class Report(NamedTuple):
    schema: str
    fields: dict[str, FieldReport]
    ticket: str | None = None
    values: dict[str, Any] = {}  # noqa: RUF012
    """Only from `get`, and only for fields that may be trusted."""
    differences: Sequence[Difference] | None = None
    """Only from `get(since=...)`."""
    problem: str = ""
    """Why nothing at all could be verified."""
    untrusted: Sequence[str] = ()
    """Keys whose records were ignored."""
    package: str | None = None
    """The folder of the package that the report is for: `.` for the root's, and None for the whole repository."""

    @property
    def verdict(self) -> Verdict:
        """The worst among the fields."""
        verdicts = (field.verdict for field in self.fields.values())
        return min(verdicts, key=_WORST_FIRST.index, default=Verdict.UNVERIFIABLE)

    @property
    def proceed(self) -> bool:
        return self.verdict.proceed

    @property
    def staleness_sec(self) -> float:
        return max((field.staleness_sec for field in self.fields.values()), default=0)

    @property
    def manifest_digest(self) -> str | None:
        versions = [(f"{self.schema}.{name}", field.version or "") for name, field in self.fields.items()]
        return manifest_digest(versions) if versions and all(version for _, version in versions) else None

    @property
    def directive(self) -> str:
        """One line that tells an agent what to do."""
        verdict = self.verdict
        worst = [name for name, field in self.fields.items() if field.verdict is verdict]
        if verdict is Verdict.CACHE_CURRENT:
            return "PROCEED: all that was asked for is current."
        if verdict is Verdict.CACHE_WITHIN_TOLERANCE:
            return f"PROCEED_WITH_CAUTION: {some(worst, 8)} last matched {self.staleness_sec:.1f} s ago."
        if verdict is Verdict.UNVERIFIABLE:
            return f"INVALIDATE: {self.problem or self.fields[worst[0]].reason}."
        failed = [name for name, field in self.fields.items() if not field.verdict.proceed]
        return f"INVALIDATE: do not rely on {some(failed, 8)} ({_STATES[verdict]}); get or derive it afresh."

    def to_json(self, *, values: bool = False) -> Json:
        found: Json = {
            "schema": self.schema,
            "verdict": self.verdict,
            "proceed": self.proceed,
            "staleness_sec": self.staleness_sec,
            "directive": self.directive,
            "manifest_digest": self.manifest_digest,
            "ticket": self.ticket,
            "fields": {name: field.to_json() for name, field in self.fields.items()},
        }
        if self.package is not None:
            found["package"] = self.package
        if values:
            found["values"] = self.values
        if self.differences is not None:
            found["differences"] = [difference._asdict() for difference in self.differences]
        if self.untrusted:
            found["untrusted"] = [f"coherency trust add {key}" for key in self.untrusted]
        return found
