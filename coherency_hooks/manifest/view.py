"""One field's manifest: as plain data (`Inputs`), and with the files' content for a deriver (`View`)."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from coherency_hooks.base import formats
from coherency_hooks.base.errors import UndeclaredInput
from coherency_hooks.base.files import shallowest_first
from coherency_hooks.base.text import word

type Inputs = dict[str, str]
"""Each input's digest, or "" if only its existence counts. A fact maps to a file that shows it."""

FACT = "\0"
"""The prefix of a key that is a fact about the tree's shape. No path starts with it."""
IGNORED = FACT + "ignored "
"""The prefix of the fact that Git ignores an input. A derived value then takes only names from that file."""


def changed_paths(old: Inputs, new: Inputs) -> list[str]:
    """The paths that differ between two manifests, shallowest first."""
    found = set()
    for key, value in old.items() ^ new.items():
        if key[0] != FACT:
            found.add(key)
        elif (key in old) != (key in new):
            found.add(value)
    return sorted(found, key=shallowest_first)


class View:
    """All that a deriver can read for one field. The field's version covers all of it."""

    def __init__(
        self,
        files: Mapping[str, str],
        listed: Iterable[str],
        facts: Iterable[str],
        references: Mapping[str, Iterable[str]],
        read: Callable[[str], bytes],
        ignored: Iterable[str],
    ) -> None:
        self._files, self._references, self._read = files, references, read
        self._listed = list(listed)
        self._shown: Iterable[str] = files
        self.facts = frozenset(facts)
        """The tree's shape, such as `language:Go`, `top:docs` or `source:cmd/server (Go)`."""
        self.ignored = frozenset(ignored)
        """For the shipped derivers: the inputs that Git ignores, or that link to a file that it ignores."""

    @cached_property
    def paths(self) -> list[str]:
        """The inputs whose content counts."""
        return sorted(self._shown)

    @cached_property
    def listed(self) -> list[str]:
        """The paths whose existence counts."""
        return sorted(self._listed)

    @cached_property
    def present(self) -> frozenset[str]:
        """`paths` and `listed` together."""
        return frozenset(self._shown).union(self._listed)

    @cached_property
    def submodules(self) -> list[str]:
        return sorted(path for path in self._shown if self._files[path].startswith("submodule:"))

    def narrowed(self, shows: Callable[[str], bool], facts: Iterable[str]) -> View:
        """For the shipped derivers: a view with other facts, which lists fewer paths and can still read them all."""
        view = View(self._files, filter(shows, self._listed), facts, self._references, self._read, self.ignored)
        view._shown = list(filter(shows, self._shown))
        return view

    def is_private(self, path: str) -> bool:
        """Whether a shipped value takes only names from this input: Git ignores it, or it is an `.env` file."""
        name = path.rpartition("/")[2]
        return path in self.ignored or name.endswith(".env") or name.startswith(".env.")

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def digest(self, path: str) -> str:
        """An input's Git blob id, or a word for what is not a regular file (`submodule:<commit>`)."""
        if path not in self._files:
            raise UndeclaredInput(f"{word(path)} is not an input of this field; add it to x-inputs")
        return self._files[path]

    def references(self, path: str) -> list[str]:
        """The inputs that this one refers to directly."""
        self.digest(path)
        return sorted({target for target in self._references.get(path, ()) if target in self._files})

    def read(self, path: str) -> bytes:
        """Raises BadInput for what is too large, not a regular file or outside the repository."""
        self.digest(path)
        return self._read(path)

    def text(self, path: str) -> str:
        """From UTF-8 or UTF-16. Lines end in a line feed, and an invalid byte becomes an escape."""
        data = self.read(path)
        return data.decode(formats.encoding(data), "backslashreplace").replace("\r\n", "\n").replace("\r", "\n")

    def parsed(self, path: str, kind: str | None = None) -> Any:
        """A JSON, TOML or YAML input as plain data. Raises BadInput if it is malformed."""
        return formats.parse(path, self.read(path), kind)
