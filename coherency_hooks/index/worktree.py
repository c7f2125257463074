"""The versions of a working tree.

While no file changes, a call costs one `lstat` for each watched path. Otherwise only what changed is listed, hashed
or parsed again.
"""

import os
import time
from collections.abc import Mapping
from typing import NamedTuple

from coherency_hooks.base import clock, files, package
from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile, Dump
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import ignore_environment
from coherency_hooks.index.versions import CachedRules, Caches, Versions
from coherency_hooks.schema import Definitions, NotePatterns
from coherency_hooks.tree import stats
lazy from coherency_hooks.git.worktree import hash_name
lazy from coherency_hooks.manifest import Manifest, ManifestState, Matcher, read_definitions
lazy from coherency_hooks.tree import KEEP_EVERY_SECONDS, Checkouts, CheckoutsState, Folders, Hashed, LiveTree, Watch
lazy from coherency_hooks.tree.nodes import Diff, InputChanged

REREAD_SECONDS = 600
"""A write through a memory map may change no timestamp, so no digest is relied on for longer than this."""
_ATTEMPTS = 4
_FILE: CacheFile[Dump, Mapping[str, object]] = CacheFile("snapshot", format=THIS_INSTALLATION)
"""A `Snapshot`, and the `vars` of a `_State`."""
_HASHED: CacheFile[tuple[tuple[str, ...], Dump, Hashed]] = CacheFile("hashed", format=1)
"""An unfinished update's owner, start time and digests, so that a killed call keeps its progress."""
_REREAD: CacheFile[None] = CacheFile("reread", format=1)
"""Written after each `reread`, so that an index which another process keeps in memory loads the new snapshot."""


class Snapshot(NamedTuple):
    """All that a call needs while no file has changed."""

    worktree: tuple[str, ...]
    definitions: Dump
    signatures: dict[str, stats.Signature]
    loose: dict[str, bool]
    racy: set[str]
    """These three are shared with the `Watch`."""
    environment: tuple[str | None, ...] = ()
    notes: NotePatterns = frozendict()
    versions: Mapping[str, str] = frozendict()
    problems: Mapping[str, str] = frozendict()
    stamps: Mapping[str, int] = frozendict()
    newest: int = 0
    hashed: tuple[float, float, str] = (0, 0, "")
    """The instant since which every watched path has been read."""
    listing: str = ""


class _State:
    """What an update needs besides the snapshot."""

    def __init__(self, saved: Mapping[str, object]) -> None:
        self.hash_name = ""
        self.seen: dict[str, str] = {}
        self.private: set[str] = set()
        self.checkouts: CheckoutsState | None = None
        self.folders: Folders = {}
        self.manifest: ManifestState | None = None
        self.definition_hops: set[str] = set()
        self.lost_inputs: dict[str, tuple[int, list[str]]] = {}
        """By field: the ctime at which it was last seen to lose inputs, and their paths."""
        vars(self).update(saved)


