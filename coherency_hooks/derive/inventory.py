"""Applies the tables and readers to a view's files, except fixtures, examples and vendored code."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from posixpath import basename, dirname
from typing import NamedTuple

from coherency_hooks.base.files import leads_outside, shallowest_first
from coherency_hooks.derive.memo import Memo, Watched, feeds_all
from coherency_hooks.derive.ownership import Ownership, is_within
from coherency_hooks.derive.workspaces import Workspaces
from coherency_hooks.ecosystems import Document, Findings, Item, Rule, reader_named, without_conflict
from coherency_hooks.manifest import UNKNOWN_FEEDS, View, builtin_rules

_RUN_TIME_ROLES = ("frameworks", "data_stores", "api_styles")  # a development dependency does not count for these
_UNORDERED = (*_RUN_TIME_ROLES, "build_tools", "test_tools", "linters", "formatters", "git_hooks")
"""The order in which a file names these is no fact, so a new order is no change."""
_VERSION = re.compile(r"[<>=^~!v\[( ]*\d")

type Groups = Mapping[str, Sequence[Item | str]]
"""The lists of one field, by their keys."""
type _Use = tuple[Rule, str]
"""A tool that a file depends on, and its version if it is a framework."""


class Inventory(Findings):
    def __init__(self, package: str | None, ownership: Ownership) -> None:
        super().__init__()
        self.package = package
        """The folder of the one package that the value is for, or None for the whole repository. The root's is ""."""
        self.ownership = ownership
        self.tools: list[tuple[Rule, str]] = []
        """Each tool, and the file in which it was found; nearest the root first."""
        self.side_members: list[tuple[Rule, str]] = []
        """The skipped manifests of declared members."""

    def chosen(self, *groups: str) -> Groups:
        return {group: self.groups[group] for group in groups}

    def add_tool(self, tool: Rule, path: str, version: str = "") -> None:
        self.tools.append((tool, path))
        self.add(tool.role, tool.name, path, version=version)
        for role, name in tool.implies.items():
            self.add(role, name, path)

    def include(self, other: Findings) -> None:
        for group, items in other.groups.items():
            self.groups[group] += (item.copy() for item in items)
        self.problems += other.problems
        self.defined += other.defined

    def drop_problems(self, about: str) -> None:
        """For what another field shows. Listed here too, it would only make this value change more often."""
        self.problems = [each for each in self.problems if each.get("broken") or not re.search(about, each["message"])]

    def has_build_at_top(self) -> bool:
        return any(tool.role == "build_tools" and not self.ownership.depth(path) for tool, path in self.tools)

    def keep_inherited(self, *groups: str, unless: Callable[[Rule], object]) -> None:
        """Puts the one package's items first. Of the others, drops those from the files of some tools."""
        package = self.package or ""
        dropped = {path for tool, path in self.tools if unless(tool) and not is_within(package, path)}
        for group in groups:
            kept = [item for item in self.groups[group] if item["source"] not in dropped]
            self.groups[group] = sorted(kept, key=lambda item: not is_within(package, item["source"]))


class _Builds(NamedTuple):
    """What the manifests and the other files of all four fields say."""

    found: Findings
    workspaces: Workspaces
    uses: dict[tuple[int, str], list[_Use]]
    """For each file that counts, by the `id` of its rule and its path."""


_builds, _files = Memo[_Builds](), Memo[tuple[Findings, list[_Use]]]()


def take_inventory(view: View, package: str | None = None, field: str = "") -> Inventory:
    """With a `field`, only the readers of the rules that feed it are run."""
    files = list(files_with_role(view))
    common = [
        (tool, path) for tool, path in files if _is_build(tool) or (tool.role == "licence_files" and feeds_all(path))
    ]
    key = (package, *view.submodules, *((id(tool), path) for tool, path in common))
    builds = _builds.get(key, view, lambda watched: _read_builds(watched, view.submodules, package, common))
    found = Inventory(package, owner := Ownership(view, view.submodules, package, common, builds.workspaces))
    found.include(builds.found)
    for tool, path in files:
        if owner.depth(path) > tool.depth or _is_prose(tool, path):
            continue
        uses = builds.uses.get((id(tool), path)) if _is_build(tool) else [] if owner.counts(tool, path) else None
        if uses is None:
            if tool.role == "manifests" and owner.workspaces.includes(tool.ecosystem, dirname(path)):
                found.side_members.append((tool, path))
            continue
        if tool.reader and not _is_build(tool) and (not field or field in tool.feeds):
            findings, uses = read_apart(view, [(tool, path)])
            found.include(findings)
        found.add_tool(tool, path)
        for used, version in uses:
            found.add_tool(used, path, version)
    _drop_trial_apps(found)
    for group in found.groups.keys() - {"direct", "workspaces"}:
        if group in _UNORDERED:
            found.groups[group].sort(key=lambda item: item["name"].lower())
        found.groups[group].sort(key=lambda item: shallowest_first(item["source"]))
    return found


def read_apart(view: View, files: list[tuple[Rule, str]]) -> tuple[Findings, list[_Use]]:
    """What some files say, apart from the project's facts, and the tools that they use. Do not change the result."""

    def read(watched: Watched) -> tuple[Findings, list[_Use]]:
        found = Findings()
        uses = [use for tool, path in files for use in _read(tool, Document(watched, path, found))]
        found.shared.clear()
        return found, uses

    return _files.get(tuple((id(tool), path) for tool, path in files), view, read)


