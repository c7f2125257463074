"""Writes the receipts for a change of HEAD. The working tree is never read here."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from coherency_hooks.base.digests import manifest_digest
from coherency_hooks.git import history
from coherency_hooks.index import CommitIndex, Versions
from coherency_hooks.manifest import changed_paths
from coherency_hooks.store import Store
lazy from coherency_hooks.store import Epoch, Invalidation, Receipt, Tolerance

MOST_PATHS = 20  # for each field, so that a receipt stays small however much changed


class Outcome(NamedTuple):
    commit: str = ""
    """Empty if HEAD is unborn."""
    receipts: int = 0
    invalidated: Mapping[str, list[str]] = frozendict()
    """By key, the paths that changed."""
    errors: Sequence[str] = ()
    """What is wrong with the commit's schemas and settings."""
    before: Versions | None = None
    after: Versions | None = None
    """The two commits' versions, if a field was invalidated and the old commit can still be read."""


def record(store: Store, event: str) -> Outcome:
    """Compare HEAD with what was last recorded for this worktree. Raises Unverifiable and OSError."""
    if not (head := history.commit(store.repo)):
        return Outcome()
    store.need_key()
    store.ensure_worktree_id()
    last, index = store.read_ledger().worktree(name := store.worktree_name()), head_index(store)
    before, now = index.versions(), index.versions(head)
    index.save()
    versions, errors = local_versions(now), list(now.definitions.errors.values())
    tolerances = {key: seconds for key, seconds in now.definitions.settings.tolerance.items() if key in versions}
    # Most commits end here, without the lock or the cost of loading Ed25519.
    if (versions, tolerances) == (last["versions"], last["tolerances"]):
        store.save()
        return Outcome(head, errors=errors)
    with store.writing() as ledger:
        if history.commit(store.repo) != head:
            return Outcome(head, errors=errors)  # the hook of that later change records it
        last = ledger.worktree(name)
        is_known = before.commit and before.fields.items() >= last["versions"].items()
        old_commit = before.commit if is_known else last["commit"]
        read_old = cache(lambda: before if is_known else head_index(store).versions_if_readable(old_commit))
        receipts, invalidated = receipts_between(old_commit, last["versions"], read_old, now._replace(fields=versions))
        if tolerances != last["tolerances"]:
            changed = sorted({key for key, _ in tolerances.items() ^ last["tolerances"].items()})
            receipts.append(Tolerance(kind="tolerance", fields=changed, commit=head, tolerance_sec=tolerances))
        for receipt in receipts:
            receipt["worktree"], receipt["event"] = name, event
        if receipts:
            store.append(*receipts)
    return Outcome(head, len(receipts), invalidated, errors, read_old() if invalidated else None, now)


def head_index(store: Store) -> CommitIndex:
    """An index that starts from the commit which this worktree last recorded."""
    return CommitIndex(store, store.local, "head")


def local_versions(versions: Versions) -> dict[str, str]:
    """The versions of the fields that are not origin-scoped."""
    return {key: versions.fields[key] for key, field in versions.definitions.fields.items() if not field.origin}


def receipts_between(
    old_commit: str, old: Mapping[str, str], read_old: Callable[[], Versions | None], new: Versions
) -> tuple[list[Receipt], dict[str, list[str]]]:
    """The receipts that lead from the `old` versions to the `new`, and by key the paths that invalidate a field."""
    if not (changed := [key for key in {**new.fields, **old} if new.fields.get(key) != old.get(key)]):
        return [], {}
    digest = manifest_digest(new.fields.items())
    epoch = Epoch(
        kind="epoch", fields=changed, commit=new.commit, manifest_digest=digest, cache_version_signature=new.fields
    )
    if not (invalidated := [key for key in changed if key in old]):  # a new field has no holder
        return [epoch], {}
    before = read_old()
    paths = {key: changed_paths(before.inputs(key), new.inputs(key)) if before else [] for key in invalidated}
    invalidation = Invalidation(
        kind="invalidation",
        cause="commit",
        fields=invalidated,
        previous_commit=old_commit,
        commit=new.commit,
        paths={key: found[:MOST_PATHS] for key, found in paths.items()},
        path_counts={key: len(found) for key, found in paths.items()},
    )
    return [epoch, invalidation], paths
