"""Everything that one call knows, taken in a safe order: the clock, then the log, then the tree."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from coherency_hooks.base.clock import Instant
from coherency_hooks.base.text import quoted, some
from coherency_hooks.manifest import inputs
from coherency_hooks.schema.model import Field
from coherency_hooks.store import manifests
from coherency_hooks.store.entries import Entry
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.store.store import Store
from coherency_hooks.verdict.decide import Decision, Evidence, Verdict, decide
from coherency_hooks.verdict.report import FieldReport
from coherency_hooks.verdict.ticket import Holding, Match
lazy from coherency_hooks.manifest.build import Manifest
lazy from coherency_hooks.tree.nodes import Tree

_BEHIND = "the receipt log is behind the ticket, so it was rolled back; take a new ticket with `coherency get`"
_REASONS = {
    "none": "no value is held",
    "other_log": "the ticket comes from another receipt log",
    "withdrawn": "the key that signed the value is no longer trusted",
    "replaced": "another value was stored for the same inputs",
    "invalidated": "a receipt invalidated it",
    "moved": "its inputs or its definition changed",
}


class Source(NamedTuple):
    """Where one field's truth lies at this instant: in the working tree, or at the origin."""

    field: Field
    document: str
    version: str
    open: Callable[[], tuple[Tree, Manifest]]
    """Costly. The tree may have moved on by then, which the manifest's version shows."""
    problem: str = ""
    tolerance: float = 0
    stamp: int = 0
    newest: int = 0
    origin: dict[str, Any] | None = None
    contact: Instant | None = None
    announced: str = ""
    """The origin's version as this clone knew it before the call."""


class Survey:
    def __init__(
        self,
        store: Store,
        now: Instant,
        ledger: Ledger,
        sources: dict[str, Source],
        match: Match | None = None,
    ) -> None:
        """`match` is for a `ledger` that was read after the tree: it keeps the log's earlier position."""
        self.store, self.now, self.ledger, self.sources = store, now, ledger, sources
        self._worktree = store.worktree()
        self.match = match or Match(now, self._worktree, ledger.count, ledger.tip_at, ledger.tip[:12])

    def with_ledger(self, ledger: Ledger) -> Survey:
        """The same look at the tree, judged by a later reading of the log."""
        return Survey(self.store, self.now, ledger, self.sources, self.match)

    def entry(self, name: str) -> Entry | None:
        source = self.sources[name]
        entry = self.store.standing(self.ledger, source.field.key, source.version) if source.field.cache else None
        # Release 0.1 stored an `x-file` with its secrets, and at the same version. Such an entry is derived again.
        return None if entry and source.field.file and not entry.derived else entry

    def holding(self, name: str, value: str, entry: Entry | None = None) -> Holding:
        """What a caller holds who is handed this value now."""
        source = self.sources[name]
        signer = entry.signed.keyid[:12] if entry and entry.signed.keyid != self.store.keyid else ""
        revocations = self.ledger.revocations(source.field.key)
        return Holding(
            source.version,
            value,
            self.ledger.log,
            revocations,
            signer,
            source.stamp,
            source.newest,
            self.match,
        )

    def evidence(self, name: str, held: Holding | None) -> Evidence:
        source, ledger = self.sources[name], self.ledger
        if held is None or held.log != ledger.log:
            return Evidence(source.problem, held, log=ledger.log)
        key = source.field.key
        entry = self.store.standing(ledger, key, held.version) if source.field.cache else None
        invalidated_at = ledger.worktree(self._worktree)["invalidated"].get(key, (0,))[0]
        _, replacement, replaced_at = ledger.replacement(key, held.version)
        problem = source.problem
        if source.origin:
            # A change that this clone has fetched is a broadcast, whether or not the origin answers now.
            announced = held.value and source.announced not in ("", held.version)
            invalidated_at = held.match.seq + 1 if announced else 0
            problem = "" if announced and source.version != held.version else problem
        return Evidence(
            problem=problem,
            held=held,
            version=source.version,
            log=ledger.log,
            log_is_behind=not self.store.log.holds(ledger, *held.match[2:]),
            revocations=ledger.revocations(key),
            signer_withdrawn=not any(keyid.startswith(held.signer) for keyid in self.store.trusted),
            stored=entry.value_id if entry else replacement if replaced_at > held.match.seq else "",
            invalidated_at=invalidated_at,
            worktree=self._worktree,
            tolerance=source.tolerance,
            origin=bool(source.origin),
            contact=source.contact,
        )

    def judge(self, name: str, held: Holding | None) -> FieldReport:
        source = self.sources[name]
        decision = decide(self.evidence(name, held), self.now)
        moved = held and held.value and source.version not in ("", held.version)
        changed = self.changed(name, held) if held and moved else ()
        reason = "" if decision.verdict is Verdict.CACHE_CURRENT else self._reason(source, decision, changed)
        staleness = round(decision.staleness, 3)
        return FieldReport(
            decision.verdict,
            source.version or None,
            changed,
            reason,
            staleness,
            source.tolerance,
            source.origin,
        )

    def changed(self, name: str, held: Holding) -> list[str]:
        """The inputs that differ from a holding's: from its manifest if that was kept, else from the log."""
        source = self.sources[name]
        if source.problem:
            return []
        kept = (manifests.load(cache, held.version) for cache in (self.store.shared, self.store.local))
        if (old := next((each for each in kept if each is not None), None)) is not None:
            return inputs.changed(old, manifests.brief(source.open()[1].inputs(source.field.key)))
        seq, paths = self.ledger.worktree(self._worktree)["invalidated"].get(source.field.key, (0, []))
        return list(paths) if seq > held.match.seq and not source.origin else []

    def _reason(self, source: Source, decision: Decision, changed: Sequence[str]) -> str:
        if decision.verdict is Verdict.UNVERIFIABLE:
            return source.problem or _BEHIND
        if decision.cause == "revoked":
            why = self.ledger.reasons.get(source.field.key, ("", ""))[1]
            return f"it was revoked: {quoted(why)}" if why else "it was revoked"
        if source.origin and decision.verdict.proceed:
            return "the origin was not asked in this call"
        if changed and decision.cause in ("invalidated", "moved"):
            return f"{some(changed)} changed" + (" at the origin" if source.origin else "")
        return _REASONS[decision.cause]
