"""Turns a move from one commit to another into receipts. The working tree is never read here."""

from collections.abc import Callable
from typing import Any, NamedTuple

from coherency_hooks.git import history
from coherency_hooks.git.program import GitFailed
from coherency_hooks.manifest import inputs
from coherency_hooks.manifest.build import Manifest
from coherency_hooks.store.store import Store
from coherency_hooks.verdict.report import manifest_digest
from coherency_hooks.verifier.commits import CommitManifest

MOST_PATHS = 20  # a field, so that a receipt stays small however much changed


class Recorded(NamedTuple):
    commit: str = ""
    """Empty if HEAD is unborn."""
    receipts: int = 0
    invalidated: dict[str, list[str]] = {}  # noqa: RUF012
    """By key, the paths that changed."""
    errors: list[str] = []  # noqa: RUF012
    """What is wrong with the commit's schemas and settings."""


def record(store: Store, event: str) -> Recorded:
    """Compare HEAD with what was last recorded for this worktree. Raises Unverifiable and OSError."""
    if not (head := history.commit(store.repo)):
        return Recorded()
    store.need_key()
    worktree = store.worktree(make=True)
    last = store.ledger().worktree(worktree)
    commits = CommitManifest(store, store.local, "head")
    start, before = commits.commit, commits.manifest.frozen()
    commits.move_to(head)
    fields, errors = commits.definitions.fields, list(commits.definitions.errors.values())
    local = [key for key, field in fields.items() if not field.origin]
    versions = {key: commits.manifest.versions[key] for key in local}
    tolerances = {key: seconds for key, seconds in commits.definitions.settings["tolerance"].items() if key in local}
    commits.save()

    def old_manifest(last: dict[str, Any]) -> tuple[str, Manifest | None]:
        if start and before.versions.items() >= last["versions"].items():
            return start, before
        return last["commit"], manifest_at(CommitManifest(store, store.local, "head"), last["commit"])

    # Most commits end here, without the lock or the cost of loading Ed25519.
    if (versions, tolerances) == (last["versions"], last["tolerances"]):
        store.save()
        return Recorded(head, errors=errors)
    with store.writing() as ledger:
        if history.commit(store.repo) != head:
            return Recorded(head, errors=errors)  # the hook of that later move records it
        last = ledger.worktree(worktree)
        receipts, invalidated = moves(last, head, commits.manifest, versions, old_manifest)
        if tolerances != last["tolerances"]:
            moved = {key for key, _ in tolerances.items() ^ last["tolerances"].items()}
            receipts.append({"kind": "tolerance", "fields": sorted(moved), "commit": head, "tolerance_sec": tolerances})
        if receipts:
            store.append(*({**receipt, "worktree": worktree, "event": event} for receipt in receipts))
    return Recorded(head, len(receipts), invalidated, errors)


def moves(
    last: dict[str, Any],
    commit: str,
    manifest: Manifest,
    versions: dict[str, str],
    old_manifest: Callable[[dict[str, Any]], tuple[str, Manifest | None]],
) -> tuple[list[dict[str, Any]], dict[str, list[str]]]:
    """The epoch and invalidation receipts that lead from the `last` commit and versions to these."""
    moved = [key for key in {**versions, **last["versions"]} if versions.get(key) != last["versions"].get(key)]
    if not moved:
        return [], {}
    receipts: list[dict[str, Any]] = [
        {
            "kind": "epoch",
            "fields": moved,
            "commit": commit,
            "manifest_digest": manifest_digest(versions.items()),
            "cache_version_signature": versions,
        }
    ]
    paths = {}
    if invalidated := [key for key in moved if key in last["versions"]]:  # nobody holds a new field
        previous, old = old_manifest(last)
        paths = {key: inputs.changed(old.inputs(key), manifest.inputs(key)) if old else [] for key in invalidated}
        receipts.append(
            {
                "kind": "invalidation",
                "cause": "commit",
                "fields": invalidated,
                "previous_commit": previous,
                "commit": commit,
                "paths": {key: found[:MOST_PATHS] for key, found in paths.items()},
                "path_counts": {key: len(found) for key, found in paths.items()},
            }
        )
    return receipts, paths


def manifest_at(commits: CommitManifest, commit: str) -> Manifest | None:
    """None if the commit is gone, or lies beyond a shallow clone."""
    try:
        commits.move_to(commit)
    except GitFailed:
        return None
    return commits.manifest
