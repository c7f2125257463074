"""Picks each event's route: the way that Git reaches our hook. `init` installs the routes, and `doctor` checks them."""

import os
from typing import Literal, NamedTuple

from coherency_hooks.base.text import word
from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import managers, placement, scripts


class Route(NamedTuple):
    event: str
    kind: Literal["script", "line", "config", "manual"]
    """Our script; our line in the user's file; a config-based hook; or nothing until the user adds the line."""
    path: str
    """Our script, or the file in which the line belongs."""
    git_hook: str
    """The file that Git itself starts."""
    manager: str = ""
    reason: str = ""
    """Why our script cannot be installed."""
    line: str = ""

    @property
    def config_name(self) -> str:
        return config_name(self.event)

    def summary(self, repo: Repo) -> str:
        path = shown_path(repo, self.path)
        return {
            "script": f"{path}, which {self.manager} runs first" if self.manager else path,
            "line": "your line in lefthook's file" if self.manager == "lefthook" else f"your line in {path}",
            "config": f"a config-based hook, since {self.reason}",
            "manual": f"not installed, since {self.reason}",
        }[self.kind]

    def how_to_add_line(self, repo: Repo) -> str:
        path = shown_path(repo, self.path)
        if self.path.startswith(os.devnull):
            return "unset core.hooksPath, which turns all hooks off, and run `coherency init`"
        if self.manager == "lefthook":
            what = "this line" if self.path.endswith((".yml", ".yaml")) else "the equivalent of this YAML"
            return f"add {what} to {path}, and run `lefthook install`"
        if self.manager == "husky":  # it stops at the first command that fails
            return f"add this line at the top of {path}"
        if not scripts.is_shell(scripts.read(self.path)):
            return f"have {path} run this shell command, with its own arguments"
        if os.path.exists(self.path):
            return f"add this line to {path}, before its first command"
        return f"make {path} an executable file of #!/bin/sh and this line"


def config_name(event: str) -> str:
    return f"coherency-{event}"


def shown_path(repo: Repo, path: str) -> str:
    return word(path.removeprefix(repo.root + "/"), 500)


def plan(repo: Repo) -> list[Route]:
    """One route for each event. A script is preferred to a config-based hook, since every Git runs it."""
    folder, has_config_hooks = hooks.folder(repo), hooks.reads_configured(repo)
    routes = [_route(repo, folder, event) for event in hooks.events(repo)]
    return [route._replace(kind="config") if has_config_hooks and route.kind == "manual" else route for route in routes]


def _route(repo: Repo, folder: hooks.Folder, event: str) -> Route:
    git_hook = f"{folder.path}/{event}"
    manager = managers.manager_of(git_hook)
    # lefthook replaces any hook that it has jobs for, without being asked to.
    jobs = [] if repo.bare else managers.lefthook_jobs(repo.root, event)
    if manager == "lefthook" or (jobs and not manager and not folder.foreign):
        added = any(scripts.calls_us(job, event) for job in jobs)
        path = managers.lefthook_file(repo.root)
        line = f"{event}: {{commands: {{coherency: {{run: '{scripts.call(event)} {{0}}'}}}}}}"
        return Route(event, "line" if added else "manual", path, git_hook, "lefthook", "lefthook runs it", line)
    if manager == "husky":  # its generated hook runs the project's own script, one folder up
        path, reason = f"{os.path.dirname(folder.path)}/{event}", "husky runs it"
    else:
        # pre-commit and prek run the .legacy file first, before they stash unstaged edits.
        path = git_hook + ".legacy" if manager else git_hook
        reason = folder.foreign or placement.why_not_movable(path)
    text = scripts.read(path)
    added = not scripts.event_of(text) and any(scripts.calls_us(each, event) for each in scripts.commands(text))
    if not (added or reason):
        return Route(event, "script", path, git_hook, manager)
    return Route(event, "line" if added else "manual", path, git_hook, manager, reason, scripts.line(event))
