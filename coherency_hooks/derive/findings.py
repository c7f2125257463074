"""Collects what the readers find, and makes a value of it: whole, without secrets and in a stable order."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import plain, word
from coherency_hooks.derive import redact
from coherency_hooks.derive.facts import Label, label
from coherency_hooks.manifest.view import UndeclaredInput, View

type Entry = dict[str, Any]

MAX_CHARACTERS = 32_000_000
"""Of one value. That is about 300,000 dependencies."""

UNSHOWN = "unshown"
"""A detail of an entry that stays out of the value, but counts when it changes."""

_NAMES = ("name", "source", "scope", "invoke", "implied", "env", "headers", "disabled")
"""The keys of an entry that may show something of an ignored file."""
_TRANSPORTS = ("stdio", "http", "sse", "local", "remote", "streamable-http")


class Derived(NamedTuple):
    value: Any
    hidden: dict[Label, Any]
    """For each fact with a hidden part, what the file says. It must never be stored or shown.

    The value shows which facts these are, so two equal values have the same labels.
    """


class Findings:
    """Entries hold the files' own text until `derived` hides the secrets."""

    def __init__(self, view: View) -> None:
        self.groups: defaultdict[str, list[Any]] = defaultdict(list)
        self.omitted: Counter[str] = Counter()
        self.package_names: set[str] = set()
        self._view = view

    def add(self, group: str, name: str, source: str, **details: object) -> None:
        if name:
            said = {key: value for key, value in details.items() if value}
            self.groups[group].append({"name": name, **said, "source": source})

    def problem(self, source: str, message: str) -> None:
        """A part of a file is not understood. The message never quotes the file."""
        self.groups["problems"].append({"source": source, "message": message})

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """A file that cannot be read becomes a problem in the value, and spoils nothing else."""
        try:
            yield
        except UndeclaredInput:
            raise
        except BadInput as error:
            self.groups["problems"].append({"source": path, "message": cause(error, path), "broken": True})

    def keep_first(self, *groups: str) -> None:
        """One entry for each name: a monorepo shows the same tool in every package."""
        for group in groups:
            first: dict[str, Entry] = {}
            for entry in self.groups[group]:
                if len(entry) > len(first.setdefault(entry["name"], entry)):
                    first[entry["name"]] = entry  # this one also has a version
            self.groups[group] = list(first.values())

    def derived(self, key: str, *groups: str) -> Derived:
        """The value of the field `key`, with these groups. `problems` and `omitted` appear when not empty."""
        value: dict[str, Any] = {}
        hidden: defaultdict[Label, list[Any]] = defaultdict(list)
        room, past_limit = MAX_CHARACTERS, []
        for group in (*groups, "problems"):
            shown: dict[str, Any] = {}
            for written, entry in {repr(entry): entry for entry in self.groups[group]}.items():
                if (room := room - len(written)) < 0 and group != "problems":
                    past_limit.append(entry)
                    continue
                clean = self._shown(entry) if isinstance(entry, dict) else _inert(entry)
                shown[text := repr(clean)] = clean
                if isinstance(entry, dict) and (UNSHOWN in entry or redact.HIDDEN in text):
                    hidden[label(key, group, clean)].append(entry)
            value[group] = list(shown.values())
        if past_limit:
            problem = {
                "source": ".",
                "message": f"entries past the limit of {MAX_CHARACTERS:,} characters are left out",
            }
            value["problems"].append(problem)
            hidden[label(key, "problems", problem)] = past_limit
        if not value["problems"]:
            del value["problems"]
        if omitted := +self.omitted:
            value["omitted"] = dict(sorted(omitted.items()))
        return Derived(value, dict(hidden))

    def _shown(self, entry: Entry) -> Entry:
        if "message" in entry:
            return entry | {"source": _inert(entry["source"])}
        private = self._view.is_private(entry.get("source", "")) and not entry.get("implied")
        return {key: _detail(key, value, private) for key, value in entry.items() if key != UNSHOWN}


def cause(error: BadInput, path: str) -> str:
    """Why a file cannot be read, without what a parser says after the colon, which may quote it."""
    why, _, detail = str(error).replace(word(path), "", 1).partition(": ")
    line = re.search(r"\bline \d+", detail)
    return why.strip().removeprefix("is ").removesuffix("; resolve it") + (f" ({line[0]})" if line else "")


def _detail(key: str, value: Any, private: bool) -> Any:
    if private and key not in _NAMES and not (key == "transport" and value in _TRANSPORTS):
        return redact.HIDDEN
    if isinstance(value, list):
        return [_detail(key, each, private) for each in value]
    if not isinstance(value, str):
        return value
    if key in ("run", "detail"):  # the spaces and lines of a command can matter
        return _inert(redact.command(value.strip()))
    if key in ("source", "digest"):
        return _inert(value)
    value = " ".join(value.split())
    return _inert(redact.text(redact.prose(value) if key in ("description", "definition") else value))


def _inert(text: str) -> str:
    return plain(text, len(text))
