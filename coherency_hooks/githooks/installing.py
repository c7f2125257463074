"""Installs and removes the hooks. Only files in this repository's Git directory are ever written.

A function that takes `remarks` appends to it what the user should be told.
"""

import os
import sys
from contextlib import AbstractContextManager
lazy import shutil

from coherency_hooks.base import files
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import failures, managers, placement, routes, scripts, signing
from coherency_hooks.githooks.routes import Route

_LOCK_SECONDS = 30


def install_hooks(repo: Repo, remarks: list[str]) -> list[Route]:
    with _locked(repo):
        plan, configured = routes.plan(repo), hooks.configured(repo)
        files.remove(_uninstalled_path(repo))
        signing.remember(repo)
        scripts.write_launcher(repo, "init")
        remarks += _install(repo, plan, "init", _lfs_events(plan))
        for route in plan:
            # A manual route keeps its config-based hook, which a newer Git on this machine still runs.
            if route.kind not in ("config", "manual") and route.config_name in configured:
                hooks.unconfigure(repo, route.config_name)
    return plan


def install_missing(repo: Repo) -> bool:
    """For the pre-commit id. Installs what is missing or cannot run, and otherwise writes nothing.

    Returns whether every event had a working route already.
    """
    signing.remember_unless_known(repo)
    failures.clear_missing_interpreters(repo)
    launcher, plan = scripts.launcher_path(repo), routes.plan(repo)
    if not (_needs_writing(launcher) or _missing_routes(repo, plan)):
        return all(route.kind != "manual" for route in plan)
    with _locked(repo):
        if not is_uninstalled(repo):
            if _needs_writing(launcher):
                scripts.write_launcher(repo, "pre-commit")
            plan = routes.plan(repo)
            _install(repo, _missing_routes(repo, plan), "pre-commit", _lfs_events_for_id(repo, plan))
    return False


def restore_scripts(repo: Repo) -> list[str]:
    """For our post-index-change hook. Returns remarks for the user.

    A hook that someone has written by hand stays where it is, and `doctor` reports it.
    """
    with _locked(repo):
        folder = hooks.folder(repo)
        if folder.foreign or not (events := placement.restored_events(folder.path)):
            return []
        plan = routes.plan(repo)
        lost = [
            r
            for r in plan
            if r.kind == "script"
            and r.event in events
            and (placement.is_free(r.path, r.event) or r.path in placement.our_scripts(folder.path, r.event))
        ]
        return _install(repo, lost, _installer(repo), _lfs_events(plan))


def uninstall_hooks(repo: Repo, remarks: list[str]) -> list[str]:
    """Returns the config-based hooks and the scripts that it removed."""
    removed = []
    with _locked(repo):
        files.write(_uninstalled_path(repo), durable=True)
        signing.forget(repo)
        for name in sorted(hooks.configured(repo).keys() & map(routes.config_name, hooks.EVENTS)):
            hooks.unconfigure(repo, name)
            removed.append(f"hook.{name}")
        for folder in own_folders(repo):
            removed += placement.uninstall_scripts(folder, remarks)
        if os.path.exists(launcher := scripts.launcher_path(repo)):
            os.unlink(launcher)
            removed.append(launcher)
        failures.clear_failures(repo)
    if not repo.bare and managers.runner_config(repo.root):
        remarks.append("The pre-commit id coherency installs nothing in this clone until you run `coherency init`.")
    for path in dict.fromkeys(route.path for route in routes.plan(repo) if route.kind == "line"):
        remarks.append(f"{path} still has a line for coherency, which you can delete.")
    return removed


def is_uninstalled(repo: Repo) -> bool:
    """Whether `uninstall` has run here, and `init` has not installed the hooks since."""
    return os.path.exists(_uninstalled_path(repo))


def own_folders(repo: Repo) -> list[str]:
    """The folders that may hold our scripts: `core.hooksPath` may have been set since `init`."""
    found = (hooks.folder(repo), hooks.default_folder(repo))
    return list(dict.fromkeys(folder.path for folder in found if not folder.foreign))


def _install(repo: Repo, plan: list[Route], installer: scripts.Installer, lfs_events: list[str]) -> list[str]:
    """Returns remarks for the user."""
    folder, remarks = hooks.folder(repo), list[str]()
    for route in plan:
        if route.kind == "script":
            placement.install_script(route.path, route.event, installer, remarks, replaceable=route.event in lfs_events)
        elif route.kind == "config":
            hooks.configure(repo, route.config_name, route.event, scripts.call(route.event))
    if not folder.foreign:
        placement.link_unmoved_hooks(folder.path)
        placement.set_restorer(folder.path, lfs_events)
    return remarks


def _lfs_events(plan: list[Route]) -> list[str]:
    """The events whose scripts Git LFS may overwrite. Empty without LFS, or if we could not restore them."""
    found = [r for r in plan if r.kind == "script" and r.path == r.git_hook and r.event in scripts.LFS_EVENTS]
    if not found:
        return []
    folder = os.path.dirname(found[0].path)
    has_lfs = shutil.which("git-lfs") or "git lfs" in scripts.read(folder + "/pre-push")
    if placement.restored_events(folder) or (has_lfs and not os.path.lexists(placement.restorer_path(folder))):
        return [route.event for route in found]
    return []


def _lfs_events_for_id(repo: Repo, plan: list[Route]) -> list[str]:
    """If `init` installed the hooks without support for Git LFS, the pre-commit id does not add it."""
    has_restorer = placement.restored_events(os.path.dirname(plan[0].git_hook))
    return _lfs_events(plan) if has_restorer or _installer(repo) == "pre-commit" else []


def _missing_routes(repo: Repo, plan: list[Route]) -> list[Route]:
    """The routes that the pre-commit id has to install."""
    new_for_lfs = set(_lfs_events_for_id(repo, plan)) - {*placement.restored_events(os.path.dirname(plan[0].git_hook))}
    return [
        route
        for route in plan
        if (route.kind == "config" and route.config_name not in hooks.configured(repo))
        or (route.kind == "script" and (route.event in new_for_lfs or _needs_writing(route.path)))
    ]


def _needs_writing(path: str) -> bool:
    """A script from `init` does if its interpreter is gone. One from the id does if the id's interpreter differs."""
    python = scripts.interpreter_of(text := scripts.read(path))
    return python != sys.executable if scripts.installer_of(text) == "pre-commit" else not hooks.is_executable(python)


def _installer(repo: Repo) -> scripts.Installer:
    return scripts.installer_of(scripts.read(scripts.launcher_path(repo)))


def _uninstalled_path(repo: Repo) -> str:
    return repo.common_dir + "/coherency/uninstalled"


def _locked(repo: Repo) -> AbstractContextManager[None]:
    # Two installs at once could each mistake the other's script for the user's hook.
    return files.locked(repo.common_dir + "/coherency/hooks.lock", _LOCK_SECONDS)
