"""What the main branch has changed since this one left it. Git is asked only after a ref's file has moved."""

from typing import Any, NamedTuple

from coherency_hooks.agents.memory import FOLDER
from coherency_hooks.base import package
from coherency_hooks.tree import stats
from coherency_hooks.verifier.workspace import Moment, Workspace
lazy from coherency_hooks.agents import forks
lazy from coherency_hooks.git import history, mainline
lazy from coherency_hooks.git.mainline import Fork

_NAME = FOLDER + "/mainline"


class Standing(NamedTuple):
    head: str
    main: str = ""
    changes: dict[str, tuple[Any, ...]] = {}  # noqa: RUF012
    """The parts of each Change, by a digest that names it."""


def standing(workspace: Workspace, moment: Moment) -> Standing:
    origin = moment.definitions.settings.get("origin") or {"remote": "origin", "branch": ""}
    cache, identity = workspace.store.local, (package.revision(), origin)
    known = cache.get(_NAME)
    known = known if known and known["identity"] == identity else None
    if known and all(stats.signature(path) == was for path, was in known["refs"].items()):
        return Standing(*known["standing"])

    repo = workspace.repo
    # Git is asked after the signatures are taken, so that a ref which moves meanwhile is noticed next time.
    refs = mainline.candidates(repo, origin["remote"], origin["branch"])
    signatures = {path: stats.signature(path) for path in mainline.watched(repo, origin["remote"], refs)}
    head = history.commit(repo)
    fork = mainline.fork(repo, head, refs) if head else None
    found = Standing(head)
    if fork and known and known["fork"] == fork:
        found = Standing(head, *known["standing"][1:])
    elif fork:
        found = Standing(head, fork.name, _changes(workspace, fork))
    cache.save(_NAME, {"identity": identity, "refs": signatures, "fork": fork and fork[:], "standing": found[:]})
    return found


def _changes(workspace: Workspace, fork: Fork) -> dict[str, tuple[Any, ...]]:
    try:
        return forks.changes(workspace, fork)
    except Exception:
        # A partial clone may lack the commits' files. Whatever the cause, this is only a hint, and the
        # news of this worktree must still get through.
        return {}
