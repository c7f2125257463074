"""The one comparison: all that a holder holds, against all that the sources have now."""

import os
from collections.abc import Collection
from functools import cached_property
from typing import Literal

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes.branch import Branch
from coherency_hooks.changes.files.comparing import Files
from coherency_hooks.changes.installs import Installs
from coherency_hooks.changes.instructions import Instructions
from coherency_hooks.changes.main_branch import MainBranch
from coherency_hooks.changes.migrations import Migrations
from coherency_hooks.changes.notes import Notes
from coherency_hooks.changes.packages import Packages, touched_folders
from coherency_hooks.changes.things import Things
from coherency_hooks.changes.values import Values
from coherency_hooks.schema import Settings
from coherency_hooks.verifier import Holder, Look, Worktree
lazy from coherency_hooks.changes.change import Change
lazy from coherency_hooks.changes.relevance import Interest, relevant

type Scope = Literal["all", "held", "enforced", "files"]
"""
all: every kind of thing.
held: not the kinds that report things which were never held, such as notes.
enforced: only the fields that the setting `enforce` names.
files: only the files that were read or written.
"""

KINDS: list[type[Things]] = [Branch, Files, Instructions, Values, Packages, Installs, Migrations, Notes, MainBranch]
"""They are updated in this order, and `Installs` needs the packages that `Packages` has found."""


class Comparison:
    """One look at the sources. If nothing has changed, an agent's hook does no more than take it."""

    def __init__(self, worktree: Worktree, scope: Scope) -> None:
        self.scope, self._worktree, self._problem, self._kinds = scope, worktree, "", list[Things]()
        only = self.settings.enforce if scope == "enforced" else None
        for things in (kind(worktree, self._needed_look, only) for kind in KINDS if _is_compared(kind, scope)):
            try:
                things.found  # noqa: B018
            except Unverifiable as error:
                self._problem = str(error)
            else:
                self._kinds.append(things)

    @property
    def settings(self) -> Settings:
        return self._look.definitions.settings if self.scope != "files" and self._look else Settings()

    @property
    def problems(self) -> list[str]:
        """Why some things cannot be compared."""
        found = [self._problem, *(problem for things in self._kinds for problem in things.problems)]
        return list(dict.fromkeys(filter(None, found)))

    def of[Kind: Things](self, kind: type[Kind]) -> Kind | None:
        return next((things for things in self._kinds if isinstance(things, kind)), None)

    def has_changes(self, holder: Holder) -> bool:
        return any(things.differing(holder) for things in self._kinds)

    def update(self, holder: Holder, own: Collection[str] = ()) -> list[Change]:
        """Returns what the holder has to be told, and updates it so that it is told once.

        `own` are the files that the holder has just written.
        """
        found = []
        for things in self._kinds:
            if differing := things.differing(holder):
                found += things.update(holder, differing)
        if not found:
            return []
        packages, settings = self.of(Packages), self.settings
        folders = packages.folders if packages and any("/" in change.file for change in found) else None
        if folders is not None:
            folders = folders | _packages_not_here(self._worktree.repo.root, found)
        return relevant(found, Interest(own, touched_folders(holder), folders, [*settings.enforce, *settings.brief]))

    @cached_property
    def _look(self) -> Look | None:
        try:
            return self._worktree.look_with_notes() if self.scope == "all" else self._worktree.look()
        except Unverifiable as error:
            self._problem = str(error)
            return None

    def _needed_look(self) -> Look:
        if self._look is None:
            raise Unverifiable(self._problem)
        return self._look


def _packages_not_here(root: str, changes: list[Change]) -> set[str]:
    """The folders of packages that were just deleted, or that only another branch has."""
    sources = {change.file for change in changes if change.thing.name.startswith("profile.")}
    folders = {os.path.dirname(path) for path in sources if not os.path.lexists(f"{root}/{path}")}
    return {folder for folder in folders if "/." not in f"/{folder}" and folder != "requirements"}


def _is_compared(kind: type[Things], scope: Scope) -> bool:
    is_held = not kind.announces_new
    return {"all": True, "held": is_held, "enforced": kind.is_enforceable, "files": kind is Files}[scope]
