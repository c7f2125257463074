"""Brings a worktree's snapshot up to date. Only what changed is listed, hashed or parsed again."""

import os
from typing import TypedDict

from coherency_hooks.base import files, package
from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import Repo, ignore_environment
from coherency_hooks.index.rules import CachedRules
from coherency_hooks.index.snapshot import REREAD_SECONDS, Snapshot
from coherency_hooks.index.versions import Caches
from coherency_hooks.manifest import Manifest, ManifestState, Matcher
from coherency_hooks.schema import Definitions, NotePatterns
from coherency_hooks.tree import Checkouts, CheckoutsState, Folders, Hashed, LiveTree, Watch, nodes, stats
lazy from coherency_hooks.git import worktree
lazy from coherency_hooks.manifest import read_definitions

_HASHED: CacheFile[tuple[tuple[str, ...], Dump, Hashed]] = CacheFile("hashed", format=1)
"""The digests of an update that has not ended, with whose they are and when it began. A killed call loses none."""


class UpdaterState(TypedDict):
    hash_name: str
    seen: dict[str, str]
    private: set[str]
    checkouts: CheckoutsState | None
    folders: Folders
    manifest: ManifestState | None
    definition_hops: set[str]
    lost_inputs: dict[str, tuple[int, list[str]]]


class Updater:
    def __init__(self, caches: Caches, saved: tuple[Snapshot, UpdaterState] | None) -> None:
        self.repo = repo = caches.repo
        self._caches, self._rules, self.unsaved = caches, CachedRules(caches), False
        self.snapshot, state = saved or _empty(repo)
        self.watch = watch = Watch(repo.root, state["hash_name"])
        watch.signatures, watch.loose, watch.racy = self.snapshot.signatures, self.snapshot.loose, self.snapshot.racy
        watch.seen, watch.private = state["seen"], state["private"]
        self.tree = LiveTree(watch, Checkouts(repo, state["checkouts"]), state["folders"])
        self.definitions, self._definition_hops = (
            Definitions.restore(self.snapshot.definitions),
            state["definition_hops"],
        )
        self.manifest = Manifest(Matcher(self.definitions.fields.values(), self._rules.rules), state["manifest"])
        self.lost_inputs = state["lost_inputs"]
        """By field: when, by ctime, it was last seen to lose inputs, and which."""

    def state(self) -> UpdaterState:
        return UpdaterState(
            hash_name=self.watch.hash_name,
            seen=self.watch.seen,
            private=self.watch.private,
            checkouts=self.tree.checkouts.state,
            folders=self.tree.folders,
            manifest=self.manifest.state,
            definition_hops=self._definition_hops,
            lost_inputs=self.lost_inputs,
        )

    def note_saved(self) -> None:
        self.unsaved = False
        self._rules.save()
        files.keep_newest(self._caches.local.folder(_HASHED), 0)

    def update(self, now: Instant, suspects: list[str] | None, notes: NotePatterns | None, *, reread: bool) -> None:
        """`suspects` are the paths whose `lstat` moved, if the caller has just looked. Raises InputChanged."""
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
        recheck = {*suspects, *watch.racy}
        before = {path: watch.signatures.get(path) for path in recheck}
        touched = watch.recheck(recheck)
        written = [path for path, signature in before.items() if watch.signatures.get(path) != signature]

        snapshot = old
        if touched or not old.environment or environment != old.environment or notes != old.notes:
            snapshot = self._rebuild(touched, notes, environment != old.environment)
            snapshot = snapshot._replace(environment=environment, notes=notes)
        if snapshot is not old or written:
            newest = stats.ctime(max(watch.signatures.values(), default=None))
            unmoved = snapshot.versions is old.versions and all(path[-1] == "/" for path in written)
            snapshot = snapshot._replace(newest=newest, stamps=old.stamps if unmoved else self._stamps())
        self.unsaved |= snapshot is not old or len(watch.racy) != racy
        self.snapshot = snapshot

    def _rebuild(self, touched: set[str], notes: NotePatterns, everything: bool) -> Snapshot:
        snapshot, watch = self.snapshot, self.watch
        listed_at = max((stats.ctime(watch.signatures.get(path)) for path in touched if path[-1] == "/"), default=0)
        fields = self.definitions.fields
        if everything or notes != snapshot.notes or not touched.isdisjoint(self._definition_hops):
            self._define(notes)
            snapshot = snapshot._replace(definitions=self.definitions.dump())
        fresh = list(self.definitions.fields.values()) != list(fields.values())
        if fresh:
            self.manifest = Manifest(Matcher(self.definitions.fields.values(), self._rules.rules))
        diff = self.tree.update(touched, self.manifest.matcher.enter, everything=everything or fresh)
        left = [(path, self.manifest.table[path]) for path in diff.removed if path in self.manifest.table]
        moved = self.manifest.update(self.tree, nodes.Diff(dict(self.tree.files()), {}, set()) if fresh else diff)
        for key, bit in self.manifest.matcher.bits.items():
            if paths := [path for path, (content, listed, _) in left if (content | listed) & bit]:
                self.lost_inputs[key] = (listed_at, paths[:20])
        if fresh or moved or diff.added or diff.removed or diff.touched - self.manifest.table.keys():
            watch.keep_only(self.tree.watched() | self.manifest.watched() | self._definition_hops)
        problems = self.manifest.problems(self.tree.unreadable())
        return snapshot._replace(versions=dict(self.manifest.versions), problems=problems)

    def _define(self, notes: NotePatterns) -> None:
        # A tree with no folders walked: schemas count even if Git ignores them, and the walk depends on them.
        disk = LiveTree(self.watch, self.tree.checkouts)
        try:
            self.definitions, self._definition_hops = read_definitions(disk, notes)
        except PermissionError as error:
            raise Unverifiable(f"cannot read .coherency ({error}); make it readable") from None

    def _stamps(self) -> dict[str, int]:
        """By field, a number that moves when any of its inputs is written."""
        by_mask: dict[int, int] = {}
        signatures, hops = self.watch.signatures, self.manifest.hops
        for path, (mask, _, _) in self.manifest.table.items():
            for hop in hops(path) if mask else ():
                by_mask[mask] = by_mask.get(mask, 0) + sum(signatures.get(hop, ()))
        bits = self.manifest.matcher.bits.items()
        return {key: sum(n for mask, n in by_mask.items() if mask & bit) % (1 << 48) for key, bit in bits}


def _empty(repo: Repo) -> tuple[Snapshot, UpdaterState]:
    return Snapshot(tuple(repo), Definitions().dump(), {}, {}, set()), {
        "hash_name": worktree.hash_name(repo),
        "seen": {},
        "private": set(),
        "checkouts": None,
        "folders": {},
        "manifest": None,
        "definition_hops": set(),
        "lost_inputs": {},
    }
