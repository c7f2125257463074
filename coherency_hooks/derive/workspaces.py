"""The declared members of a repository's workspaces."""

import posixpath
from collections import defaultdict
from fnmatch import fnmatchcase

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
        self._named: set[tuple[str, str]] = set()

    def declare(self, ecosystem: str, source: str, members: list[str], *, is_complete: bool) -> None:
        workspace = self.by_ecosystem[ecosystem].setdefault(posixpath.dirname(source), Workspace())
        workspace.is_complete &= is_complete
        for member in members:
            workspace.add(member, source)
        # Only a named member may lie outside the folder of its workspace.
        self._named.update((ecosystem, folder) for folder in workspace.named if workspace.includes(folder))

    def above(self, ecosystem: str, folder: str) -> list[Workspace]:
        declared = self.by_ecosystem[ecosystem]
        return [declared[each] for each in folders_above(folder) if each in declared]

    def includes(self, ecosystem: str, folder: str) -> bool:
        return (ecosystem, folder) in self._named or any(w.includes(folder) for w in self.above(ecosystem, folder))


def _alternatives(written: str) -> list[str]:
    try:
        return patterns.alternatives(written) if "{" in written else [written]
    except BadInput, RecursionError:
        return [written]


def _matches(glob: list[str], parts: list[str]) -> bool:
    """Unlike a pattern of Git's, `packages/*` does not match what is inside `packages/ui`."""
    ends = {0}
    for segment in glob:
        if segment == "**":
            ends = set(range(min(ends), len(parts) + 1))
        elif not (ends := {at + 1 for at in ends if at < len(parts) and fnmatchcase(parts[at], segment)}):
            return False
    return len(parts) in ends