class WorktreeIndex:
    def __init__(self, caches: Caches) -> None:
        self._caches = caches
        self._snapshot: Snapshot | None = None
        self._updater: Updater | None = None
        self._last_reread: stats.Signature | None = None
        self._definitions, self._now, self._must_reread = Definitions(), clock.now(), False

    def versions(self, now: Instant | None = None, notes: NotePatterns | None = None) -> Versions:
        """Without `notes`, those of the last call are used. Raises Unverifiable."""
        self._now, suspects = now or clock.now(), None
        if (reread := stats.signature(self._caches.local.path(_REREAD))) != self._last_reread:
            self._last_reread, self._snapshot, self._updater = reread, None, None
        if self._snapshot is None and (snapshot := self._own_snapshot(self._caches.local.get(_FILE))):
            self._snapshot, self._definitions = snapshot, Definitions.restore(snapshot.definitions)
        if (snapshot := self._snapshot) and not self._is_reread_due(snapshot):
            try:
                suspects = stats.suspects(self._caches.repo.root, snapshot.signatures, snapshot.loose)
            except OSError as error:
                raise Unverifiable(f"cannot open the working tree ({error.strerror})") from None
        is_same = snapshot and suspects == [] and not snapshot.racy and snapshot.environment == ignore_environment()
        if not (snapshot and is_same and notes in (None, snapshot.notes)):
            snapshot = self._update(suspects, notes).snapshot
        return Versions(
            self._definitions,
            snapshot.versions,
            snapshot.problems,
            lambda: (self.updater.tree, self.updater.manifest),
            stamps=snapshot.stamps,
            newest=snapshot.newest,
            listing=snapshot.listing,
        )

    def reread(self, now: Instant) -> None:
        """Hash every input again and save the result, unless none was hashed before. Raises Unverifiable."""
        if self._snapshot or self._caches.local.has(_FILE):
            self._must_reread = True
            self.versions(now)
            self.save()
            self._caches.local.save(_REREAD, None)
            self._last_reread = stats.signature(self._caches.local.path(_REREAD))

    @property
    def updater(self) -> Updater:
        """Has the tree and the manifest of the last answer, or of a later one that another process saved."""
        return self._updater or self._update(None, None)

    def save(self) -> None:
        if self._updater and self._updater.unsaved:
            self._updater.save()

    def _is_reread_due(self, snapshot: Snapshot) -> bool:
        hashed = Instant(*snapshot.hashed)  # it may be later than `_now`, if another process saved it
        return self._must_reread or min(self._now.since(hashed), hashed.since(self._now)) > REREAD_SECONDS

    def _own_snapshot(self, dump: Dump | None) -> Snapshot | None:
        """None if it describes another working tree, as it does in a copied Git folder."""
        return snapshot if dump and (snapshot := Snapshot._make(dump)).worktree == self._caches.repo else None

    def _update(self, suspects: list[str] | None, notes: NotePatterns | None) -> Updater:
        known = self._snapshot
        notes = known.notes if notes is None and known else notes
        for _ in range(_ATTEMPTS):
            updater, self._updater, self._snapshot = self._updater, None, None  # a failed update corrupts both
            if updater is None:
                dump, state = self._caches.local.get_both(_FILE) or (None, {})
                saved = self._own_snapshot(dump)
                if not (saved and known and (saved.signatures, saved.loose) == (known.signatures, known.loose)):
                    suspects = None
                updater = Updater(self._caches, saved, state if saved else {})
            began = time.monotonic()
            try:
                updater.update(self._now, suspects, notes, reread=self._is_reread_due(updater.snapshot))
            except InputChanged:
                suspects = None
                continue
            self._updater, self._snapshot, self._definitions = updater, updater.snapshot, updater.definitions
            self._must_reread = False
            if time.monotonic() - began > 2 * KEEP_EVERY_SECONDS:
                self.save()  # the call may still be killed, as a hook is when it takes too long
            return updater
        raise Unverifiable("the inputs kept changing while they were read; try again")


