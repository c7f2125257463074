"""Finds the worktrees that one call concerns: that of its working directory, those of the files that it names, and
those in which the conversation holds something already."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from coherency_hooks.agents import clones
from coherency_hooks.agents.adapters.protocol import Call
from coherency_hooks.agents.session import MOST_WORKTREES, Session
from coherency_hooks.base import files
from coherency_hooks.changes import FOLDER, Action, Read, without_links_above
from coherency_hooks.git.repo import NoRepository, Repo, at, locate
from coherency_hooks.verdict import Thing


class Visit(NamedTuple):
    repo: Repo
    action: Action
    """The part of the call's action that lies in this worktree."""
    folder: str | None = None
    """The working directory, from the root. None unless this is the conversation's home: the worktree that it is in."""
    beside: Repo | None = None
    """Another worktree of this clone that is its home, or was until this call."""
    is_arrival: bool = False
    """The conversation began elsewhere, and has not been greeted in this clone."""

    @property
    def is_move(self) -> bool:
        return self.beside is not None and self.folder is not None

    @property
    def is_work(self) -> bool:
        """False if the call only reads files in a worktree beside its own."""
        does_more = self.action.writes or self.action.switches or self.action.folders
        return self.beside is None or self.folder is not None or bool(does_more)

    def folders(self) -> list[Thing]:
        """Those below the root that the call is in, or enters."""
        entered = (folder[len(self.repo.root) + 1 :] for folder in self.action.folders)
        return [Thing(FOLDER, folder) for folder in (self.folder, *entered) if folder]


class Route(NamedTuple):
    visits: list[Visit]
    gone: list[str]
    """Worktrees that it held something in, and that have been removed."""
    dropped: list[str]
    """Worktrees that are no longer followed, as there are too many."""


def home_of(call: Call, start: str, *, user_entry: bool) -> tuple[Repo, str] | None:
    """The worktree of the working directory, and that directory."""
    for directory in call.directories:
        # A checkout may have deleted the folder that the agent is in.
        folder = files.nearest_folder(os.path.realpath(os.path.join(start, directory)))
        if (repo := next(_around(folder), None)) and (not user_entry or clones.find(repo)):
            return repo, folder
    return None


def route(call: Call, action: Action, cwd: str, found: tuple[Repo, str] | None, *, user_entry: bool) -> Route:
    """Also records which worktrees the conversation follows from now on."""
    session, home = Session(call.conversation), found[0] if found else None
    followed, left = session.followed(), session.home

    @cache
    def owner(folder: str) -> Repo | None:
        """A submodule or a nested clone in which `init` has not run is part of the followed worktree around it."""
        for depth, repo in enumerate(_around(files.nearest_folder(folder))):
            is_near = repo.common_dir == home.common_dir if home else repo.root.startswith(cwd.rstrip("/") + "/")
            is_chosen = not depth and (clones.find(repo) or (is_near and not user_entry))
            if repo == home or repo.root in followed or is_chosen:
                return repo
        return None

    def owner_of(path: str) -> Repo | None:
        is_in_git = "/.git/" in path + "/"
        return None if not path or is_in_git else owner(path if os.path.isdir(path) else os.path.dirname(path))

    action = _resolved(action)
    if not followed and call.inherits == "all":
        followed = Session(call.parent).followed()
        for root in followed:
            session.follow(root)
    named = map(owner_of, [*action.paths(), *action.folders, *(each.folder for each in action.switches)])
    repos = dict.fromkeys(filter(None, [home, *named]))
    before = at(left) if left and home and left != home.root else None
    before = before if before and home and before.common_dir == home.common_dir else None
    if home and left != home.root:
        session.home = home.root
    if before:  # it is told of that worktree again when it returns, or names a file there
        session.unfollow(before.root)
        followed = [root for root in followed if root != before.root]
    known = {root: at(root) for root in followed}
    visited = {repo.common_dir for repo in [before, *known.values()] if repo}
    for repo in repos:
        if repo.root not in known:
            session.follow(repo.root)
    others = [root for root in known if root not in {repo.root for repo in repos}]
    gone, dropped = list[str](), list[str]()
    for root in others if call.occasion not in ("gate", "compact") else ():
        if not (other := known[root]):
            gone += [root] * session.unfollow(root)
        elif len(repos) >= MOST_WORKTREES:
            dropped += [root] * session.unfollow(root)
        elif not user_entry or clones.find(other):
            repos[other] = None

    def visit(repo: Repo) -> Visit:
        part = action.only(lambda path: owner_of(path) == repo)
        is_arrival = repo.common_dir not in visited and bool(repo != home or part.folders or (visited and part.paths()))
        if found and repo == home:
            return Visit(
                repo,
                part,
                found[1][len(repo.root) + 1 :],
                None if call.occasion in ("start", "open") else before,
                is_arrival,
            )
        is_beside = home and home.common_dir == repo.common_dir
        return Visit(repo, part, None, home if is_beside else None, is_arrival and not is_beside)

    return Route(list(map(visit, repos)), gone, dropped)


def _around(folder: str) -> Iterator[Repo]:
    """The worktrees around a folder, the nearest first."""
    with suppress(NoRepository):
        while True:
            yield (repo := locate(folder))
            if (folder := os.path.dirname(repo.root)) == repo.root:
                return


def _resolved(action: Action) -> Action:
    """Without symlinks, so that a file has one name. A link that is read is held too: it may be pointed elsewhere."""
    reads = [each._replace(path=os.path.realpath(each.path)) for each in action.reads]
    reads += [Read(without_links_above(each.path)) for each in action.reads if os.path.islink(each.path)]
    writes = [
        each._replace(
            path=without_links_above(each.path), moved_to=each.moved_to and without_links_above(each.moved_to)
        )
        if each.how == "remove"
        else each._replace(path=os.path.realpath(each.path))
        for each in action.writes
    ]
    switches = [each._replace(folder=os.path.realpath(each.folder)) for each in action.switches]
    folders = list(map(os.path.realpath, action.folders))
    return action._replace(reads=reads, writes=writes, switches=switches, folders=folders)
