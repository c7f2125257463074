"""Says which fields have a path as an input, or would if it existed, and by which rule."""

import os
from typing import NamedTuple

from coherency_hooks.base.text import some
from coherency_hooks.git import worktree
from coherency_hooks.index.worktree import Updater, WorktreeIndex
from coherency_hooks.manifest import selects
from coherency_hooks.schema import Field, patterns
from coherency_hooks.tree import nodes


class Explanation(NamedTuple):
    path: str
    fields: list[str]
    """Those that depend on its content or its existence."""
    rule: str
    """recognised, unknown, pattern, reference, inert, ignored, outside or unmatched."""
    because: str
    listed: list[str]
    """Of `fields`, those that depend only on its existence."""


def explanation_of(index: WorktreeIndex, fields: list[Field], path: str) -> Explanation:
    updater = index.updater
    manifest, matcher = updater.manifest, updater.manifest.matcher
    kind, flags = matcher.rules.kind(path), _flags(updater, path)
    own_content, own_listed = matcher.masks(path, kind, flags) if flags is not None else (0, 0)
    referrers = sorted(referrer for referrer, targets in manifest.closure.edges().items() if path in targets)
    content, listed, _ = manifest.table.get(path, (own_content, own_listed, ""))
    if flags is not None and path not in manifest.table:
        for referrer in referrers:
            referrer_content, _, _ = manifest.table.get(referrer, (0, 0, ""))
            content |= referrer_content
    fed = [field for field in fields if (content | listed) & matcher.bits[field.key] or field.file == path]
    only_listed = [field.name for field in fed if not content & matcher.bits[field.key] and field.file != path]
    matched = [each for field in fed if (each := selects(field.inputs + field.listing, path, frozenset()))]
    if referrers and any(content & ~own_content & matcher.bits[field.key] for field in fed):
        rule, because = "reference", f"pulled in by {some(referrers)}"
    elif matched or any(field.file == path for field in fed):
        written = ["/".join(each.segments) for each in matched if patterns.compiled(each.regex).match(path)]
        rule, because = "pattern", f"the schema names {some(written or [path])}"
    elif fed and kind.category == "unknown":
        rule, because = "unknown", "no table lists it as inert"
    elif fed:
        rule, because = "recognised", kind.because
    elif path.startswith("../"):
        rule, because = "outside", "it lies outside the repository, and no input refers to it"
    elif flags is None or flags & nodes.IS_IGNORED:
        rule, because = "ignored", "Git ignores it, and no pattern names it or its folder"
    elif kind.category == "inert" and any(each.set_name for field in fields for each in field.inputs):
        exception = "; only the first of its kind changes a field" if kind.language else ""
        rule, because = "inert", kind.because + exception
    else:
        rule, because = "unmatched", "no pattern of this schema matches it"
    return Explanation(path, [field.name for field in fed], rule, because, only_listed)


def _flags(updater: Updater, path: str) -> int | None:
    """The flags that the path has or would have. None if the walk would never reach it."""
    tree, (folder, _, name) = updater.tree, path.rpartition("/")
    if path.startswith("../") or nodes.is_outside(path):
        return None
    if folder in tree.folders and name in tree.children(folder):
        return tree.children(folder)[name]
    if os.path.realpath(os.path.join(tree.root, folder)) != os.path.normpath(os.path.join(tree.root, folder)):
        return 0  # Git cannot check a path that passes through a symlink
    parts = path.split("/")
    steps = ["/".join(parts[: depth + 1]) + "/" for depth in range(len(parts) - 1)] + [path]
    ignored = worktree.ignored(updater.repo, steps)
    depth = next((depth for depth, step in enumerate(steps[:-1]) if step in ignored), None)
    if depth is not None:
        return updater.manifest.matcher.enter(folder, depth) or None
    return nodes.IS_IGNORED if path in ignored else 0
