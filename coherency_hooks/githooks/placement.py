"""Puts a script of ours in a hook's place, and later puts back what was there.

A hook that was there is only ever renamed, into the folder that `hooks/chain.sh` describes.
"""

import os
import re

from coherency_hooks.base import files
from coherency_hooks.base.text import word
from coherency_hooks.git import hooks
from coherency_hooks.githooks import lfs, scripts


def kept_folder(folder: str) -> str:
    return folder + ".before-coherency"


def kept(folder: str, event: str) -> str | None:
    """Where the hook is that ours took the place of."""
    path = f"{kept_folder(folder)}/{event}"
    return path if os.path.lexists(path) and not _is_link_back(folder, event) else None


def ours(folder: str, event: str) -> list[str]:
    """Our scripts for an event, also where another tool has renamed them."""
    paths = [f"{folder}/{name}" for name in files.names(folder) if name.startswith(event)]
    return [p for p in paths if not os.path.islink(p) and scripts.event_of(scripts.read(p)) == event]


def holds_lfs(path: str, event: str) -> bool:
    """Whether this is Git LFS's own hook, in working order and without our part."""
    return not os.path.islink(path) and hooks.fires(path) and lfs.is_script(scripts.read(path), event)


def is_vacant(path: str, event: str) -> bool:
    """Whether our script can go here without moving anyone's hook."""
    return not os.path.lexists(path) or holds_lfs(path, event)


def restorer_path(folder: str) -> str:
    return f"{folder}/{hooks.INDEX_CHANGE}"


def restored(folder: str) -> list[str]:
    """The events whose scripts our post-index-change hook puts back."""
    return scripts.restored_by(scripts.read(path)) if hooks.fires(path := restorer_path(folder)) else []


def set_restorer(folder: str, events: list[str]) -> None:
    """Writes it even if it is the same: it looks for hooks that are newer than itself. No events remove it."""
    text = scripts.read(path := restorer_path(folder))
    if events:
        files.write(path, os.fsencode(scripts.restorer(events, text)), durable=True, mode=0o777)
    elif scripts.restored_by(text):
        scripts.write(path, added) if (added := scripts.without_ours(text)) else os.unlink(path)


def obstacle(path: str) -> str:
    """Why the hook here would not work as before if our script took its place; or ""."""
    folder, name = os.path.split(path)
    if scripts.event_of(text := scripts.read(path)):
        return ""
    if aliases := _aliases(folder, name):
        return f"{word(aliases[0])} is a symlink to it"
    # Once moved it sees its neighbours through symlinks, which find does not follow.
    uses_find = any(re.search(r"(?<![\w.-])find\s+[\"'$]", each) for each in scripts.commands(text))
    if uses_find and any(os.path.isdir(f"{folder}/{other}") for other in files.names(folder)):
        return "the hook that is there searches its folder with find"
    return ""


def occupy(path: str, event: str, installer: scripts.Installer, *, replaceable: bool = False) -> list[str]:
    """Returns what the user should be told. `replaceable` says that the script is put back if it is overwritten."""
    folder = os.path.dirname(path)
    is_ours, before = path in ours(folder, event), kept(folder, event)
    if is_ours and before and holds_lfs(before, event) and not scripts.without_ours(scripts.read(path)):
        os.replace(before, path)  # the first release moved it, and LFS looks for it in its place
        is_ours, before = False, None
    if is_ours:
        scripts.write(path, scripts.hook(event, installer, scripts.read(path), replaceable=replaceable and not before))
        return []
    if holds_lfs(path, event):
        remarks = _set_aside(folder, event) + retire(folder, event)
        scripts.write(path, scripts.hook(event, installer, scripts.read(path)))
        return remarks
    # Whoever renamed our script may call it still, and the two would then call each other for ever.
    remarks = retire(folder, event)
    keep = f"{kept_folder(folder)}/{event}"
    if _is_link_back(folder, event):
        os.unlink(keep)
    if taken := os.path.lexists(path):
        remarks += _set_aside(folder, event)
        os.makedirs(kept_folder(folder), exist_ok=True)
        os.rename(path, keep)
    try:
        scripts.write(path, scripts.hook(event, installer, replaceable=replaceable and not kept(folder, event)))
    except BaseException:
        if taken:
            os.rename(keep, path)
        raise
    return remarks


def retire(folder: str, event: str) -> list[str]:
    """Remove our scripts for an event. Returns what the user should be told."""
    return [remark for path in ours(folder, event) for remark in _give_back(path, event)]


def link_the_rest(folder: str) -> None:
    """A kept hook may call a hook that we left in its place. The script links all other files itself."""
    for event in hooks.EVENTS if os.path.isdir(kept_folder(folder)) else ():
        link = f"{kept_folder(folder)}/{event}"
        if os.path.lexists(f"{folder}/{event}") and not ours(folder, event) and not os.path.lexists(link):
            os.symlink(_way_back(folder, event), link)


def vacate(folder: str) -> tuple[list[str], list[str]]:
    """Returns the scripts removed, and what the user should be told."""
    removed, remarks = [restorer_path(folder)] if restored(folder) else [], []
    set_restorer(folder, [])
    for event in hooks.EVENTS:
        removed += ours(folder, event)
        remarks += retire(folder, event)
    # What is left are links, hooks whose script has gone, and files that a kept hook wrote beside itself.
    if os.path.isdir(other := kept_folder(folder)):
        os.makedirs(folder, exist_ok=True)
        for name in os.listdir(other):
            if _is_link_back(folder, name):
                os.unlink(f"{other}/{name}")
            elif os.path.lexists(f"{folder}/{name}"):
                remarks += _set_aside(folder, name)
            else:
                os.rename(f"{other}/{name}", f"{folder}/{name}")
        os.rmdir(other)
    return removed, remarks


def _aliases(folder: str, name: str) -> list[str]:
    """The hooks that are symlinks to this one, and would lead to our script if it took the place."""
    found = []
    for other in files.names(folder):
        if os.path.islink(link := f"{folder}/{other}"):
            parent, target = os.path.split(os.readlink(link))
            is_here = os.path.realpath(os.path.join(folder, parent)) == os.path.realpath(folder)
            moves_along = not parent and other in hooks.WORKTREE_EVENTS
            if target == name and is_here and not moves_along:
                found.append(other)
    return found


def _give_back(path: str, event: str) -> list[str]:
    folder = os.path.dirname(path)
    added, before = scripts.without_ours(scripts.read(path)), kept(folder, event)
    if not before:
        scripts.write(path, added) if added else os.unlink(path)
        return []
    remarks = []
    if added:
        scripts.write(aside := _unused(folder, "added-to", event), added)
        remarks.append(f"The lines that were added to {event} are in {word(aside, 500)}, and no longer run.")
    os.replace(before, path)
    return remarks


def _set_aside(folder: str, name: str) -> list[str]:
    if not (path := kept(folder, name)):
        return []
    os.rename(path, aside := _unused(folder, "displaced", name))
    return [f"Something has overwritten {word(name)}. The older one is in {word(aside, 500)}, and does not run."]


def _unused(folder: str, prefix: str, name: str) -> str:
    return f"{folder}/{prefix}-{name}-{os.urandom(3).hex()}"


def _way_back(folder: str, name: str) -> str:
    return f"../{os.path.basename(folder)}/{name}"


def _is_link_back(folder: str, name: str) -> bool:
    path = f"{kept_folder(folder)}/{name}"
    return os.path.islink(path) and os.readlink(path) == _way_back(folder, name)
