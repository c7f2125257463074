"""One repository's store, as one user sees it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
lazy import shutil

from coherency_hooks.base import clock, files
from coherency_hooks.base.cache import Cache, CacheFile
from coherency_hooks.base.digests import digest
from coherency_hooks.git.repo import Repo
from coherency_hooks.store import keys
from coherency_hooks.store.entries import Entries, Entry
from coherency_hooks.store.log import CHECKPOINT, Damaged, Ledger, Log
lazy from coherency_hooks.store.predicates import Receipt

MOST_TEMPORARY_FOLDERS = 1000
_LOCK_SECONDS = 30
_KEYID: CacheFile[str] = CacheFile("keyid", format=1)


class Store:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = repo.common_dir + "/coherency"
        self.local_folder = repo.git_dir + "/coherency"
        """What belongs to this worktree alone. Git deletes it with the worktree."""
        self.trusted: frozenset[str] = frozenset()
        self.untrusted: set[str] = set()
        """The untrusted keys whose records were ignored since the last `read_ledger`."""
        self._set_key(None)
        self.refresh()

    def refresh(self) -> None:
        """Read the user's key again, without making one."""
        pem = keys.read_key()
        if pem != (self.key and self.key.pem):
            self._set_key(None if pem is None else keys.Key(pem))

    def need_key(self) -> keys.Key:
        """Make a key if there is none. Raises OSError if that fails."""
        if self.key is None:
            self._set_key(keys.make_key())
        assert self.key is not None
        return self.key

    def ensure_key(self) -> bool:
        """Like `need_key`, but returns whether there is a key. Without one, nothing is stored or cached."""
        try:
            return bool(self.need_key())
        except OSError:
            return False

    def _set_key(self, key: keys.Key | None) -> None:
        self.key, self._keyid = key, ""
        self.shared, self.local = Cache(self.folder, key), Cache(self.local_folder, key)
        if key and not files.can_write(self.local_folder) and (temporary := self.make_temporary_folder()):
            self.local = Cache(temporary, key, behind=self.local)
        self.log, self.entries = Log(self.folder, self.shared), Entries(self.folder, key)

    @property
    def shared_or_local(self) -> Cache:
        """In a sandbox that keeps `.git` read-only, only the worktree's cache can be written."""
        return self.shared if self.shared.writable() else self.local

    @property
    def keyid(self) -> str:
        if self.key and not self._keyid:
            self._keyid = self.shared.get(_KEYID) or self.key.id
        return self._keyid

    def read_ledger(self) -> Ledger:
        """Reads the trust list and the end of the log again. Raises Unverifiable."""
        self.trusted = frozenset([*keys.trusted(), self.keyid])
        ledger = self.log.read(self.trusted)
        self.untrusted = set(ledger.strangers)
        return ledger

    def save(self) -> None:
        """Save the caches for the next process."""
        self.log.save()
        if self.key and "id" in vars(self.key) and not self.shared.has(_KEYID):
            self.shared.save(_KEYID, self.key.id)

    def worktree_name(self) -> str:
        """This worktree's name in receipts. A new one that reuses a folder's name gets another id."""
        if not self.repo.linked:
            return "main"
        own_id = (files.read(self.local_folder + "/id") or b"")[:8].decode(errors="replace")
        return f"{os.path.basename(self.repo.git_dir)}:{own_id}"

    def ensure_worktree_id(self) -> None:
        if self.repo.linked and not files.read(path := self.local_folder + "/id"):
            files.write(path, os.urandom(4).hex().encode())

    def temporary_folder(self) -> str:
        """The worktree's folder under TMPDIR, for when `.git` is read-only. "" unless its parent is private."""
        if not _is_private(parent := _temporary_parent()):
            return ""
        # Git does not delete this folder with the worktree, so a new worktree at the same path must get another.
        return f"{parent}/{digest(os.fsencode(f'{self.repo.git_dir} {self.repo.made_at()}'))[:16]}"

    def make_temporary_folder(self) -> str:
        """Returns "" unless the folder is private to the user and can be written."""
        if not (parent := private_temporary_folder()) or not (folder := self.temporary_folder()):
            return ""
        try:
            if not os.path.isdir(folder):
                os.makedirs(folder, exist_ok=True)
                files.keep_newest(parent, MOST_TEMPORARY_FOLDERS)
        except OSError:
            return ""
        return folder

    def served(self, ledger: Ledger, key: str, version: str) -> Entry | None:
        """The entry that may be served for a version."""
        return max(self.candidates(ledger, key, version), key=lambda entry: entry.rank, default=None)

    def candidates(self, ledger: Ledger, key: str, version: str) -> list[Entry]:
        return [entry for entry in self.drop_untrusted(self.entries.at(key, version)) if entry.stands(ledger)]

    def drop_untrusted(self, entries: Iterable[Entry]) -> list[Entry]:
        """Returns those that a trusted key signed, and adds the others' keys to `untrusted`."""
        found = list(entries)
        self.untrusted |= {entry.keyid for entry in found} - self.trusted
        return [entry for entry in found if entry.keyid in self.trusted]

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        """Hold the lock, with a key and a log in place. Raises OSError where nothing can be written."""
        self.need_key()
        with files.locked(self.folder + "/lock", _LOCK_SECONDS):
            if not self.read_ledger().log:
                self._start_log()
            yield self.read_ledger()
            self.save()

    def append(self, *receipts: Receipt) -> Ledger:
        """Only while `writing`."""
        return self.log.append(self.need_key(), self.trusted, set(self.repo.linked_names()), *receipts)

    def repair(self) -> str | None:
        """Check the whole log. If it is damaged, start a new one and return the old one's new path."""
        self.need_key()
        with files.locked(self.folder + "/lock", _LOCK_SECONDS):
            try:
                self.read_ledger()
                self.log.check()
            except Damaged:
                aside = f"{self.folder}/damaged-{clock.timestamp().replace(':', '')}-{os.urandom(2).hex()}.jsonl"
                if os.path.exists(self.log.path):
                    os.rename(self.log.path, aside)
                self._start_log()
                return aside
        return None

    def _start_log(self) -> None:
        # The old log's revocations are lost, so its entries must be deleted too. Notes are kept.
        shutil.rmtree(self.folder + "/entries", ignore_errors=True)
        for tag in files.names(self.folder + "/cache"):
            files.remove(f"{self.folder}/cache/{tag}/{CHECKPOINT.stored_name}")
        self.log.create()


def private_temporary_folder() -> str:
    """Makes the user's folder under TMPDIR. Returns "" unless it is private to the user and can be written."""
    try:
        os.makedirs(folder := _temporary_parent(), 0o700, exist_ok=True)
    except OSError:
        return ""
    return folder if _is_private(folder) and os.access(folder, os.W_OK) else ""


def _is_private(folder: str) -> bool:
    try:
        status = os.lstat(folder)
    except OSError:
        return False
    return status.st_uid == os.getuid() and status.st_mode & 0o170077 == 0o040000 and os.path.isabs(folder)


def _temporary_parent() -> str:
    return os.path.join(os.environ.get("TMPDIR") or "/tmp", f"coherency-{os.getuid()}")
