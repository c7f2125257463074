"""Compares the values at the tip of the main branch with those where this branch left it."""

from collections.abc import Iterable
from typing import Any

from coherency_hooks.agents.memory import FOLDER
from coherency_hooks.base import package
from coherency_hooks.base.digests import canonical, digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.derive.derived import Derived
from coherency_hooks.git.mainline import Fork
from coherency_hooks.manifest import inputs
from coherency_hooks.store.entries import value_id
from coherency_hooks.verifier import differences
from coherency_hooks.verifier.commits import CommitManifest
from coherency_hooks.verifier.deriving import derived
from coherency_hooks.verifier.survey import Source
from coherency_hooks.verifier.workspace import Workspace


def changes(workspace: Workspace, fork: Fork) -> dict[str, tuple[Any, ...]]:
    """Worked out once for all the worktrees that left the main branch at one commit."""
    shared = workspace.store.shared
    name = f"{FOLDER}/fork-{digest(canonical([package.revision(), fork.base, fork.tip]))[:32]}"
    if (known := shared.get(name)) is None:
        known = {digest(canonical(each))[:16]: each[:] for each in _compare(workspace, fork)}
        shared.save(name, known)
    return dict(known)


def _compare(workspace: Workspace, fork: Fork) -> list[differences.Change]:
    commits = CommitManifest(workspace.store, workspace.store.shared, "mainline", descend=False)
    commits.move_to(fork.tip)
    tip = commits.manifest.frozen()
    commits.move_to(fork.base)
    base, fields = commits.manifest.frozen(), commits.definitions.fields
    # An origin-scoped field follows that branch already.
    keys = [key for key, was in base.versions.items() if tip.versions.get(key, was) != was]
    keys = [key for key in keys if not fields[key].origin]
    old = _values(commits, keys)
    commits.move_to(fork.tip)
    new = _values(commits, old)
    commits.save()
    found = []
    for key in keys:
        paths = inputs.changed(base.inputs(key), tip.inputs(key))
        where = differences.named(paths)
        if key not in new:
            found.append(differences.whole(key, "its inputs or its definition changed", where))
            continue
        parts = [label for label, part in new[key].hidden.items() if old[key].hidden.get(label) != part]
        if parts or value_id(old[key].value) != value_id(new[key].value):
            found += differences.compare(fields[key], old[key].value, new[key].value, where, paths, parts)
    return differences.once(change for change in found if change.group != differences.DETAIL)


def _values(commits: CommitManifest, keys: Iterable[str]) -> dict[str, Derived]:
    """Those that the package can derive. None is stored: no worktree may ever ask for it."""
    found = {}
    for field in (commits.definitions.fields[key] for key in keys):
        document, version = commits.definitions.documents[field.schema], commits.manifest.versions[field.key]
        source = Source(field, document, version, lambda: (commits.tree, commits.manifest))
        try:
            if field.derivable:
                found[field.key] = derived(source)
        except BadInput:
            continue
    return found
