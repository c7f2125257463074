"""A look at a worktree reads the clock, the log and the versions once each, and gathers the evidence for `decide`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
lazy import copy

from coherency_hooks.base import clock, files
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, some
from coherency_hooks.git.repo import Repo
from coherency_hooks.index import Versions, WorktreeIndex
from coherency_hooks.schema import Field, NotePatterns
from coherency_hooks.store import Entry, Ledger, Store
from coherency_hooks.verdict import STAMP_MODULUS, Evidence, Holding, Match, OriginReport, Reason, completed, decide
from coherency_hooks.verifier.live import LiveField
lazy from coherency_hooks.derive import may_concern
lazy from coherency_hooks.index import OriginIndex
lazy from coherency_hooks.store import History, manifests, patterns_of, read_histories
lazy from coherency_hooks.verdict import CORRECTION_ENDED, FieldReport, reason_text
lazy from coherency_hooks.verifier import derived, hidden

_ABOUT_INPUTS = (Reason.INVALIDATED, Reason.CHANGED)
_ABOUT_THE_VALUE = (*_ABOUT_INPUTS, Reason.REPLACED)


class Worktree:
    """One worktree with its store and its index. Every interface starts by taking a look at one."""

    def __init__(self, repo: Repo, clock: clock.Clock = clock.now) -> None:
        self.repo, self.clock, self.store = repo, clock, Store(repo)
        self.index = WorktreeIndex(self.store)

    def look(self, *, began: Instant | None = None, notes: NotePatterns | None = None) -> Look:
        """`began` is when the call started, if this is not its first look. Raises Unverifiable."""
        self.store.refresh()
        # The clock, then the log, then the tree: in this order nothing is dated later than it was seen.
        now, ledger = self.clock(), self.store.read_ledger()
        versions, origin = self.index.versions(now, notes), None
        if settings := versions.definitions.settings.origin:
            origin = OriginIndex(self.store, settings, self.clock, now, began or now)
            origin.read_fetches()
        return Look(self.store, now, ledger, versions, origin)

    def look_with_notes(self) -> Look:
        self.store.refresh()
        histories = read_histories(self.store)
        untrusted = self.store.untrusted
        look = self.look(notes=patterns_of(histories))
        look.histories = histories
        self.store.untrusted |= untrusted  # a look empties that set
        return look

    def reread(self) -> None:
        """Hash every input again, which finds writes that changed no timestamp."""
        with suppress(Unverifiable):  # the next look tries again, and reports it
            self.index.reread(self.clock())

    def save(self) -> None:
        """Write the caches if that is possible. A call with bad input ends before this."""
        if self.store.ensure_key():
            self.index.save()
            self.store.save()


class Look:
    def __init__(
        self, store: Store, now: Instant, ledger: Ledger, versions: Versions, origin: OriginIndex | None
    ) -> None:
        self.store, self.now, self.ledger, self.versions, self.origin = store, now, ledger, versions, origin
        self.definitions = versions.definitions
        self.announced = origin.versions() if origin else None
        """The origin's versions as this clone knew them before the call."""
        self.match = Match(now, store.worktree_name(), ledger.count, ledger.tip_at, ledger.tip[:12])
        self.histories: dict[str, History] = {}
        """The notes' histories, if the look was taken with them."""

    def with_ledger(self, ledger: Ledger) -> Look:
        """The same versions, judged by a later reading of the log. `match` keeps the log's earlier position."""
        later = copy.copy(self)
        later.ledger = ledger
        return later

    def defined(self, schema: str, names: Sequence[str] = ()) -> dict[str, Field]:
        """The named fields, or all. Raises BadInput. An origin-scoped field need not exist in this worktree."""
        at_origin = self.origin.versions().definitions.fields.values() if self.origin else ()
        remote = {field.name: field for field in at_origin if field.schema == schema}
        scoped = {name: field for name, field in remote.items() if field.origin}
        covered = scoped and scoped.keys() >= set(names or remote)
        fields = ({} if covered and schema in self.definitions.errors else self.definitions.of(schema)) | scoped
        if not fields:
            raise self.definitions.unknown(schema)
        if unknown := [name for name in names if name not in fields]:
            raise BadInput(f"{schema} has no field {quoted(unknown[0])}; use one of {some(list(fields), 20)}")
        return {name: fields[name] for name in names or fields}

    def fields(
        self, schema: str, names: Sequence[str] = (), *, ceiling: float = clock.FOREVER, strict: bool = True
    ) -> dict[str, LiveField]:
        """The named fields, or all, by name. This may contact the origin. `ceiling` lowers each tolerance.

        Unless `strict`, a field that no longer exists has the version "", which no holder has.
        """
        defined, found = self.defined(schema, names if strict else ()), dict[str, LiveField]()
        versions, written = self.versions, self.definitions.settings.tolerance
        signed = self.ledger.worktree(self.match.worktree)["tolerances"]
        for name in names or defined:
            field = defined.get(name) or Field(schema, name, "", [], [], cache=False)
            tolerance = min(signed.get(key := field.key, 0), written.get(key, 0), ceiling)
            version, problem = versions.fields.get(key, ""), versions.problems.get(key, "")
            found[name] = LiveField(field, key, version, versions, problem, tolerance)
        if self.origin and (scoped := {name: live for name, live in found.items() if live.field.origin}):
            ceilings = {live.key: min(written.get(live.key, ceiling), ceiling) for live in scoped.values()}
            remote = self.origin.versions(ceilings)
            for name, live in scoped.items():
                key, version = live.key, remote.fields.get(live.key, "")
                field = remote.definitions.fields.get(key, live.field)
                tolerance = self.origin.tolerance(key, ceilings[key])
                origin = OriginReport(commit=remote.commit or None, local_differs=live.version != version)
                found[name] = LiveField(field, key, version, remote, remote.problems[key], tolerance, origin)
        return found

    def entry(self, live: LiveField) -> Entry | None:
        """The entry whose value `get` returns."""
        entry = self.store.served(self.ledger, live.key, live.version) if live.field.cache else None
        # Release 0.1 stored an `x-file` with its secrets, and at the same version. Such an entry is derived again.
        return None if entry and live.field.file and not entry.derived else entry

    def holding(self, live: LiveField, value: str = "", keyid: str = "", *, is_derived: bool = False) -> Holding:
        """The holding for a value that is handed out now. `value` is its id, and `keyid` the key that signed it."""
        signer = keyid[:12] if keyid and keyid != self.store.keyid else ""
        terms = (self.ledger.log, self.ledger.revocations(live.key), signer)
        written = (live.versions.stamps.get(live.key, 0), live.versions.newest)
        return Holding(live.version, value, self.match, *terms, *written, is_derived)

    def completed(self, live: LiveField, held: Holding, *values: str) -> Holding:
        """A holding from a short ticket, with the texts that it abbreviates. `values` are ids that it may hold."""
        version, stamp = completed(held.version, self._versions_known(live)), live.versions.stamps.get(live.key, 0)
        at = held.match.at._replace(boot=completed(held.match.at.boot, [self.now.boot]))
        return held._replace(
            version=version,
            value=completed(completed(held.value, values), self._values_known(live, version)),
            match=held.match._replace(at=at, worktree=completed(held.match.worktree, [self.match.worktree])),
            log=completed(held.log, [self.ledger.log]),
            revocations=completed(held.revocations, [self.ledger.revocations(live.key)]),
            signer=completed(held.signer, (keyid[:12] for keyid in self.store.trusted)),
            stamp=stamp if stamp % STAMP_MODULUS == held.stamp else held.stamp,
        )

    def _versions_known(self, live: LiveField) -> Iterator[str]:
        yield live.version
        if live.origin and self.announced:
            yield self.announced.fields.get(live.key, "")
        yield from files.names(self.store.entries.folder(live.key)) if live.field.cache else ()
        yield from self.ledger.replaced.get(live.key, ())
        for cache in (self.store.shared, self.store.local):
            yield from (*files.names(cache.folder(each)) for each in (hidden.FILES, manifests.OF_FIELDS))

    def _values_known(self, live: LiveField, version: str) -> Iterator[str]:
        yield from (entry.value_id for entry in self.store.entries.at(live.key, version))
        yield self.ledger.replacement(live.key, version)[1]
        yield derived.about(self.store, version)[0]

    def evidence(self, live: LiveField, held: Holding | None) -> Evidence:
        ledger, key, problem = self.ledger, live.key, live.problem
        if held is None or held.log != ledger.log:
            return Evidence(held, live.version, problem, ledger.log, origin=bool(live.origin))
        entry = self.store.served(ledger, key, held.version) if live.field.cache and held.version else None
        invalidated_at, _ = ledger.worktree(self.match.worktree)["invalidated"].get(key, (0, []))
        _, replacement, replaced_at = ledger.replacement(key, held.version)
        if live.origin and self.announced:
            # A change that this clone has fetched is a broadcast, whether or not the origin answers now.
            is_announced = held.value and self.announced.fields.get(key, "") not in ("", held.version)
            invalidated_at = held.match.seq + 1 if is_announced else 0
            problem = "" if is_announced and live.version != held.version else problem
        seq = held.match.tip_seq or held.match.seq
        return Evidence(
            held=held,
            version=live.version,
            problem=problem,
            log=ledger.log,
            log_is_behind=not self.store.log.had_tip(ledger, seq, held.match.tip_at, held.match.tip),
            revocations=ledger.revocations(key),
            signer_withdrawn=not any(keyid.startswith(held.signer) for keyid in self.store.trusted),
            stored=entry.value_id if entry else replacement if replaced_at > held.match.seq else "",
            invalidated_at=invalidated_at,
            worktree=self.match.worktree,
            tolerance=live.tolerance,
            origin=bool(live.origin),
            contact=live.versions.contacts.get(key),
        )

    def judge(self, live: LiveField, held: Holding | None) -> FieldReport:
        """It derives a shipped value if that can show that moved inputs changed nothing."""
        verdict, reason, staleness = decide(evidence := self.evidence(live, held), self.now)
        has_moved = bool(held and held.value and live.version not in ("", held.version))
        is_shipped = has_moved and live.field.shipped and not live.problem
        if held and is_shipped and held.derived and reason in _ABOUT_THE_VALUE and self.is_same_value(live, held):
            (verdict, reason, staleness), has_moved = decide(evidence._replace(has_same_value=True), self.now), False
        changed = self.changed(live, held) if held and has_moved else ()
        _, revoked_for = self.ledger.reasons.get(live.key, ("", ""))
        text = reason_text(reason, evidence, changed, revoked_for)
        if held and is_shipped and held.derived is False and reason in _ABOUT_INPUTS:
            text = f"{CORRECTION_ENDED}, as its inputs changed"
        return FieldReport(
            verdict, live.version or None, changed, text, round(staleness, 3), live.tolerance, live.origin
        )

    def is_same_value(self, live: LiveField, held: Holding) -> bool:
        """Whether `get` would return the shipped value that was handed out at another version."""
        entry = self.entry(live)
        return derived.is_same_value(self.store, live, held, entry.value_id if entry else "")

    def changed(self, live: LiveField, held: Holding) -> list[str]:
        """The inputs that differ from a holding's: from its manifest if that was kept, else from the log."""
        if live.problem:
            return []
        if live.package is not None:
            whole = live._replace(package=None), held._replace(version=derived.about(self.store, held.version)[1])
            return [path for path in self.changed(*whole) if may_concern(path, live.package.folder)]
        for cache in (self.store.shared, self.store.local) if held.version else ():
            if (paths := manifests.changed_since(cache, held.version, live.versions, live.key)) is not None:
                return paths
        seq, paths = self.ledger.worktree(self.match.worktree)["invalidated"].get(live.key, (0, []))
        return list(paths) if seq > held.match.seq and not live.origin else []
