"""`gc`: drops entries and caches that nobody is likely to ask for. It keeps every receipt and note."""

import os
from collections import Counter
from contextlib import suppress

from coherency_hooks.base import files
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.git.worktree import worktrees
from coherency_hooks.store import Entry, Store, manifests
from coherency_hooks.verifier import derived, hidden
from coherency_hooks.verifier.look import Worktree

KEEP_SECONDS = 14 * 86400
KEEP_SPARE = 10  # entries for each field, for the branches that no worktree is on
_ABANDONED_SECONDS = 3600


def prune(store: Store, keep_seconds: float = KEEP_SECONDS) -> int:
    """Keeps what some worktree matches now, and a few younger than `keep_seconds`. Returns the entries removed."""
    live, dropped, removed = _live_versions(store), set[str](), 0
    with store.writing() as ledger:
        for key in store.entries.keys(notes=False):
            unwanted = store.entries.damaged(key)
            trusted = store.drop_untrusted(store.entries.of(key))
            spare = [entry for entry in trusted if entry.version not in live]
            spare.sort(key=lambda entry: -os.lstat(entry.path).st_mtime_ns)
            kept = live | {e.version for e in spare[:KEEP_SPARE] if not files.is_older(e.path, keep_seconds)}
            kept |= _disputed([entry for entry in trusted if entry.stands(ledger)], store.keyid)
            unwanted += [entry.path for entry in trusted if entry.version not in kept or not entry.stands(ledger)]
            dropped.update(entry.version for entry in spare if entry.version not in kept)
            for path in unwanted:
                store.entries.remove(path)
            removed += len(unwanted)
        hidden.forget(store, dropped)
        for key in store.entries.keys(notes=True):
            live.update(files.names(store.entries.folder(key)))
        folders = [store.shared.folder(each) for each in (manifests.OF_FIELDS, manifests.OF_NOTES, derived.FILES)]
        for folder in (*folders, store.folder + "/deriving"):
            for version in files.names(folder):
                if version in dropped or (version not in live and files.is_older(f"{folder}/{version}", keep_seconds)):
                    files.remove(f"{folder}/{version}")
    for folder, _, names in os.walk(store.folder):
        for path in (f"{folder}/{name}" for name in names if name.startswith(files.TEMPORARY)):
            if files.is_older(path, _ABANDONED_SECONDS):
                files.remove(path)
    return removed


def _disputed(standing: list[Entry], keyid: str) -> set[str]:
    """The versions at which a peer's value may have been chosen over another. Only its entry shows that."""
    values = Counter(version for version, _ in {(entry.version, entry.value_id) for entry in standing})
    # The entry that lost may be gone already, while its ticket is still held.
    may_have_won = (e for e in standing if e.keyid != keyid and (e.generation > 1 or not e.derived))
    return {version for version, count in values.items() if count > 1} | {entry.version for entry in may_have_won}


def _live_versions(store: Store) -> set[str]:
    versions: set[str] = set()
    for repo in worktrees(store.repo):
        with suppress(CoherencyError):  # that worktree's values would be derived again
            look = Worktree(repo).look()
            versions.update(look.versions.fields.values(), look.announced.fields.values() if look.announced else ())
    return versions