class Updater:
    """Brings a snapshot up to date."""

    def __init__(self, caches: Caches, snapshot: Snapshot | None, saved_state: Mapping[str, object]) -> None:
        self.repo = repo = caches.repo
        self._caches, self._rules, self.unsaved = caches, CachedRules(caches), False
        self.snapshot = snapshot or Snapshot(tuple(repo), Definitions().dump(), {}, {}, set())
        self.state = state = _State(saved_state or {"hash_name": hash_name(repo)})
        self.watch = watch = Watch(repo.root, state.hash_name)
        watch.signatures, watch.loose, watch.racy = self.snapshot.signatures, self.snapshot.loose, self.snapshot.racy
        watch.seen, watch.private = state.seen, state.private
        self.tree = LiveTree(watch, Checkouts(repo, state.checkouts), state.folders)
        self.definitions = Definitions.restore(self.snapshot.definitions)
        self.manifest = Manifest(Matcher(self.definitions.fields.values(), self._rules.load), state.manifest)

    def save(self) -> None:
        state, tree, self.unsaved = self.state, self.tree, False
        state.checkouts, state.folders, state.manifest = tree.checkouts.state, tree.folders, self.manifest.state
        self._caches.local.save(_FILE, tuple(self.snapshot), vars(state))
        self._rules.save()
        files.keep_newest(self._caches.local.folder(_HASHED), 0)

    def update(self, now: Instant, suspects: list[str] | None, notes: NotePatterns | None, *, reread: bool) -> None:
        """`suspects` are the paths whose `lstat` changed, if the caller has just checked. Raises InputChanged."""
        cache, watch, owner, oldest = self._caches.local, self.watch, (package.revision(), *self.repo), now
        for name in files.names(cache.folder(_HASHED)):
            whose, began, hashed = cache.get(_HASHED / name) or ((), (), {})
            if whose == owner and now.since(Instant(*began)) <= REREAD_SECONDS:
                watch.hashed_before |= hashed
                oldest = min(oldest, Instant(*began))
        watch.report_progress(lambda hashed: cache.save(_HASHED / os.urandom(8).hex(), (owner, tuple(now), hashed)))
        self._refresh(list(watch.seen) if reread else suspects, notes)
        if reread or (watch.hashed_before and oldest < self.snapshot.hashed):
            self.snapshot, self.unsaved = self.snapshot._replace(hashed=(*oldest,)), True
        watch.hashed_before = {}
        watch.report_progress(None)

    def _refresh(self, suspects: list[str] | None, notes: NotePatterns | None) -> None:
        watch, old, environment = self.watch, self.snapshot, ignore_environment()
        notes = old.notes if notes is None else notes
        if suspects is None:
            suspects = stats.suspects(watch.root, watch.signatures, watch.loose)
        racy = len(watch.racy)
        before = {path: watch.signatures.get(path) for path in {*suspects, *watch.racy}}
        touched = watch.recheck(before)
        written = [path for path, signature in before.items() if watch.signatures.get(path) != signature]

        snapshot = old
        if touched or environment != old.environment or notes != old.notes:
            snapshot = self._rebuild(touched, notes, environment != old.environment)
            snapshot = snapshot._replace(environment=environment, notes=notes)
        if snapshot is not old or written:
            newest = stats.ctime(max(watch.signatures.values(), default=None))
            only_folders = snapshot.versions is old.versions and all(path[-1] == "/" for path in written)
            snapshot = snapshot._replace(newest=newest, stamps=old.stamps if only_folders else self._stamps())
        self.unsaved |= snapshot is not old or len(watch.racy) != racy
        self.snapshot = snapshot

    def _rebuild(self, touched: set[str], notes: NotePatterns, everything: bool) -> Snapshot:
        snapshot, watch, fields = self.snapshot, self.watch, self.definitions.fields
        listed_at = max((stats.ctime(watch.signatures.get(path)) for path in touched if path[-1] == "/"), default=0)
        if everything or notes != snapshot.notes or not touched.isdisjoint(self.state.definition_hops):
            # The tree is not walked for this: schemas count even if Git ignores them, and the walk depends on them.
            disk = LiveTree(watch, self.tree.checkouts)
            try:
                self.definitions, self.state.definition_hops = read_definitions(disk, notes)
            except PermissionError as error:
                raise Unverifiable(f"cannot read .coherency ({error}); make it readable") from None
            snapshot = snapshot._replace(definitions=self.definitions.dump())
        if redefined := list(self.definitions.fields.values()) != list(fields.values()):
            self.manifest = Manifest(Matcher(self.definitions.fields.values(), self._rules.load))
        manifest = self.manifest
        diff = self.tree.update(touched, manifest.matcher.enter, everything=everything or redefined)
        lost = [(path, manifest.table[path]) for path in diff.removed if path in manifest.table]
        changed = manifest.update(self.tree, Diff(dict(self.tree.files()), {}, set()) if redefined else diff)
        for key, bit in manifest.matcher.bits.items():
            if paths := [path for path, (content, listed, _) in lost if (content | listed) & bit]:
                self.state.lost_inputs[key] = (listed_at, paths[:20])
        if diff.added or not snapshot.listing:
            snapshot = snapshot._replace(listing=os.urandom(8).hex())
        if redefined or changed or diff.added or diff.removed or diff.touched - manifest.table.keys():
            watch.keep_only(self.tree.watched() | manifest.watched() | self.state.definition_hops)
        return snapshot._replace(versions=dict(manifest.versions), problems=manifest.problems(self.tree.unreadable()))

    def _stamps(self) -> dict[str, int]:
        """By field, a number that changes when any of its inputs is written."""
        by_mask: dict[int, int] = {}
        signatures, hops = self.watch.signatures, self.manifest.hops
        for path, (mask, _, _) in self.manifest.table.items():
            for hop in hops(path) if mask else ():
                by_mask[mask] = by_mask.get(mask, 0) + sum(signatures.get(hop, ()))
        bits = self.manifest.matcher.bits.items()
        return {key: sum(n for mask, n in by_mask.items() if mask & bit) % (1 << 48) for key, bit in bits}
