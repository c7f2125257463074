"""Puts our script in a hook's place, and later puts back the hook that was there.

That earlier hook is only ever renamed, into the backup folder that `hooks/chain.sh` describes.
A function that takes `remarks` appends to it what the user should be told.
"""

import os
import re

from coherency_hooks.base import files
from coherency_hooks.base.text import word
from coherency_hooks.git import hooks
from coherency_hooks.githooks import scripts

_BACKUP = ".before-coherency"
"""The backup folder's name is that of the hooks folder, followed by this."""


def our_scripts(folder: str, event: str) -> list[str]:
    """Our scripts for an event, including those that another tool has renamed."""
    paths = [f"{folder}/{name}" for name in files.names(folder) if name.startswith(event)]
    return [p for p in paths if not os.path.islink(p) and scripts.event_of(scripts.read(p)) == event]


def is_free(path: str, event: str) -> bool:
    """Whether our script can go here without moving anyone's hook."""
    return not os.path.lexists(path) or _is_lfs_hook(path, event)


def restorer_path(folder: str) -> str:
    return f"{folder}/{hooks.INDEX_CHANGE}"


def restored_events(folder: str) -> list[str]:
    """The events whose scripts our post-index-change hook, the restorer, puts back."""
    return scripts.restored_by(scripts.read(path)) if hooks.is_executable(path := restorer_path(folder)) else []


def set_restorer(folder: str, events: list[str]) -> None:
    """Removes it if there are no events. Otherwise always writes it, since it looks for hooks newer than itself."""
    text = scripts.read(path := restorer_path(folder))
    if events:
        files.write(path, os.fsencode(scripts.restorer(events, text)), durable=True, mode=0o777)
    elif scripts.restored_by(text):
        _remove_our_part(path)


def why_not_movable(path: str) -> str:
    """Why the hook here would not work as before if our script took its place; or ""."""
    folder, name = os.path.split(path)
    if scripts.event_of(text := scripts.read(path)):
        return ""
    for other in files.names(folder):
        if os.path.islink(link := f"{folder}/{other}"):
            parent, target = os.path.split(os.readlink(link))
            is_here = os.path.realpath(os.path.join(folder, parent)) == os.path.realpath(folder)
            is_moved_too = not parent and other in hooks.WORKTREE_EVENTS
            if target == name and is_here and not is_moved_too:
                return f"{word(other)} is a symlink to it"
    # A moved hook reaches the files beside it through symlinks, which find does not follow.
    uses_find = any(re.search(r"(?<![\w.-])find\s+[\"'$]", each) for each in scripts.commands(text))
    if uses_find and any(os.path.isdir(f"{folder}/{other}") for other in files.names(folder)):
        return "the hook that is there searches its folder with find"
    return ""


def install_script(path: str, event: str, installer: scripts.Installer, remarks: list[str], replaceable: bool) -> None:
    """`replaceable` says that the restorer puts the script back if it is overwritten."""
    folder = os.path.dirname(path)
    is_ours, earlier = path in our_scripts(folder, event), _earlier_hook(folder, event)
    if is_ours and earlier and _is_lfs_hook(earlier, event) and not scripts.without_ours(scripts.read(path)):
        os.replace(earlier, path)  # our first release moved LFS's hook, but LFS looks for it here
    elif is_ours:
        scripts.write(path, scripts.hook(event, installer, scripts.read(path), replaceable=replaceable and not earlier))
        return
    if _is_lfs_hook(path, event):
        _set_aside(folder, event, remarks)
        _remove_scripts(folder, event, remarks)
        scripts.write(path, scripts.hook(event, installer, scripts.read(path)))
        return
    # A tool that renamed our script may still call it, and the two would then call each other for ever.
    _remove_scripts(folder, event, remarks)
    backup = f"{folder}{_BACKUP}/{event}"
    if _is_our_link(folder, event):
        os.unlink(backup)
    if taken := os.path.lexists(path):
        _set_aside(folder, event, remarks)
        os.makedirs(folder + _BACKUP, exist_ok=True)
        os.rename(path, backup)
    try:
        replaceable = replaceable and not _earlier_hook(folder, event)
        scripts.write(path, scripts.hook(event, installer, replaceable=replaceable))
    except BaseException:
        if taken:
            os.rename(backup, path)
        raise


def link_unmoved_hooks(folder: str) -> None:
    """A moved hook may call a hook that we left in place. `hooks/chain.sh` links all other files itself."""
    for event in hooks.EVENTS if os.path.isdir(folder + _BACKUP) else ():
        link = f"{folder}{_BACKUP}/{event}"
        if os.path.lexists(f"{folder}/{event}") and not our_scripts(folder, event) and not os.path.lexists(link):
            os.symlink(_link_target(folder, event), link)


def uninstall_scripts(folder: str, remarks: list[str]) -> list[str]:
    """Returns the scripts that it removed."""
    removed = [restorer_path(folder)] if restored_events(folder) else []
    set_restorer(folder, [])
    for event in hooks.EVENTS:
        removed += _remove_scripts(folder, event, remarks)
    # It may still hold our links, hooks whose script was deleted, and files that a moved hook wrote beside itself.
    if os.path.isdir(backup := folder + _BACKUP):
        os.makedirs(folder, exist_ok=True)
        for name in os.listdir(backup):
            if _is_our_link(folder, name):
                os.unlink(f"{backup}/{name}")
            elif os.path.lexists(f"{folder}/{name}"):
                _set_aside(folder, name, remarks)
            else:
                os.rename(f"{backup}/{name}", f"{folder}/{name}")
        os.rmdir(backup)
    return removed


def _remove_scripts(folder: str, event: str, remarks: list[str]) -> list[str]:
    """Removes our scripts for an event, and puts back the earlier hook. Returns their paths."""
    for path in (paths := our_scripts(folder, event)):
        if not (earlier := _earlier_hook(folder, event)):
            _remove_our_part(path)
            continue
        if added := scripts.without_ours(scripts.read(path)):
            scripts.write(aside := _unused_path(folder, "added-to", event), added)
            remarks.append(f"The lines that were added to {event} are in {word(aside, 500)}, and no longer run.")
        os.replace(earlier, path)
    return paths


def _remove_our_part(path: str) -> None:
    scripts.write(path, added) if (added := scripts.without_ours(scripts.read(path))) else os.unlink(path)


def _set_aside(folder: str, name: str, remarks: list[str]) -> None:
    if path := _earlier_hook(folder, name):
        os.rename(path, aside := _unused_path(folder, "displaced", name))
        where = word(aside, 500)
        remarks.append(f"Something has overwritten {word(name)}. The older one is in {where}, and does not run.")


def _earlier_hook(folder: str, name: str) -> str | None:
    path = f"{folder}{_BACKUP}/{name}"
    return path if os.path.lexists(path) and not _is_our_link(folder, name) else None


def _is_lfs_hook(path: str, event: str) -> bool:
    """Whether this is Git LFS's own hook, executable and without our part."""
    return not os.path.islink(path) and hooks.is_executable(path) and scripts.is_lfs_script(scripts.read(path), event)


def _unused_path(folder: str, prefix: str, name: str) -> str:
    return f"{folder}/{prefix}-{name}-{os.urandom(3).hex()}"


def _link_target(folder: str, name: str) -> str:
    return f"../{os.path.basename(folder)}/{name}"


def _is_our_link(folder: str, name: str) -> bool:
    """Whether the backup folder has this name only as a link to the hooks folder."""
    path = f"{folder}{_BACKUP}/{name}"
    return os.path.islink(path) and os.readlink(path) == _link_target(folder, name)
