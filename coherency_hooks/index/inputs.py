"""Questions about a worktree's inputs: why a path is one, and what their timestamps and modes say."""

import os
from fnmatch import fnmatchcase
from typing import NamedTuple

from coherency_hooks.base.text import some
from coherency_hooks.index.worktree import Updater, WorktreeIndex
from coherency_hooks.manifest import Manifest, selects
from coherency_hooks.schema import Field, patterns
from coherency_hooks.tree import LiveTree, nodes, stats
lazy from coherency_hooks.git import worktree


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
    """Which fields have the path as an input, or would if it existed, and by which rule."""
    updater = index.updater
    manifest, matcher = updater.manifest, updater.manifest.matcher
    kind, flags = matcher.rules().kind(path), _flags(updater, path)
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


def written_since(index: WorktreeIndex, key: str, ctime: int) -> list[str]:
    """The field's inputs that were written after `ctime`."""
    signatures, manifest = index.updater.watch.signatures, index.updater.manifest
    bit = manifest.matcher.bits.get(key, 0)
    inputs = (path for path, (content, _, _) in manifest.table.items() if content & bit)
    return [path for path in inputs if any(stats.ctime(signatures.get(hop)) > ctime for hop in manifest.hops(path))]


def has_private_input(index: WorktreeIndex, key: str) -> bool:
    """Whether the field has an input that not every user may read."""
    private, manifest = index.updater.watch.private, index.updater.manifest
    folders = tuple(path for path in private if path[-1] == "/")
    inputs = manifest.inputs(key) if private else ()
    return any(hop in private or hop.startswith(folders) for path in inputs for hop in manifest.hops(path))


def possibly_deleted_inputs(index: WorktreeIndex, field: Field, ctime: int) -> list[str]:
    """The inputs that were seen to be deleted after `ctime`, or else the folders in which one may have been.

    A file that is created and then deleted leaves only a later ctime on its folder.
    """
    tree, manifest = index.updater.tree, index.updater.manifest
    at, paths = index.updater.state.lost_inputs.get(field.key, (0, []))
    if at > ctime:
        return list(paths)
    written = {key for key, found in tree.watch.signatures.items() if key[-1] == "/" and stats.ctime(found) > ctime}
    if not written:
        return []
    wanted = _patterns(manifest, field)
    found = [
        key
        for folder in tree.folders
        if (key := nodes.listing_key(folder)) in written
        and any(_may_have_lost_input(tree, each, folder, ctime) for each in wanted)
    ]
    for link, hops in manifest.linked_folders().items():
        if not written.isdisjoint(hops) and any(patterns.reaches(each, link.split("/")) for each in wanted):
            found.append(nodes.listing_key(link))
    return found


def _patterns(manifest: Manifest, field: Field) -> list[list[str]]:
    """The segments of each pattern or reference by which a path becomes an input. A built-in set has `**`."""
    found = [each.segments or ["**"] for each in field.included]
    inputs = manifest.inputs(field.key)
    for referrer, target in manifest.closure.named_targets():
        if referrer in inputs and not target.startswith(("/", "~/", "../")):
            found.append(target.replace("[", "[[]").split("/"))
    return [["**"]] if ["**"] in found else found


def _may_have_lost_input(tree: LiveTree, pattern: list[str], folder: str, ctime: int) -> bool:
    """Whether the pattern matches a name in this folder that may have been created or deleted after `ctime`."""
    for at in patterns.positions(pattern, folder.split("/") if folder else []):
        name = pattern[at] if at < len(pattern) else "*"
        if not fnmatchcase(name, name) or "*" in name or "?" in name:
            return True
        # A folder that was walked is checked by its own ctime, which a rename also changes.
        path = os.path.join(folder, name)
        if path not in tree.folders and not 0 < stats.ctime(stats.signature(os.path.join(tree.root, path))) <= ctime:
            return True
    return False
