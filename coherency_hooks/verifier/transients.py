"""Finds where an input may have come and gone. All that such a file leaves behind is a time on its folder."""

import os
from fnmatch import fnmatchcase

from coherency_hooks.manifest.build import Manifest
from coherency_hooks.schema import patterns
from coherency_hooks.schema.model import Field
from coherency_hooks.tree import nodes, stats
from coherency_hooks.tree.live import LiveTree


def folders(tree: LiveTree, manifest: Manifest, field: Field, ctime: int) -> list[str]:
    """The folders whose names changed after `ctime`, and in which a new name could have led to an input."""
    written = {key for key, signature in tree.watch.signatures.items() if key[-1] == "/" and signature[0] > ctime}
    if not written:
        return []
    wanted = _patterns(manifest, field)
    found = [
        key
        for folder in tree.folders
        if (key := nodes.listing_key(folder)) in written and any(_is_open(tree, each, folder, ctime) for each in wanted)
    ]
    for link, hops in manifest.linked_folders().items():
        if not written.isdisjoint(hops) and any(patterns.reaches(each, link.split("/")) for each in wanted):
            found.append(nodes.listing_key(link))
    return found


def _patterns(manifest: Manifest, field: Field) -> list[list[str]]:
    """The segments of each pattern or reference by which a path becomes an input. A built-in set has `**`."""
    found = [segments or ["**"] for include, _, _, segments in field.inputs + field.listing if include]
    inputs = manifest.inputs(field.key)
    for referrer, target in manifest.closure.written():
        if referrer in inputs and not target.startswith(("/", "~/", "../")):
            found.append(target.replace("[", "[[]").split("/"))
    return [["**"]] if ["**"] in found else found


def _is_open(tree: LiveTree, pattern: list[str], folder: str, ctime: int) -> bool:
    """Whether the pattern takes a name in this folder that is not known to have stayed in place."""
    for at in patterns.positions(pattern, folder.split("/") if folder else []):
        name = pattern[at] if at < len(pattern) else "*"
        if not fnmatchcase(name, name) or "*" in name or "?" in name:
            return True
        # A folder that was walked is judged by its own time. Renaming it moves that time too.
        path = os.path.join(folder, name)
        if path not in tree.folders and (stats.signature(os.path.join(tree.root, path)) or (ctime + 1,))[0] > ctime:
            return True
    return False
