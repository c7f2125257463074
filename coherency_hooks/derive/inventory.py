"""Applies the tables and readers to a view's files, except fixtures, examples and vendored code."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from posixpath import dirname
from typing import NamedTuple

from coherency_hooks.base.files import leads_outside, shallowest_first
from coherency_hooks.derive.ownership import Ownership, is_within
from coherency_hooks.ecosystems import Document, Findings, Item, Rule, reader_named, without_conflict
from coherency_hooks.manifest import View, builtin_rules

_RUN_TIME_ROLES = ("frameworks", "data_stores", "api_styles")  # a development dependency does not count for these
_VERSION = re.compile(r"[<>=^~!v\[( ]*\d")

type Groups = Mapping[str, Sequence[Item | str]]
"""The lists of one field, by their keys."""


class Inventory(Findings):
    def __init__(self, package: str | None, ownership: Ownership) -> None:
        super().__init__()
        self.package = package
        """The folder of the one package that the value is for, or None for the whole repository. The root's is ""."""
        self.ownership = ownership
        self.tools: list[tuple[Rule, str]] = []
        """Each tool, and the file in which it was found; nearest the root first."""
        self.skipped: Counter[str] = Counter()
        """By role, how many files were skipped because they are not the project's own."""
        self.side_members: list[tuple[Rule, str]] = []
        """The skipped manifests of declared members."""

    def chosen(self, *groups: str) -> Groups:
        return {group: self.groups[group] for group in groups}

    def add_tool(self, tool: Rule, path: str, version: str = "") -> None:
        self.tools.append((tool, path))
        self.add(tool.role, tool.name, path, version=version)
        for role, name in tool.implies.items():
            self.add(role, name, path)

    def has_build_at_top(self) -> bool:
        return any(tool.role == "build_tools" and not self.ownership.depth(path) for tool, path in self.tools)

    def keep_inherited(self, *groups: str, unless: Callable[[Rule], object]) -> None:
        """Puts the one package's items first. Of the others, drops those from the files of some tools."""
        package = self.package or ""
        dropped = {path for tool, path in self.tools if unless(tool) and not is_within(package, path)}
        for group in groups:
            kept = [item for item in self.groups[group] if item["source"] not in dropped]
            self.groups[group] = sorted(kept, key=lambda item: not is_within(package, item["source"]))


def take_inventory(view: View, package: str | None = None, field: str = "") -> Inventory:
    """With a `field`, only the readers of the rules that feed it are run."""
    files = list(files_with_role(view))
    found = Inventory(package, owner := Ownership(view, package, files))
    for tool, path in files:
        if owner.depth(path) > tool.depth or _is_prose(tool, path):
            continue
        if not owner.counts(tool, path):
            found.skipped[tool.role] += 1
            if tool.role == "manifests" and owner.workspaces.includes(tool.ecosystem, dirname(path)):
                found.side_members.append((tool, path))
            continue
        found.add_tool(tool, path)
        if tool.reader and path in view and (not field or field in tool.feeds):
            _read(found, tool, Document(view, path, found))
        elif tool.role == "manifests" and path in view:
            with found.reading(path):
                without_conflict(view.text(path))
    return found


def read_alone(view: View, tool: Rule, path: str) -> Findings:
    """What a file says, apart from the project's facts."""
    findings = Findings()
    if path in view:
        with findings.reading(path):
            reader_named(tool.reader)(Document(view, path, findings))
    return findings


def _is_prose(tool: Rule, path: str) -> bool:
    """Agents look for `AGENTS.md` in capitals. Below the root, `agents.md` is a page about agents."""
    if tool.role != "instruction_files" or tool.name != "capitals":
        return False
    folder, _, name = path.rpartition("/")
    return bool(folder) and "/." not in f"/{folder}" and not name.partition(".")[0].isupper()


def _read(found: Inventory, tool: Rule, file: Document) -> None:
    members, problems = len(found.groups["workspaces"]), len(found.problems)
    with file.reading():
        reader_named(tool.reader)(file)
    if declared := [item["name"] for item in found.groups["workspaces"][members:] if item["source"] == file.path]:
        # The problems of a manifest are mostly about its dependencies.
        is_complete = tool.role == "manifests" or len(found.problems) == problems
        found.ownership.workspaces.declare(tool.ecosystem, file.path, declared, is_complete=is_complete)
    for package in file.packages:
        for shown in _tools_of_package(tool.ecosystem, package.name.lower()):
            if package.scope in ("", "peer") or shown.role not in _RUN_TIME_ROLES or shown.dev:
                is_version = shown.role == "frameworks" and _VERSION.match(package.specifier)
                found.add_tool(shown, file.path, package.specifier if is_version else "")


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
