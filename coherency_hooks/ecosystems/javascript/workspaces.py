"""Which members of a workspace an install was meant for. Neither npm nor Yarn records that."""

import os
from collections.abc import Callable, Iterable

from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, reachable


def patterns(manifest: Json) -> list[str]:
    found = manifest.get("workspaces", [])
    return list(found.get("packages", []) if isinstance(found, dict) else found)


def selected(
    folder: Folder,
    record: str,
    root: str,
    members: dict[str, str],
    needs: Callable[[str], Iterable[str]],
    is_installed: Callable[[str], bool],
) -> list[str]:
    """The root and the members to judge. `members` maps each to its folder."""
    present = [member for member in members if is_installed(member)]
    shared = {*members, *reachable(present, needs)}
    own = [package for package in needs(root) if package not in shared]
    if present and own and not any(map(is_installed, own)):
        return present  # the install left the root out
    # A member that is not installed was left out too, unless it arrived after the install.
    manifests = {member: folder.path(f"{path}/package.json") for member, path in members.items()}
    installed_at = os.stat(folder.path(record)).st_mtime_ns
    absent = [member for member, path in manifests.items() if member not in present and os.path.exists(path)]
    are_new = all(os.stat(manifests[member]).st_mtime_ns > installed_at for member in absent)
    return [root, *present, *(absent if are_new else ())]
