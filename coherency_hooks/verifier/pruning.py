"""`gc`: drops entries and caches that nobody is likely to ask for. Never a receipt, and never a note."""

import os

from coherency_hooks.base import files
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.git import repo as repos
from coherency_hooks.git import worktree
from coherency_hooks.store import manifests
from coherency_hooks.store.store import Store
from coherency_hooks.verifier.workspace import Workspace

KEEP_SECONDS = 14 * 86400
_ABANDONED_SECONDS = 3600


def prune(store: Store, keep_seconds: float = KEEP_SECONDS) -> int:
    """Keeps what some worktree matches now, and what is younger than `keep_seconds`. Returns the entries removed."""
    live, removed = _live_versions(store), 0
    with store.writing() as ledger:
        for key in store.entries.keys(notes=False):
            doomed = store.entries.damaged(key)
            for entry in store.entries.of(key):
                unwanted = entry.version not in live and files.is_older(entry.path, keep_seconds)
                if entry.signed.keyid in store.trusted and (unwanted or not entry.stands(ledger)):
                    doomed.append(entry.path)
            for path in doomed:
                store.entries.remove(path)
            removed += len(doomed)
        for key in store.entries.keys(notes=True):
            live.update(files.names(store.entries.folder(key)))
        for folder in (store.shared.path(manifests.FOLDER), store.folder + "/deriving"):
            for version in files.names(folder):
                if version not in live and files.is_older(f"{folder}/{version}", keep_seconds):
                    files.remove(f"{folder}/{version}")
    for folder, _, names in os.walk(store.folder):
        for path in (f"{folder}/{name}" for name in names if name.startswith(files.TEMPORARY)):
            if files.is_older(path, _ABANDONED_SECONDS):
                files.remove(path)
    return removed


def _live_versions(store: Store) -> set[str]:
    versions: set[str] = set()
    for repo in filter(None, map(repos.at, worktree.roots(store.repo))):
        try:
            moment = Workspace(repo).moment()
        except CoherencyError:
            continue  # it would be derived again
        versions.update(moment.summary.versions.values(), moment.origin.versions.values() if moment.origin else ())
    return versions
