"""Applies the tables and readers to a view's files, except fixtures, examples and vendored code."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from coherency_hooks.base.files import leads_outside, shallowest_first
from coherency_hooks.ecosystems import Document, Findings, Item, Rule, reader_named, without_conflict
from coherency_hooks.manifest import View, builtin_rules

_RUN_TIME_ROLES = ("frameworks", "data_stores", "api_styles")  # a development dependency does not count for these

type Groups = Mapping[str, Sequence[Item | str]]
"""The lists of one field, by their keys."""


class Inventory(Findings):
    def __init__(self, package: str | None) -> None:
        super().__init__()
        self.package = package
        """The folder of the one package that the value is for, or None for the whole repository. The root's is ""."""
        self.tools: list[tuple[Rule, str]] = []
        """Each tool, and the file in which it was found; nearest the root first."""
        self.skipped: Counter[str] = Counter()
        """By role, how many files were skipped because they are not the project's own."""

    def chosen(self, *groups: str) -> Groups:
        return {group: self.groups[group] for group in groups}

    def add_tool(self, tool: Rule, path: str, version: str = "") -> None:
        self.tools.append((tool, path))
        self.add(tool.role, tool.name, path, version=version)
        for role, name in tool.implies.items():
            self.add(role, name, path)


def take_inventory(view: View, package: str | None = None) -> Inventory:
    found, submodules = Inventory(package), tuple(path + "/" for path in view.submodules)
    for tool, path in files_with_role(view):
        if path.count("/") > tool.depth:
            continue
        if path.startswith(submodules) or (is_auxiliary(path) and not tool.anywhere):
            found.skipped[tool.role] += 1
            continue
        found.add_tool(tool, path)
        if tool.reader and path in view:
            _read(found, tool, Document(view, path, found))
        elif tool.role == "manifests" and path in view:
            with found.reading(path):
                without_conflict(view.text(path))
    return found


def _read(found: Inventory, tool: Rule, file: Document) -> None:
    with file.reading():
        reader_named(tool.reader)(file)
    for package in file.packages:
        for shown in _tools_of_package(tool.ecosystem, package.name.lower()):
            if package.scope in ("", "peer") or shown.role not in _RUN_TIME_ROLES or shown.dev:
                found.add_tool(shown, file.path, package.specifier if shown.role == "frameworks" else "")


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
