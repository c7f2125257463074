"""Goes through a view's own files (no fixtures, examples or vendored code) with the tables and readers."""

from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from coherency_hooks.derive.document import Document, is_outside
from coherency_hooks.derive.findings import Findings
from coherency_hooks.manifest import rules
from coherency_hooks.manifest.view import View

Tool = dict[str, Any]  # an entry under a role in a table

_MOST_READ = 150  # for each reader, nearest the root first
_AT_RUN_TIME = ("frameworks", "data_stores", "api_styles")  # a package that only tests need shows none


class Inventory(Findings):
    def __init__(self, view: View) -> None:
        super().__init__()
        self.tools: list[tuple[Tool, str]] = []
        """Each tool that was seen, and the file that shows it; nearest the root first."""
        self.skipped: Counter[str] = Counter()
        """By role, the files that were passed over as not the project's own."""
        self._read: Counter[str] = Counter()
        submodules = tuple(path + "/" for path in view.paths if view.digest(path).startswith("submodule:"))
        for tool, path in files(view):
            if path.count("/") > tool.get("depth", 99):
                continue
            if path.startswith(submodules) or (is_auxiliary(path) and not tool.get("anywhere")):
                self.skipped[tool["role"]] += 1
                continue
            self._saw(tool, path)
            if "reader" in tool and path in view:
                self._open(tool, Document(view, path, self))

    def _saw(self, tool: Tool, path: str, version: str = "") -> None:
        self.tools.append((tool, path))
        self.add(tool["role"], tool["name"], path, version=version)
        for role, name in tool.get("implies", {}).items():
            self.add(role, name, path)

    def _open(self, tool: Tool, document: Document) -> None:
        self._read[tool["reader"]] += 1
        if self._read[tool["reader"]] > _MOST_READ:
            self.omitted["unread_files"] += 1
            return
        module, _, function = tool["reader"].partition(".")
        with self.reading(document.path):
            getattr(import_module(f"coherency_hooks.derive.readers.{module}"), function)(document)
        for package, specifier, scope in document.packages:
            for shown in _shown_by(tool["table"], package.lower()):
                if scope in ("", "peer") or shown["role"] not in _AT_RUN_TIME or shown.get("dev"):
                    self._saw(shown, document.path, specifier if shown["role"] == "frameworks" else "")


def files(view: View) -> Iterator[tuple[Tool, str]]:
    """Every file that has a role, with the table's entry for it; nearest the root first."""
    paths = {path for path in (*view.paths, *view.listed) if _tools_of(path)}
    for path in sorted(paths, key=lambda path: (path.count("/"), path)):
        for number in _tools_of(path):
            yield rules.builtin().entries[number], path


def is_auxiliary(path: str) -> bool:
    return rules.builtin().is_auxiliary(path)


@lru_cache(maxsize=1 << 16)  # most inputs are in four fields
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
