"""What a worktree's timestamps and modes say about a field's inputs, for a caller that is about to store a value."""

import os
from fnmatch import fnmatchcase

from coherency_hooks.index.worktree import WorktreeIndex
from coherency_hooks.manifest import Manifest
from coherency_hooks.schema import Field, patterns
from coherency_hooks.tree import LiveTree, nodes, stats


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


def came_and_went(index: WorktreeIndex, field: Field, ctime: int) -> list[str]:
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
    for referrer, target in manifest.closure.written():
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
