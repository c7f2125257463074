"""Decides how each event reaches us. `init` builds what this says, and `doctor` checks it."""

from typing import Literal, NamedTuple

from coherency_hooks.git import hooks
from coherency_hooks.git.repo import Repo
from coherency_hooks.githooks import managers, placement, scripts


class Route(NamedTuple):
    event: str
    kind: Literal["script", "line", "config", "manual"]
    """Our script; our line in the user's file; a config-based hook; none."""
    path: str
    """Our script, or the file in which the line belongs."""
    front: str
    """The file that Git itself starts."""
    manager: str = ""
    reason: str = ""
    """Why no script of ours can be installed."""
    line: str = ""


def config_name(event: str) -> str:
    return f"coherency-{event}"


def plan(repo: Repo) -> list[Route]:
    """One route an event. A script comes before a config-based hook, since every Git runs it."""
    folder = hooks.folder(repo)
    modern = hooks.reads_configured(repo)
    routes = [_route(repo, folder, event) for event in hooks.events(repo)]
    return [route._replace(kind="config") if modern and route.kind == "manual" else route for route in routes]


def _route(repo: Repo, folder: hooks.Folder, event: str) -> Route:
    front = f"{folder.path}/{event}"
    manager = managers.generator(front)
    # lefthook takes the place of any hook that it has jobs for, and does so by itself.
    jobs = [] if repo.bare else managers.lefthook_jobs(repo.root, event)
    if manager == "lefthook" or (jobs and not manager and not folder.foreign):
        added = any(scripts.calls_us(job, event) for job in jobs)
        path, line = managers.lefthook_file(repo.root), managers.lefthook_line(event)
        return Route(event, "line" if added else "manual", path, front, "lefthook", "lefthook runs it", line)
    if manager == "husky":
        path, reason = managers.husky_file(front), "husky runs it"
    else:
        # pre-commit and prek run this file first, before they take unstaged edits off the disk.
        path, reason = front + ".legacy" if manager else front, folder.foreign
        reason = reason or placement.obstacle(path)
    text = scripts.read(path)
    added = not scripts.event_of(text) and any(scripts.calls_us(each, event) for each in scripts.commands(text))
    if not (added or reason):
        return Route(event, "script", path, front, manager)
    return Route(event, "line" if added else "manual", path, front, manager, reason, scripts.line(event))
