"""One repository's store, as one user sees it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
lazy import shutil

from coherency_hooks.base import clock, files
from coherency_hooks.git.repo import Repo
from coherency_hooks.store import keys
from coherency_hooks.store.cache import Cache, for_worktree
from coherency_hooks.store.entries import Entries, Entry
from coherency_hooks.store.ledger import Ledger
from coherency_hooks.store.log import CHECKPOINT, Damaged, Log

LOCK_SECONDS = 30
MAIN = "main"


class Store:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = repo.common_dir + "/coherency"
        self.local_folder = repo.git_dir + "/coherency"
        """What belongs to this worktree alone. Git deletes it with the worktree."""
        self.trusted: frozenset[str] = frozenset()
        self.strangers: set[str] = set()
        """The untrusted keys whose records were passed over since the last `ledger`."""
        self._use(None)
        self.refresh()

    def refresh(self) -> None:
        """Take up the user's key as it is now, without making one."""
        pem = keys.read_key()
        if pem != (self.key and self.key.pem):
            self._use(None if pem is None else keys.Key(pem))

    def need_key(self) -> keys.Key:
        """Raises OSError where there is no key and none can be made."""
        if self.key is None:
            self._use(keys.make_key())
        assert self.key is not None
        return self.key

    def has_key(self) -> bool:
        """Makes one if it can. Without one, nothing is stored or cached."""
        try:
            return bool(self.need_key())
        except OSError:
            return False

    def _use(self, key: keys.Key | None) -> None:
        self.key, self._keyid = key, ""
        self.shared, self.local = Cache(self.folder, key), for_worktree(self.repo, self.local_folder, key)
        self.log, self.entries = Log(self.folder, self.shared), Entries(self.folder, key)

    @property
    def shared_or_local(self) -> Cache:
        """In a sandbox that keeps `.git` read-only, only the worktree's cache has a place to write."""
        return self.shared if self.shared.writable() else self.local

    @property
    def keyid(self) -> str:
        if self.key and not self._keyid:
            self._keyid = self.shared.get("keyid") or self.key.id
        return self._keyid

    def ledger(self) -> Ledger:
        """Reads the trust list and the log's tip afresh. Raises Unverifiable."""
        self.trusted = frozenset([*keys.trusted(), self.keyid])
        ledger = self.log.read(self.trusted)
        self.strangers = set(ledger.strangers)
        return ledger

    def save(self) -> None:
        """Keep what was worked out, for the next process."""
        self.log.save()
        if self.key and "id" in vars(self.key) and not os.path.exists(self.shared.path("keyid")):
            self.shared.save("keyid", self.key.id)

    def worktree(self, *, make: bool = False) -> str:
        """This worktree's name in receipts. A new one that reuses a folder's name inherits nothing."""
        if not self.repo.linked:
            return MAIN
        path = self.local_folder + "/id"
        if make and not files.read(path):
            files.write(path, os.urandom(4).hex().encode())
        return f"{os.path.basename(self.repo.git_dir)}:{(files.read(path) or b'')[:8].decode(errors='replace')}"

    def standing(self, ledger: Ledger, key: str, version: str) -> Entry | None:
        """The entry that may be served for a version."""
        return max(self.candidates(ledger, key, version), key=lambda entry: entry.rank, default=None)

    def candidates(self, ledger: Ledger, key: str, version: str) -> list[Entry]:
        return [entry for entry in self.vouched(self.entries.at(key, version)) if entry.stands(ledger)]

    def vouched(self, entries: Iterable[Entry]) -> list[Entry]:
        """Those that a trusted key signed. The others are left alone."""
        found = list(entries)
        self.strangers |= {entry.signed.keyid for entry in found} - self.trusted
        return [entry for entry in found if entry.signed.keyid in self.trusted]

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        """Hold the lock, with a key and a log in place. Raises OSError where nothing can be written."""
        self.need_key()
        with files.locked(self.folder + "/lock", LOCK_SECONDS):
            if not self.ledger().log:
                self._start_log()
            yield self.ledger()
            self.save()

    def append(self, *receipts: dict[str, Any]) -> Ledger:
        """Only while `writing`."""
        return self.log.append(self.need_key(), self.trusted, set(self.repo.linked_names()), *receipts)

    def repair(self) -> str | None:
        """Check the whole log. If it is damaged, start anew, and return where the old one went."""
        self.need_key()
        with files.locked(self.folder + "/lock", LOCK_SECONDS):
            try:
                self.ledger()
                for _ in self.log.receipts(verify=True):
                    pass
            except Damaged:
                aside = f"{self.folder}/damaged-{clock.timestamp().replace(':', '')}-{os.urandom(2).hex()}.jsonl"
                if os.path.exists(self.log.path):
                    os.rename(self.log.path, aside)
                self._start_log()
                return aside
        return None

    def _start_log(self) -> None:
        # No entry may outlive the revocations that were lost with an older log. Notes stay.
        shutil.rmtree(self.folder + "/entries", ignore_errors=True)
        for tag in files.names(self.folder + "/cache"):
            files.remove(f"{self.folder}/cache/{tag}/{CHECKPOINT}")
        self.log.create()