def _is_build(tool: Rule) -> bool:
    return UNKNOWN_FEEDS.issubset(tool.feeds)


def _read_builds(view: Watched, submodules: list[str], package: str | None, files: list[tuple[Rule, str]]) -> _Builds:
    """These are read together, since they inherit from one another, and declare which of the others count."""
    found, workspaces, uses = builds = _Builds(Findings(), Workspaces(), {})
    owner = Ownership(view, submodules, package, files, workspaces)
    for tool, path in files:
        if _is_build(tool) and owner.depth(path) <= tool.depth and owner.counts(tool, path):
            members, problems = len(found.groups["workspaces"]), len(found.problems)
            uses[id(tool), path] = _read(tool, Document(view, path, found))
            if declared := [item["name"] for item in found.groups["workspaces"][members:] if item["source"] == path]:
                # The problems of a manifest are mostly about its dependencies.
                is_complete = tool.role == "manifests" or all(p["source"] != path for p in found.problems[problems:])
                workspaces.declare(tool.ecosystem, path, declared, is_complete=is_complete)
    found.shared.clear()
    return builds


def _drop_trial_apps(found: Inventory) -> None:
    """A folder that repeats a manifest of the root package, and defines no package, only tries that package."""
    defining, named = {dirname(path) for _, path in found.defined}, {path for name, path in found.defined if name}
    defining.update(*found.ownership.workspaces.by_ecosystem.values())
    manifests = [(tool, path) for tool, path in found.tools if tool.role == "manifests"]
    libraries = {tool.ecosystem for tool, path in manifests if path in named and "/" not in path}
    at_root = {path for tool, path in manifests if tool.ecosystem in libraries and "/" not in path}
    folders = {dirname(path) for _, path in manifests if basename(path) in at_root}
    if apps := tuple(folder + "/" for folder in folders - defining - {"", found.package}):
        for group in (*_RUN_TIME_ROLES, "services", "deployment"):
            found.groups[group] = [item for item in found.groups[group] if not item["source"].startswith(apps)]


def _is_prose(tool: Rule, path: str) -> bool:
    """Agents look for `AGENTS.md` in capitals. Below the root, `agents.md` is a page about agents."""
    if tool.role != "instruction_files" or tool.name != "capitals":
        return False
    folder, _, name = path.rpartition("/")
    return bool(folder) and "/." not in f"/{folder}" and not name.partition(".")[0].isupper()


def _read(tool: Rule, file: Document) -> list[_Use]:
    with file.reading():
        if tool.reader and file.path in file.view:
            reader_named(tool.reader)(file)
        elif tool.role == "manifests" and file.path in file.view:
            without_conflict(file.view.text(file.path))
    return [
        (used, package.specifier if used.role == "frameworks" and _VERSION.match(package.specifier) else "")
        for package in file.packages
        for used in _tools_of_package(tool.ecosystem, package.name.lower())
        if _shows(package.scope, used)
    ]


def _shows(scope: str, tool: Rule) -> bool:
    """Whether a dependency of this scope shows that the project uses the tool."""
    if tool.role == "package_managers":  # a project that depends on one may only run it
        return scope == "settings"
    return scope in ("", "peer") or tool.role not in _RUN_TIME_ROLES or tool.dev


def files_with_role(view: View) -> Iterator[tuple[Rule, str]]:
    """Every file that has a role, with its rule; nearest the root first."""
    for path in sorted(_with_role(view.present), key=shallowest_first):
        yield from ((tool, path) for tool in _tools_of_file(path))


class _Filtered(NamedTuple):
    paths: frozenset[str]
    with_role: frozenset[str]


_last = _Filtered(frozenset(), frozenset())


def _with_role(paths: frozenset[str]) -> frozenset[str]:
    """Reuses the last result, since a file that no table matches is in the views of four fields."""
    global _last
    last = _last
    found = (last.with_role & paths).union(filter(_tools_of_file, builtin_rules().may_have_role(paths - last.paths)))
    if 2 * len(paths) > len(last.paths):
        _last = _Filtered(paths, found)
    return found


def shape(view: View, kind: str) -> list[str]:
    return sorted(fact.partition(":")[2] for fact in view.facts if fact.startswith(kind + ":"))


def is_auxiliary(path: str) -> bool:
    return builtin_rules().is_auxiliary(path)


@lru_cache(maxsize=1 << 16)
def _tools_of_file(path: str) -> tuple[Rule, ...]:
    return () if leads_outside(path) else builtin_rules().kind(path).tools


@lru_cache(maxsize=1 << 12)
def _tools_of_package(ecosystem: str, package: str) -> list[Rule]:
    named = _packages(ecosystem)
    return [tool for name, tool in named if name == package or ("*" in name and fnmatchcase(package, name))]


@cache
def _packages(ecosystem: str) -> list[tuple[str, Rule]]:
    tools = [tool for tool in builtin_rules().rules if tool.ecosystem == ecosystem]
    return [(name.lower(), tool) for tool in tools for name in tool.packages]
