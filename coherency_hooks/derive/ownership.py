"""Tells the project's own files from those of its tests, examples, docs, helpers and bundled code."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from posixpath import dirname

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import folders_above
from coherency_hooks.derive.memo import Watched
from coherency_hooks.derive.workspaces import Workspaces
from coherency_hooks.ecosystems import Rule
from coherency_hooks.manifest import View, builtin_rules

# Auxiliary names that real packages have too. A declared member is the project's own in spite of them.
_HOLDS_PACKAGES = re.compile(r"tools?|scripts?|contrib|hack|extern(al)?s?|deps|testing", re.I)
_NAMES_PACKAGE = re.compile(r"templates?(-.*)?|test-.*|.*-test|mocks|sandbox|specs?|stories|cypress", re.I)
# Folders that may hold the project's source, but whose manifests serve only its helpers.
_HELPERS = re.compile(
    r"(utils?|support|misc|etc|dev|ci|build|build[-_](aux|project|support|tools)|packaging|evals?|www|site|tooling)/",
    re.I,
)
_HIDDEN = re.compile(r"(?:^|/)\.(?!(?:config|mvn|docker|deploy|k8s|kube|helm|infra|terraform)\w*/)[^/]*/", re.I)
_CLAIMING_ROLES = ("manifests", "lock_files", "package_managers", "frameworks", "runtimes", "build_tools", "deployment")
_MAX_DEPTH = 100
_COPYRIGHT = re.compile(r"^\W{0,9}copyright\b(?! (?:notice|holder|owner|law|and|licen|\[|\{))(.{0,200})", re.I | re.M)
_NOT_A_HOLDER = frozenset(
    {"all", "rights", "reserved", "the", "and", "inc", "ltd", "llc", "present", "contributors", "authors", "project"}
    | {"com", "org", "http", "https", "www", "gmail", "free", "software", "foundation", "fsf", "year", "name", "author"}
)


class Ownership:
    """Ask about files nearest the root first, and declare workspaces as they are read."""

    def __init__(
        self,
        view: View | Watched,
        submodules: list[str],
        package: str | None,
        files: Iterable[tuple[Rule, str]],
        workspaces: Workspaces,
    ) -> None:
        self.workspaces, self._view, self._package = workspaces, view, package or ""
        self._manifests: defaultdict[str, list[str]] = defaultdict(list)
        self._ecosystems: defaultdict[str, set[str]] = defaultdict(set)
        self._licences: defaultdict[str, list[str]] = defaultdict(list)
        self._sites, self._submodules = set[str](), set(submodules)
        for tool, path in files:
            if tool.role == "manifests":
                self._ecosystems[dirname(path)].add(tool.ecosystem)
                self._manifests[dirname(path)].append(path)
            elif tool.role == "licence_files":
                self._licences[dirname(path)].append(path)
            elif "documentation" in tool.implies:
                self._sites.add(f"/{path}".rpartition("/")[0].partition("/.")[0][1:])
        self._home, self._holders = cache(self._find_home), cache(self._find_holders)

    def counts(self, tool: Rule, path: str) -> bool:
        """Whether a file says something about the project."""
        folder = dirname(path)
        if self._submodules and not self._submodules.isdisjoint(folders_above(path)):
            return False
        if tool.anywhere:
            return True
        if (home := self._home(folder)) is None:
            return False
        if home == folder or tool.role not in _CLAIMING_ROLES:
            return True
        if _HIDDEN.search(rest := below(home, path)) or (tool.role != "deployment" and _HELPERS.match(rest)):
            return False
        if tool.role != "manifests":
            return True
        # What a workspace leaves out on purpose, or inside a member, is a stub, a template or a fixture.
        workspaces = self.workspaces.above(tool.ecosystem, folder)
        is_inside = home and self.workspaces.includes(tool.ecosystem, home) and all(w.decides for w in workspaces)
        is_stray = is_inside and self._same_name_in(home, path)
        return not (is_stray or any(workspace.excludes(folder) for workspace in workspaces))

    def is_own(self, folder: str) -> bool:
        return self._home(folder) is not None

    def depth(self, path: str) -> int:
        """How many folders lie between a file and the root, or the one package if the file is in it."""
        return below(self._package, path).count("/")

    def _same_name_in(self, folder: str, path: str) -> bool:
        return f"{folder}/{path.rpartition('/')[2]}" in self._view.present

    def _find_home(self, folder: str) -> str | None:
        """The nearest own member, or else the root. None if the folder is not the project's own."""
        if folder in ("", self._package):
            return folder
        if folder in self._sites or folder.count("/") > _MAX_DEPTH:
            return None
        ecosystems = self._ecosystems.get(folder, ())
        if self.workspaces.names(folder) or any(self.workspaces.includes(each, folder) for each in ecosystems):
            return None if is_plainly_auxiliary(below(self._package, folder)) else folder
        home = self._home(dirname(folder))
        if home is None or builtin_rules().is_auxiliary(below(home, folder) + "/") or self._is_bundled(folder):
            return None
        return home

    def _is_bundled(self, folder: str) -> bool:
        """Whether the folder's licence names only other people than the repository's."""
        if folder not in self._licences or not (theirs := self._holders(folder)):
            return False
        if ours := self._holders(""):
            # A part of the project may name its own author, but then its manifest names the project's too.
            return ours.isdisjoint(theirs | _words(" ".join(map(self._start, self._manifests.get(folder, ())))))
        # Some licences name nobody. Then a nested folder with a holder and no manifest is bundled.
        return "" in self._licences and folder not in self._ecosystems and "/" in folder

    def _find_holders(self, folder: str) -> set[str]:
        lines = (line for path in self._licences.get(folder, ()) for line in _COPYRIGHT.findall(self._start(path)))
        return _words(" ".join(lines)) - _NOT_A_HOLDER

    def _start(self, path: str) -> str:
        try:
            return self._view.text(path)[:3000] if path in self._view else ""
        except BadInput:
            return ""  # the file's own reader lists the problem


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.lower()))


def below(folder: str, path: str) -> str:
    """The path from the folder, or from the root if it is not inside the folder."""
    return path.removeprefix(folder + "/")


def is_within(folder: str, path: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def is_among_examples(folder: str) -> bool:
    """Whether the packages inside a folder are tests, fixtures, examples or the like, even if they are declared."""
    return any(_is_auxiliary(name) and not _HOLDS_PACKAGES.fullmatch(name) for name in folder.split("/"))


def is_plainly_auxiliary(member: str) -> bool:
    parent, _, name = member.rpartition("/")
    return is_among_examples(parent) or (is_among_examples(name) and not _NAMES_PACKAGE.fullmatch(name))


@lru_cache(maxsize=1 << 12)
def _is_auxiliary(name: str) -> bool:
    return builtin_rules().is_auxiliary(name + "/")
