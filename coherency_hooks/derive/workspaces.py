"""The declared members of a repository's workspaces."""

import posixpath
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import cache

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import folders_above
lazy from coherency_hooks.schema import patterns


class Workspace:
    """What the files of one ecosystem in one folder declare. All paths start at the repository's root."""

    def __init__(self) -> None:
        self.named: dict[str, str] = {}
        """The members that are written without a wildcard, each with the file that names it."""
        self.is_complete = True
        """False if a declaring file has a part that is not understood, which may name more members."""
        self._globs: list[list[str]] = []
        self._exclusions: list[list[str]] = []

    def add(self, written: str, source: str) -> None:
        for choice in _alternatives(written.removeprefix("!")):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(source), choice))
            if written.startswith("!"):
                self._exclusions.append(path.split("/"))
            elif any(char in choice for char in "*?["):
                self._globs.append(path.split("/"))
            else:
                self.named.setdefault("" if path == "." else path, source)

    def includes(self, folder: str) -> bool:
        parts = folder.split("/")
        if folder in self.named:
            return parts not in self._exclusions
        return any(_matches(glob, parts) for glob in self._globs) and not self.excludes(folder)

    def excludes(self, folder: str) -> bool:
        return any(_matches(glob, folder.split("/")) for glob in self._exclusions)

    @property
    def decides(self) -> bool:
        """Whether a manifest below it that is no member is no package."""
        return self.is_complete and bool(self.named or self._globs)


class Workspaces:
    def __init__(self) -> None:
        self.by_ecosystem: defaultdict[str, dict[str, Workspace]] = defaultdict(dict)
        """By the folder of the declaring files."""
        self._named: dict[str, set[str]] = {}
        self.includes = cache(self._includes)

    def declare(self, ecosystem: str, source: str, members: list[str], *, is_complete: bool) -> None:
        workspace = self.by_ecosystem[ecosystem].setdefault(posixpath.dirname(source), Workspace())
        workspace.is_complete &= is_complete
        for member in members:
            workspace.add(member, source)
        self.includes.cache_clear()
        # Only a named member may lie outside the folder of its workspace.
        for folder in filter(workspace.includes, workspace.named):
            self._named.setdefault(folder, set()).add(ecosystem)

    def names(self, folder: str) -> bool:
        """Whether a workspace has this member by name, and not only by a wildcard."""
        return folder in self._named

    def above(self, ecosystem: str, folder: str) -> list[Workspace]:
        declared = self.by_ecosystem.get(ecosystem, {})
        return [declared[each] for each in folders_above(folder) if each in declared]

    def admits(self, ecosystem: str, folder: str) -> bool:
        """False if the workspaces above the folder leave it out, or leave out the one that has it as a member."""
        declared, inner = self.by_ecosystem.get(ecosystem, {}), folder
        is_admitted = True
        for each in folders_above(folder):
            if workspace := declared.get(each):
                if workspace.includes(inner) or workspace.includes(folder):
                    inner, is_admitted = each, True
                elif workspace.decides:
                    is_admitted = False
        # A member that is named by `../` lies beside its workspace.
        return is_admitted or (inner == folder and ecosystem in self._named.get(folder, ()))

    def _includes(self, ecosystem: str, folder: str) -> bool:
        return ecosystem in self._named.get(folder, ()) or any(
            w.includes(folder) for w in self.above(ecosystem, folder)
        )


def _alternatives(written: str) -> list[str]:
    try:
        return patterns.alternatives(written) if "{" in written else [written]
    except BadInput, RecursionError:
        return [written]


def _matches(glob: list[str], parts: list[str]) -> bool:
    """Unlike a pattern of Git's, `packages/*` does not match what is inside `packages/ui`."""
    if glob[0] != "**" and not fnmatchcase(parts[0], glob[0]):  # the usual case
        return False
    ends = {0}
    for segment in glob:
        if segment == "**":
            ends = set(range(min(ends), len(parts) + 1))
        elif not (ends := {at + 1 for at in ends if at < len(parts) and fnmatchcase(parts[at], segment)}):
            return False
    return len(parts) in ends
