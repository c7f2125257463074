"""Installs and removes the hooks. Only files in this repository's Git directory are ever written."""

import os
from contextlib import AbstractContextManager

from coherency_hooks.base import files
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import failures, routes, scripts, slots
from coherency_hooks.githooks.routes import Route

_LOCK_SECONDS = 30


def install(repo: Repo) -> tuple[list[Route], list[str]]:
    """Returns each event's route, and what the user should be told."""
    with _locked(repo):
        plan, configured, remarks = routes.plan(repo), hooks.configured(repo), []
        folder = hooks.folder(repo)
        scripts.write(scripts.runner_path(repo), scripts.runner())
        for route in plan:
            name = routes.config_name(route.event)
            if route.kind == "script":
                remarks += slots.occupy(route.path, route.event)
            elif route.kind == "pre-commit" and not folder.foreign:
                remarks += slots.retire(folder.path, route.event)
            if route.kind == "config":
                hooks.configure(repo, name, route.event, scripts.call(route.event))
            # Where the route is manual, a newer Git on this machine still has a use for it.
            elif route.kind != "manual" and name in configured:
                hooks.unconfigure(repo, name)
        if not folder.foreign:
            slots.link_the_rest(folder.path)
    return plan, remarks


def uninstall(repo: Repo) -> tuple[list[str], list[str]]:
    """Returns what was removed, and what the user should be told."""
    removed, remarks = [], []
    with _locked(repo):
        for name in sorted(hooks.configured(repo).keys() & map(routes.config_name, hooks.EVENTS)):
            hooks.unconfigure(repo, name)
            removed.append(f"hook.{name}")
        for folder in own_folders(repo):
            paths, said = slots.vacate(folder)
            removed += paths
            remarks += said
        if os.path.exists(runner := scripts.runner_path(repo)):
            os.unlink(runner)
            removed.append(runner)
        failures.clear(repo)
    for route in routes.plan(repo):
        if route.kind == "pre-commit":
            remarks.append(f"{route.manager} still runs coherency; take that id out of its configuration.")
        elif route.kind == "line":
            remarks.append(f"{route.path} still has a line for coherency, which you can delete.")
    return removed, list(dict.fromkeys(remarks))


def own_folders(repo: Repo) -> list[str]:
    """The folders that may hold our scripts: `core.hooksPath` may have been set since `init`."""
    found = (hooks.folder(repo), hooks.default_folder(repo))
    return list(dict.fromkeys(folder.path for folder in found if not folder.foreign))


def _locked(repo: Repo) -> AbstractContextManager[None]:
    # Two at once could each take the other's script for a hook to keep.
    return files.locked(repo.common_dir + "/coherency/hooks.lock", _LOCK_SECONDS)
