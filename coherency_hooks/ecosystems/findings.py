"""Collects what the readers find. It holds the files' own text, so it may hold secrets."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NotRequired, TypedDict, Unpack, cast

from coherency_hooks.base.errors import BadInput, UndeclaredInput
from coherency_hooks.base.text import word


class Details(TypedDict, total=False):
    """What a reader can say of a thing beside its name. `schemas/` says which group takes which."""

    version: str
    specifier: str
    scope: str
    run: str
    invoke: str
    implied: bool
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
    """It stays out of the value, but counts when it changes."""


class Item(Details, total=False):
    name: str
    source: str
    """The file that shows it."""


class Problem(TypedDict):
    source: str
    message: str
    """It never quotes the file."""
    broken: NotRequired[bool]
    """The file could not be read at all."""


class Findings:
    def __init__(self) -> None:
        self.groups: defaultdict[str, list[Item]] = defaultdict(list)
        self.problems: list[Problem] = []
        self.package_names: set[str] = set()

    def add(self, group: str, name: str, source: str, **details: Unpack[Details]) -> None:
        if name:
            given = cast(Details, {key: value for key, value in details.items() if value})
            self.groups[group].append({"name": name, **given, "source": source})

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """A file that cannot be read becomes a problem in the value, and spoils nothing else."""
        try:
            yield
        except UndeclaredInput:
            raise
        except BadInput as error:
            self.problems.append({"source": path, "message": why_unreadable(error, path), "broken": True})

    def keep_first(self, *groups: str) -> None:
        """One item for each name: a monorepo shows the same tool in every package."""
        for group in groups:
            first: dict[str, Item] = {}
            for item in self.groups[group]:
                if len(item) > len(first.setdefault(item["name"], item)):
                    first[item["name"]] = item  # this one also has a version
            self.groups[group] = list(first.values())


def why_unreadable(error: BadInput, path: str) -> str:
    """Why a file cannot be read, without what a parser says after the colon, which may quote it."""
    why, _, detail = str(error).replace(word(path), "", 1).partition(": ")
    line = re.search(r"\bline \d+", detail)
    return why.strip().removeprefix("is ").removesuffix("; resolve it") + (f" ({line[0]})" if line else "")
