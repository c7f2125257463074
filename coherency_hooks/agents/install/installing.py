"""Installs and removes the agent hooks: in the user's settings, which all clones share, or in a project's.

A function that takes `remarks` appends to it what the user should be told.
"""

import json
import os
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress

from coherency_hooks.agents import clones
from coherency_hooks.agents.adapters import ADAPTERS, adapter_named
from coherency_hooks.agents.install import launcher
from coherency_hooks.agents.install.settings_file import SettingsFile
from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import some, word
from coherency_hooks.git.repo import Repo

_LOCK_SECONDS = 120


def project_file(repo: Repo, name: str) -> SettingsFile:
    """Never change its command: Codex ties a user's trust to it, and `uninstall` finds our hooks by it."""
    adapter, call = adapter_named(name), f"coherency agent-hook {name}"
    relative = adapter.project_settings or adapter.settings
    # From /, a relative entry of PATH cannot find a program in the repository; the payload names the directory.
    # If the tool is missing or fails, cat reads the payload, so that the agent sees no broken pipe.
    commands = f"cd / && {call} 2>/dev/null || cat >/dev/null 2>&1 || true"
    return SettingsFile(
        name,
        f"{repo.root}/{relative}",
        relative,
        # Cursor appends a here-document, which would otherwise reach only the last command.
        command=f"({commands})" if name == "cursor" else commands,
        backup=f"{repo.git_dir}/coherency/settings-before-{name}",
        former_command=commands,
        users_call=call,
        root=repo.root,
    )


def user_files() -> list[SettingsFile]:
    """The files that `init` has edited, and those in the usual places that have our hooks, as copied dotfiles may."""
    return list(dict.fromkeys([*_edited_files(), *(each for each in map(_user_file, ADAPTERS) if each.commands())]))


def check_settings(repo: Repo, names: Collection[str], *, project: bool) -> None:
    """Raises BadInput, with what to add by hand, if an agent's settings cannot be edited."""
    for name in names:
        (project_file(repo, name) if project else _user_file(name)).before_and_after()


def install_agents(repo: Repo, names: Collection[str], remarks: list[str], *, project: bool) -> list[str]:
    """Enrols the clone, even without names. Returns the settings files."""
    if repo.bare and not repo.linked_names():
        return []
    of_user = [] if project else [_user_file(name) for name in names]
    try:
        with _locked():
            remarks += _install_for_user(repo, of_user)
    except OSError as error:
        if of_user:
            raise
        # Git hooks and receipts need no home folder, so a build server without one must not fail here.
        if user_files():
            remarks.append(f"The hooks in your agents' settings will not act in this clone: {error}.")
    of_project = [project_file(repo, name) for name in names] if project else []
    for each in of_project:
        each.install()
    return [each.shown for each in of_user + of_project]


def uninstall_agents(repo: Repo, remarks: list[str]) -> list[str]:
    """Returns the files that it changed or removed. Raises BadInput if our hooks stay in one."""
    of_project = [] if repo.bare else [project_file(repo, name) for name in ADAPTERS]
    try:
        changed = [each.shown for each in of_project if each.uninstall()]
    finally:  # the user's hooks must stop acting here even if a project file cannot be edited
        of_user = _uninstall_for_user(repo, remarks)
    return changed + of_user


def _install_for_user(repo: Repo, wanted: list[SettingsFile]) -> list[str]:
    """Returns remarks for the user."""
    pythons, remarks = launcher.interpreters([clone.python for clone in clones.enrolled()]), []
    clones.enrol(repo, pythons[0])
    for each in _edited_files():
        if each not in wanted and not each.commands():
            files.remove(_record_path(each))
            files.remove(each.backup)
            remarks.append(f"{word(each.path, 500)} no longer has our hooks; `--agent {each.agent}` puts them back.")
    if wanted or user_files():
        launcher.write(pythons)
        if launcher.risk(pythons[0]):
            remarks.append(
                f"The agent hooks use {word(pythons[0], 500)}, which may not last: it is in a worktree, a cache or "
                "a temporary folder. Install coherency-hooks with pipx or `uv tool`, and run `coherency init` again."
            )
    for each in wanted:
        record = {"format": clones.FORMAT, "name": each.agent, "path": each.path}
        files.write(_record_path(each), json.dumps(record).encode(), durable=True)
        each.install()
    return remarks


def _uninstall_for_user(repo: Repo, remarks: list[str]) -> list[str]:
    if not clones.find(repo) and not user_files():
        return []
    with _locked():
        clones.unenrol(repo)
        edited, others = user_files(), clones.enrolled()
        if remaining := [clone.shown for clone in others if clone.exists()]:
            if edited:
                stay_for = some(remaining)
                remarks.append(f"The hooks in your agents' settings no longer act here. They stay for {stay_for}.")
            return []
        changed, refusals = [], []
        for each in edited:
            try:
                if each.uninstall():
                    changed.append(each.path)
                files.remove(_record_path(each))
            except BadInput as error:
                refusals.append(str(error))
        files.remove(launcher.path())
        for clone in others:
            clone.delete_record()
    if refusals:
        raise BadInput("\n".join(refusals))
    if changed and others:
        missing = some([clone.shown for clone in others])
        remarks.append(f"Not found: {missing}. If one was moved, run `coherency init --agent NAME` in it.")
    return changed


def _user_file(name: str, path: str = "") -> SettingsFile:
    """Without a path, the file that the agent would read in this environment."""
    path = path or adapter_named(name).user_settings()
    backup = f"{clones.user_folder()}/settings/{name}-{digest(os.fsencode(path))[:16]}.before"
    return SettingsFile(name, path, path, launcher.command(name), backup)


def _edited_files() -> list[SettingsFile]:
    """`init` records each file that it edits, since the variable that chose the file may be unset later."""
    folder, found = clones.user_folder() + "/settings", []
    for name in clones.names_in(folder):
        with suppress(ValueError):
            match name.endswith(".json") and json.loads(files.read(f"{folder}/{name}") or b""):
                case {"name": str(agent), "path": str(path), **rest}:
                    if rest.get("format", clones.FORMAT) == clones.FORMAT:
                        found.append(_user_file(agent, path))
    return [each for each in found if each.agent in ADAPTERS]


def _record_path(settings: SettingsFile) -> str:
    return settings.backup.removesuffix(".before") + ".json"


def _locked() -> AbstractContextManager[None]:
    os.makedirs(clones.user_folder(), 0o700, exist_ok=True)
    return files.locked(clones.user_folder() + "/lock", _LOCK_SECONDS)
