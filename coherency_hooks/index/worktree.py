"""The versions of a working tree, for the price of one `lstat` for each watched path while nothing moves."""

import time

from coherency_hooks.base import clock
from coherency_hooks.base.cache import THIS_INSTALLATION, CacheFile, Dump
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import ignore_environment
from coherency_hooks.index.snapshot import REREAD_SECONDS, Snapshot
from coherency_hooks.index.versions import Caches, Versions
from coherency_hooks.schema import Definitions, NotePatterns
from coherency_hooks.tree import stats
lazy from coherency_hooks.index.updater import Updater, UpdaterState
lazy from coherency_hooks.manifest import Manifest
lazy from coherency_hooks.tree import KEEP_EVERY_SECONDS
lazy from coherency_hooks.tree.nodes import InputChanged, Tree

_FILE: CacheFile[Dump, UpdaterState] = CacheFile("snapshot", format=THIS_INSTALLATION)
_ATTEMPTS = 4


class WorktreeIndex:
    def __init__(self, caches: Caches) -> None:
        self._caches = caches
        self._snapshot: Snapshot | None = None
        self._updater: Updater | None = None
        self._definitions, self._now, self._must_reread = Definitions(), clock.now(), False

    def versions(self, now: Instant | None = None, notes: NotePatterns | None = None) -> Versions:
        """Without `notes`, those of the last call are kept. Raises Unverifiable."""
        self._now, suspects = now or clock.now(), None
        if self._snapshot is None and (snapshot := self._own(self._caches.local.get(_FILE))):
            self._snapshot, self._definitions = snapshot, Definitions.restore(snapshot.definitions)
        if (snapshot := self._snapshot) and not self._is_due(snapshot):
            try:
                suspects = stats.suspects(self._caches.repo.root, snapshot.signatures, snapshot.loose)
            except OSError as error:
                raise Unverifiable(f"cannot open the working tree ({error.strerror})") from None
        is_same = snapshot and suspects == [] and not snapshot.racy and snapshot.environment == ignore_environment()
        if not (snapshot and is_same and notes in (None, snapshot.notes)):
            snapshot = self._update(suspects, notes).snapshot
        about = (self._definitions, snapshot.versions, snapshot.problems, self._open)
        return Versions(*about, stamps=snapshot.stamps, newest=snapshot.newest)

    def reread(self, now: Instant) -> bool:
        """Hash every input again. Returns False if none was hashed before."""
        if self._snapshot is None and not self._caches.local.has(_FILE):
            return False
        self._must_reread = True
        self.versions(now)
        return True

    @property
    def updater(self) -> Updater:
        """The listing and the manifest behind the last answer, or behind a later one that another process saved."""
        return self._updater or self._update(None, None)

    def save(self) -> None:
        if self._updater and self._updater.unsaved:
            self._caches.local.save(_FILE, tuple(self._updater.snapshot), self._updater.state())
            self._updater.note_saved()

    def _open(self) -> tuple[Tree, Manifest]:
        return self.updater.tree, self.updater.manifest

    def _is_due(self, snapshot: Snapshot) -> bool:
        hashed = Instant(*snapshot.hashed)  # another process may have read the clock a look after this one did
        return self._must_reread or min(self._now.since(hashed), hashed.since(self._now)) > REREAD_SECONDS

    def _own(self, dump: Dump | None) -> Snapshot | None:
        """A copy of the Git folder brings the snapshot of another working tree with it."""
        return snapshot if dump and (snapshot := Snapshot._make(dump)).worktree == self._caches.repo else None

    def _update(self, suspects: list[str] | None, notes: NotePatterns | None) -> Updater:
        known = self._snapshot
        notes = known.notes if notes is None and known else notes
        for _ in range(_ATTEMPTS):
            updater, self._updater, self._snapshot = self._updater, None, None  # after a failure, neither is sound
            if updater is None:
                dump, state = self._caches.local.get_both(_FILE) or (None, None)
                saved = self._own(dump)
                if not (saved and known and (saved.signatures, saved.loose) == (known.signatures, known.loose)):
                    suspects = None
                updater = Updater(self._caches, (saved, state) if saved and state else None)
            began = time.monotonic()
            try:
                updater.update(self._now, suspects, notes, reread=self._is_due(updater.snapshot))
            except InputChanged:
                suspects = None
                continue
            self._updater, self._snapshot, self._definitions = updater, updater.snapshot, updater.definitions
            self._must_reread = False
            if time.monotonic() - began > 2 * KEEP_EVERY_SECONDS:
                self.save()  # the call may yet be killed, as a hook is when it takes too long
            return updater
        raise Unverifiable("the inputs kept changing while they were read; try again")
