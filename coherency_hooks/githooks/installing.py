"""Installs and removes the hooks. Only files in this repository's Git directory are ever written."""

import os
import sys
from contextlib import AbstractContextManager
lazy import shutil

from coherency_hooks.base import files
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import failures, lfs, managers, placement, routes, scripts, signing
from coherency_hooks.githooks.routes import Route

_LOCK_SECONDS = 30


def install(repo: Repo) -> tuple[list[Route], list[str]]:
    """For `init`. Returns each event's route, and what the user should be told."""
    with _locked(repo):
        plan, configured = routes.plan(repo), hooks.configured(repo)
        files.remove(_uninstalled_path(repo))
        signing.remember(repo)
        scripts.write(scripts.runner_path(repo), scripts.runner("init"))
        remarks = _build(repo, plan, "init", _shared_with_lfs(repo, plan))
        for route in plan:
            # Where the route is manual, a newer Git on this machine still has a use for it.
            if route.kind not in ("config", "manual") and (name := routes.config_name(route.event)) in configured:
                hooks.unconfigure(repo, name)
    return plan, remarks


def complete(repo: Repo) -> bool:
    """For the pre-commit id. Installs what is missing or cannot run, and otherwise writes nothing.

    Returns whether every event had a working route already.
    """
    signing.remember_unless_known(repo)
    failures.forget_lost_interpreters(repo)
    runner, plan = scripts.runner_path(repo), routes.plan(repo)
    if not (_needs_writing(runner) or _unfinished(repo, plan)[0]):
        return all(route.kind != "manual" for route in plan)
    with _locked(repo):
        if not is_uninstalled(repo):
            if _needs_writing(runner):
                scripts.write(runner, scripts.runner("pre-commit"))
            missing, shared = _unfinished(repo, routes.plan(repo))
            _build(repo, missing, "pre-commit", shared)
    return False


def restore(repo: Repo) -> list[str]:
    """For our post-index-change hook. Returns what the user should be told.

    A hook that someone has written by hand stays where it is, and `doctor` reports it.
    """
    with _locked(repo):
        folder = hooks.folder(repo)
        if folder.foreign or not (watched := placement.restored(folder.path)):
            return []
        plan = routes.plan(repo)
        lost = [
            route
            for route in plan
            if route.kind == "script"
            and route.event in watched
            and (placement.is_vacant(route.path, route.event) or route.path in placement.ours(folder.path, route.event))
        ]
        installer = scripts.installer_of(scripts.read(scripts.runner_path(repo)))
        return _build(repo, lost, installer, _shared_with_lfs(repo, plan))


def is_uninstalled(repo: Repo) -> bool:
    """Whether `uninstall` has run here, and `init` has not installed the hooks since."""
    return os.path.exists(_uninstalled_path(repo))


def _build(repo: Repo, plan: list[Route], installer: scripts.Installer, shared: list[str]) -> list[str]:
    """`shared` are the events whose scripts Git LFS may overwrite."""
    folder, remarks = hooks.folder(repo), []
    for route in plan:
        if route.kind == "script":
            remarks += placement.occupy(route.path, route.event, installer, replaceable=route.event in shared)
        elif route.kind == "config":
            hooks.configure(repo, routes.config_name(route.event), route.event, scripts.call(route.event))
    if not folder.foreign:
        placement.link_the_rest(folder.path)
        placement.set_restorer(folder.path, shared)
    return remarks


def _shared_with_lfs(repo: Repo, plan: list[Route]) -> list[str]:
    """The events whose file Git LFS may want too. None where there is no sign of it, or no way to restore them."""
    found = [r for r in plan if r.kind == "script" and r.path == r.front and r.event in lfs.EVENTS]
    if not found:
        return []
    folder = os.path.dirname(found[0].path)
    has_lfs = shutil.which("git-lfs") or "git lfs" in scripts.read(folder + "/pre-push")
    if placement.restored(folder) or (has_lfs and not os.path.lexists(placement.restorer_path(folder))):
        return [route.event for route in found]
    return []


def _unfinished(repo: Repo, plan: list[Route]) -> tuple[list[Route], list[str]]:
    """The routes that the pre-commit id has to build, and the events that are shared with Git LFS."""
    shared = restored = placement.restored(os.path.dirname(plan[0].front))
    if restored or scripts.installer_of(scripts.read(scripts.runner_path(repo))) == "pre-commit":
        shared = _shared_with_lfs(repo, plan)

    def is_missing(route: Route) -> bool:
        if route.kind == "config":
            return routes.config_name(route.event) not in hooks.configured(repo)
        newly_shared = route.event in shared and route.event not in restored
        return route.kind == "script" and (newly_shared or _needs_writing(route.path))

    return list(filter(is_missing, plan)), shared


def _needs_writing(path: str) -> bool:
    """A script of `init` stays while its interpreter does. One of the id follows the id's environment."""
    python = scripts.interpreter_of(text := scripts.read(path))
    return python != sys.executable if scripts.installer_of(text) == "pre-commit" else not hooks.fires(python)


def uninstall(repo: Repo) -> tuple[list[str], list[str]]:
    """Returns what was removed, and what the user should be told."""
    removed, remarks = [], []
    with _locked(repo):
        files.write(_uninstalled_path(repo), durable=True)
        signing.forget(repo)
        for name in sorted(hooks.configured(repo).keys() & map(routes.config_name, hooks.EVENTS)):
            hooks.unconfigure(repo, name)
            removed.append(f"hook.{name}")
        for folder in own_folders(repo):
            paths, said = placement.vacate(folder)
            removed += paths
            remarks += said
        if os.path.exists(runner := scripts.runner_path(repo)):
            os.unlink(runner)
            removed.append(runner)
        failures.clear(repo)
    if not repo.bare and managers.stanza(repo.root):
        remarks.append("The pre-commit id coherency installs nothing in this clone until you run `coherency init`.")
    for route in routes.plan(repo):
        if route.kind == "line":
            remarks.append(f"{route.path} still has a line for coherency, which you can delete.")
    return removed, list(dict.fromkeys(remarks))


def own_folders(repo: Repo) -> list[str]:
    """The folders that may hold our scripts: `core.hooksPath` may have been set since `init`."""
    found = (hooks.folder(repo), hooks.default_folder(repo))
    return list(dict.fromkeys(folder.path for folder in found if not folder.foreign))


def _uninstalled_path(repo: Repo) -> str:
    return repo.common_dir + "/coherency/uninstalled"


def _locked(repo: Repo) -> AbstractContextManager[None]:
    # Two at once could each take the other's script for a hook to keep.
    return files.locked(repo.common_dir + "/coherency/hooks.lock", _LOCK_SECONDS)
