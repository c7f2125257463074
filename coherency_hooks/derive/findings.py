"""Collects what the readers find, and makes a value of it: clean, bounded and in a stable order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import plain, word
from coherency_hooks.derive import redact
from coherency_hooks.manifest.view import UndeclaredInput

Entry = dict[str, Any]

_MOST_PROBLEMS = 20
_LIST_BYTES = 30_000


class Findings:
    def __init__(self) -> None:
        self.groups: defaultdict[str, list[Any]] = defaultdict(list)
        self.omitted: Counter[str] = Counter()
        self.package_names: set[str] = set()

    def add(self, group: str, name: str, source: str, **details: object) -> None:
        if name:
            said = {key: value for key, value in details.items() if value}
            self.groups[group].append({"name": name, **said, "source": source})

    def problem(self, source: str, message: str) -> None:
        self.groups["problems"].append({"source": source, "message": message})

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """A file that cannot be read becomes a problem in the value, and spoils nothing else."""
        try:
            yield
        except UndeclaredInput:
            raise
        except BadInput as error:
            # What a parser says after the colon may quote the file.
            cause, _, detail = str(error).replace(word(path), "", 1).partition(": ")
            line = re.search(r"\bline \d+", detail)
            self.problem(path, cause.strip().removeprefix("is ") + (f" ({line[0]})" if line else ""))

    def keep_first(self, *groups: str) -> None:
        """One entry for each name: a monorepo shows the same tool in every package."""
        for group in groups:
            first: dict[str, Entry] = {}
            for entry in self.groups[group]:
                if len(entry) > len(first.setdefault(entry["name"], entry)):
                    first[entry["name"]] = entry  # this one also has a version
            self.groups[group] = list(first.values())

    def value(self, **limits: int) -> dict[str, Any]:
        """The named groups, each cut to its limit. `problems` and `omitted` appear when not empty."""
        value: dict[str, Any] = {group: self._cut(group, limit) for group, limit in limits.items()}
        if problems := self._cut("problems", _MOST_PROBLEMS):
            value["problems"] = problems
        if omitted := +self.omitted:
            value["omitted"] = dict(sorted(omitted.items()))
        return value

    def _cut(self, group: str, limit: int) -> list[Any]:
        entries = list({repr(entry): entry for entry in self.groups[group]}.values())
        kept, room = [], _LIST_BYTES
        for entry in map(_clean, entries[:limit]):
            room -= len(repr(entry))
            if room < 0:
                break
            kept.append(entry)
        self.omitted[group] += len(entries) - len(kept)
        return kept


def _clean(item: object) -> object:
    if isinstance(item, dict):
        return {key: _clean(value) for key, value in item.items()}
    if isinstance(item, list):
        return [_clean(each) for each in item[:30]]
    return plain(redact.text(" ".join(item.split())), 400) if isinstance(item, str) else item
