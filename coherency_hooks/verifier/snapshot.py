"""The live versions of all fields, for the price of one `lstat` per watched path while nothing moves."""

import time
from typing import Any, NamedTuple

from coherency_hooks.base import package
from coherency_hooks.base.clock import Instant, now
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import ignore_environment
from coherency_hooks.schema.model import Definitions, Notes
from coherency_hooks.store.cache import per_install
from coherency_hooks.store.store import Store
from coherency_hooks.tree import stats
lazy from coherency_hooks.tree import watch
lazy from coherency_hooks.tree.nodes import InputChanged
lazy from coherency_hooks.verifier.progress import Progress
lazy from coherency_hooks.verifier.scan import Scan

_NAME = per_install("snapshot")
_ATTEMPTS = 4
REREAD_SECONDS = 600
"""A write through a memory map may move no timestamp, so no digest is relied on for longer than this."""


class Summary(NamedTuple):
    """The part of a snapshot that a warm call needs."""

    identity: tuple[str, ...]
    environment: tuple[str | None, ...]
    signatures: dict[str, stats.Signature]
    loose: dict[str, bool]
    racy: set[str]
    definitions: tuple[Any, ...]
    notes: Notes
    versions: dict[str, str]
    problems: dict[str, str]
    stamps: dict[str, int]
    newest: int
    hashed: tuple[float, float, str]
    """The instant since which every watched path has been read."""


class Snapshot:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._identity = (package.revision(), *store.repo)
        self._summary: Summary | None = None
        self._scan: Scan | None = None
        self._now = now()
        self._reread = False
        self.definitions = Definitions({}, {}, {}, {})

    def look(self, notes: Notes | None = None, at: Instant | None = None) -> Summary:
        """The tree as it is now, which is `at`. Without `notes`, those of the last look are kept."""
        self._now = at or now()
        if self._summary is None:
            self._adopt(self._load(1))
        summary, suspects = self._summary, None
        if summary is not None and not self._is_due(summary):
            try:
                suspects = stats.suspects(self._store.repo.root, summary.signatures, summary.loose)
            except OSError as error:
                raise Unverifiable(f"cannot open the working tree ({error.strerror})") from None
            settled = not (suspects or summary.racy) and summary.environment == ignore_environment()
            if settled and notes in (None, summary.notes):
                return summary
        return self._refresh(suspects, notes)

    def reread(self) -> None:
        """Have the next look read every watched path again, whatever `lstat` says."""
        self._reread = True

    def exists(self) -> bool:
        return self._summary is not None or self._store.local.has(_NAME)

    @property
    def scan(self) -> Scan:
        """The listing and the manifest behind the last look.

        Another process may have saved a later look meanwhile; `Scan.summary` says which this is.
        """
        if self._scan is None:
            self._refresh(None, None)
        assert self._scan is not None
        return self._scan

    def save(self) -> None:
        if self._scan is not None and self._scan.unsaved:
            self._scan.unsaved = False
            self._scan.tables.save()
            self._store.local.save(_NAME, tuple(self._scan.summary), self._scan.state())
            Progress(self._store.local, self._identity).clear()

    def _is_due(self, summary: Summary) -> bool:
        # Another process may have read the clock a moment after this one did.
        hashed = Instant(*summary.hashed)
        return self._reread or min(self._now.since(hashed), hashed.since(self._now)) > REREAD_SECONDS

    def _load(self, sections: int) -> list[Any] | None:
        found = self._store.local.load(_NAME, sections)
        return found if found and found[0][0] == self._identity else None

    def _adopt(self, sections: list[Any] | None) -> None:
        summary = Summary._make(sections[0]) if sections else None
        if summary and summary.definitions != (self._summary and self._summary.definitions):
            self.definitions = Definitions.restore(summary.definitions)
        self._summary = summary

    def _refresh(self, suspects: list[str] | None, notes: Notes | None) -> Summary:
        known = self._summary
        notes = known.notes if notes is None and known else notes
        for _ in range(_ATTEMPTS):
            scan, self._scan = self._scan, None  # a scan that fails halfway is not to be used again
            if scan is None:
                sections = self._load(2)
                if not (sections and known and sections[0][2:4] == known[2:4]):
                    suspects = None
                scan = Scan(self._store, self._identity, sections)
            self._summary = None
            began = time.monotonic()
            try:
                self._update(scan, suspects, notes)
            except InputChanged:
                suspects = None
                continue
            self._scan, self._summary, self.definitions = scan, scan.summary, scan.definitions
            if time.monotonic() - began > 2 * watch.KEEP_EVERY_SECONDS:
                self.save()  # the call may yet be killed, as a hook is when it takes too long
            return scan.summary
        raise Unverifiable("the inputs kept changing while they were read; try again")

    def _update(self, scan: Scan, suspects: list[str] | None, notes: Notes | None) -> None:
        due, disk = self._is_due(scan.summary), scan.tree.watch
        progress = Progress(self._store.local, self._identity)
        disk.hashed_before, oldest = progress.load(self._now, REREAD_SECONDS)
        disk.report_progress(lambda hashed: progress.keep(hashed, self._now))
        scan.refresh(list(disk.seen) if due else suspects, notes)
        if due or (disk.hashed_before and oldest < scan.summary.hashed):
            scan.hashed_at(oldest)
        disk.hashed_before, self._reread = {}, False
        disk.report_progress(None)
