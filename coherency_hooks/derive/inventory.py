"""Goes through a view's own files (no fixtures, examples or vendored code) with the tables and readers."""

from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from coherency_hooks.derive.document import Document, is_outside, without_conflict
from coherency_hooks.derive.findings import Findings
from coherency_hooks.manifest import rules
from coherency_hooks.manifest.view import View

type Tool = dict[str, Any]  # an entry under a role in a table

_AT_RUN_TIME = ("frameworks", "data_stores", "api_styles")  # a package that only tests need shows none


class Inventory(Findings):
    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.tools: list[tuple[Tool, str]] = []
        """Each tool that was seen, and the file that shows it; nearest the root first."""
        self.skipped: Counter[str] = Counter()
        """By role, the files that were passed over as not the project's own."""
        submodules = tuple(path + "/" for path in view.submodules)
        for tool, path in files(view):
            if path.count("/") > tool.get("depth", 99):
                continue
            if path.startswith(submodules) or (is_auxiliary(path) and not tool.get("anywhere")):
                self.skipped[tool["role"]] += 1
                continue
            self._saw(tool, path)
            if "reader" in tool and path in view:
                self._open(tool, Document(view, path, self))
            elif tool["role"] == "manifests" and path in view:
                with self.reading(path):
                    without_conflict(view.text(path))

    def _saw(self, tool: Tool, path: str, version: str = "") -> None:
        self.tools.append((tool, path))
        self.add(tool["role"], tool["name"], path, version=version)
        for role, name in tool.get("implies", {}).items():
            self.add(role, name, path)

    def _open(self, tool: Tool, document: Document) -> None:
        module, _, function = tool["reader"].partition(".")
        with self.reading(document.path):
            getattr(import_module(f"coherency_hooks.derive.readers.{module}"), function)(document)
        for package, specifier, scope in document.packages:
            for shown in _shown_by(tool["table"], package.lower()):
                if scope in ("", "peer") or shown["role"] not in _AT_RUN_TIME or shown.get("dev"):
                    self._saw(shown, document.path, specifier if shown["role"] == "frameworks" else "")


def files(view: View) -> Iterator[tuple[Tool, str]]:
    """Every file that has a role, with the table's entry for it; nearest the root first."""
    for path in sorted(_with_role(view.present), key=lambda path: (path.count("/"), path)):
        for number in _tools_of(path):
            yield rules.builtin().entries[number], path


class _Sorted(NamedTuple):
    paths: frozenset[str]
    with_role: frozenset[str]


_last = _Sorted(frozenset(), frozenset())


def _with_role(paths: frozenset[str]) -> frozenset[str]:
    """A file that no table knows is an input of four fields, so each view starts from the one before."""
    global _last
    last = _last
    found = (last.with_role & paths).union(filter(_tools_of, _candidates(paths - last.paths)))
    if 2 * len(paths) > len(last.paths):
        _last = _Sorted(paths, found)
    return found


def _candidates(paths: frozenset[str]) -> Iterator[str]:
    """Those that have a name, a start, an end or a folder by which some pattern with a role is indexed."""
    names, starts, ends, folders = (_indexed(kind) for kind in "=^$/")
    suffixes, by_folder = tuple(ends), cache(lambda folder: not folders.isdisjoint(folder.split("/")))
    for path in paths:
        folder, _, name = path.lower().rpartition("/")
        if name in names or name[:3] in starts or name.endswith(suffixes) or by_folder(folder):
            yield path


@cache
def _indexed(kind: str) -> frozenset[str]:
    tables = rules.compile_tables()
    keys = (key for key, found in tables["index"].items() if any("role" in tables["rules"][n] for _, n, _ in found))
    # A pattern that is indexed by nothing can match any name, and every name ends in "".
    return frozenset(key[1:] for key in keys if (key[:1] or "$") == kind)


def is_auxiliary(path: str) -> bool:
    return rules.builtin().is_auxiliary(path)


@lru_cache(maxsize=1 << 16)
def _tools_of(path: str) -> tuple[int, ...]:
    return () if is_outside(path) else rules.builtin().kind(path).tools


@lru_cache(maxsize=1 << 12)
def _shown_by(table: str, package: str) -> list[Tool]:
    named = _packages(table)
    return [tool for name, tool in named if name == package or ("*" in name and fnmatchcase(package, name))]


@cache
def _packages(table: str) -> list[tuple[str, Tool]]:
    tools = [tool for tool in rules.builtin().entries if tool["table"] == table]
    return [(name.lower(), tool) for tool in tools for name in tool.get("packages", ())]
