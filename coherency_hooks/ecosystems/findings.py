"""What readers report: items by group, and problems."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NotRequired, TypedDict, Unpack, cast

from coherency_hooks.base.errors import BadInput, UndeclaredInput
from coherency_hooks.base.text import word


class Details(TypedDict, total=False):
    """What an item can have besides its name. `schemas/` says which details each group takes."""

    version: str
    specifier: str
    scope: str
    run: str
    invoke: str
    implied: bool
    folder: str
    detail: str
    definition: str
    description: str
    digest: str
    transport: str
    url: str
    env: list[str]
    headers: list[str]
    disabled: bool
    unshown: object
    """Never part of the value, but a change to it counts."""


class Item(Details, total=False):
    name: str
    source: str
    """The file in which it was found."""


class Problem(TypedDict):
    source: str
    message: str
    """It never quotes the file."""
    broken: NotRequired[bool]
    """The file could not be read at all."""


class Defined(NamedTuple):
    """A package that a manifest of the repository defines."""

    name: str
    """It is "" if no file names the package."""
    manifest: str


class Findings:
    """Holds the files' own text, so it may hold secrets."""

    def __init__(self) -> None:
        self.groups: defaultdict[str, list[Item]] = defaultdict(list)
        self.problems: list[Problem] = []
        self.defined: list[Defined] = []
        self.shared: dict[tuple[object, str], object] = {}
        """The results of `Document.shared`, by function and path."""
        self.chain = 0
        """How many calls of `Document.shared` are under way."""

    def add(self, group: str, name: str, source: str, **details: Unpack[Details]) -> None:
        if name:
            given = cast(Details, {key: value for key, value in details.items() if value})
            self.groups[group].append({"name": name, **given, "source": source})

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """A file that cannot be read becomes a problem in the value. Other files are still read."""
        try:
            yield
        except UndeclaredInput:
            raise
        except BadInput as error:
            self.problems.append({"source": path, "message": why_unreadable(error, path), "broken": True})
        except RecursionError:
            self.problems.append({"source": path, "message": "nested too deeply", "broken": True})

    def keep_first(self, *groups: str) -> None:
        """Keeps one item for each name, since a monorepo has the same tool in every package."""
        for group in groups:
            first: dict[str, Item] = {}
            for item in self.groups[group]:
                if len(item) > len(first.setdefault(item["name"], item)):
                    first[item["name"]] = item  # this one also has a version
            self.groups[group] = list(first.values())


def why_unreadable(error: BadInput, path: str) -> str:
    """Why a file cannot be read, without the parser's own message, which may quote the file."""
    why, _, detail = str(error).replace(word(path), "", 1).partition(": ")
    line = re.search(r"\bline \d+", detail)
    return why.strip().removeprefix("is ").removesuffix("; resolve it") + (f" ({line[0]})" if line else "")
