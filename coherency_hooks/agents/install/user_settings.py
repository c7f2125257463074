"""The hooks in the user's own settings, which all clones share: `init --agent NAME`."""

import json
import os
from collections.abc import Collection
from contextlib import AbstractContextManager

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


def file(name: str, path: str = "") -> SettingsFile:
    """Without a path, the one that the agent would read in this environment."""
    path = path or adapter_named(name).user_settings()
    stem = f"{clones.user_folder()}/settings/{name}-{digest(os.fsencode(path))[:16]}"
    return SettingsFile(name, path, path, launcher.command(name), original=stem + ".before")


def written() -> list[SettingsFile]:
    """The files that `init` has edited. The variable that chose one may no longer be set."""
    folder, found = clones.user_folder() + "/settings", []
    for name in clones.names_in(folder):
        try:
            match name.endswith(".json") and json.loads(files.read(f"{folder}/{name}") or b""):
                case {"name": str(agent), "path": str(path), **rest} if (
                    rest.get("format", clones.FORMAT) == clones.FORMAT
                ):
                    found.append(file(agent, path))
        except ValueError:
            continue
    return [each for each in found if each.agent in ADAPTERS]


def known() -> list[SettingsFile]:
    """Those, and the files in the usual places that have our hooks, as after a copy of the user's dotfiles."""
    return list(dict.fromkeys([*written(), *(each for each in map(file, ADAPTERS) if each.commands())]))


def install(repo: Repo, names: Collection[str]) -> tuple[list[str], list[str]]:
    """Enrols the clone, also without names. Returns the settings files, and what the user should be told."""
    try:
        with _locked():
            return _install(repo, [file(name) for name in names])
    except OSError as error:
        if names:
            raise
        # Git hooks and receipts need no home folder, so a build server without one must not fail here.
        remark = f"The hooks in your agents' settings will not act in this clone: {error}."
        return [], [remark] if known() else []


def _install(repo: Repo, wanted: list[SettingsFile]) -> tuple[list[str], list[str]]:
    pythons, remarks = launcher.interpreters([clone.python for clone in clones.every()]), []
    clones.enrol(repo, pythons[0])
    for each in written():
        if each not in wanted and not each.commands():
            files.remove(_record(each))
            files.remove(each.original)
            remarks.append(f"{word(each.path, 500)} no longer has our hooks; `--agent {each.agent}` puts them back.")
    if wanted or known():
        launcher.write(pythons)
        if launcher.risk(pythons[0]):
            remarks.append(
                f"The agent hooks use {word(pythons[0], 500)}, which may not last: it lies in a worktree, a cache or "
                "a temporary folder. Install coherency-hooks with pipx or `uv tool`, and run `coherency init` again."
            )
    for each in wanted:
        record = {"format": clones.FORMAT, "name": each.agent, "path": each.path}
        files.write(_record(each), json.dumps(record).encode(), durable=True)
        each.install()
    return [each.path for each in wanted], remarks


def uninstall(repo: Repo) -> tuple[list[str], list[str]]:
    """Returns the files that it changed, and what the user should be told. Raises BadInput if ours stay in one."""
    if not clones.find(repo) and not known():
        return [], []
    with _locked():
        clones.withdraw(repo)
        edited, others = known(), clones.every()
        if remaining := [_shown(clone) for clone in others if clone.exists()]:
            remark = f"The hooks in your agents' settings no longer act here. They stay for {some(remaining)}."
            return [], [remark] if edited else []
        changed, refusals = [], []
        for each in edited:
            try:
                changed += [each.path] * each.uninstall()
                files.remove(_record(each))
            except BadInput as error:
                refusals.append(str(error))
        files.remove(launcher.path())
        for clone in others:
            clones.forget(clone)
    if refusals:
        raise BadInput("\n".join(refusals))
    remark = f"Not found: {some(list(map(_shown, others)))}. If one was moved, run `coherency init --agent NAME` in it."
    return changed, [remark] if changed and others else []


def _shown(clone: clones.Clone) -> str:
    return clone.common_dir.removesuffix("/.git")


def _record(settings: SettingsFile) -> str:
    return settings.original.removesuffix(".before") + ".json"


def _locked() -> AbstractContextManager[None]:
    os.makedirs(clones.user_folder(), 0o700, exist_ok=True)
    return files.locked(clones.user_folder() + "/lock", _LOCK_SECONDS)
