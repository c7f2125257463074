"""What a reader works with: one file, ways to parse it, and ways to report what is in it."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from importlib import import_module
from typing import NamedTuple, Protocol, Unpack, cast
lazy from xml.etree.ElementTree import Element

lazy from defusedxml import ElementTree

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import leads_outside
from coherency_hooks.ecosystems.findings import Defined, Details, Findings
from coherency_hooks.ecosystems.node import Node
lazy from coherency_hooks.ecosystems import licences

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_MAX_CHAIN = 20  # files that inherit from one another
_COMMENTS = {"#": r"#[^\n]*", "//": r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"}


class Readable(Protocol):
    """The part of a `View` that readers use."""

    @property
    def present(self) -> frozenset[str]: ...
    def __contains__(self, path: str) -> bool: ...
    def read(self, path: str) -> bytes: ...
    def text(self, path: str) -> str: ...
    def digest(self, path: str) -> str: ...
    def is_private(self, path: str) -> bool: ...


class Package(NamedTuple):
    name: str
    specifier: str
    scope: str


class Document:
    def __init__(self, view: Readable, path: str, findings: Findings) -> None:
        self.view, self.path, self._findings = view, path, findings
        self.folder, _, name = path.rpartition("/")
        self.name = name.lower()
        self.packages: list[Package] = []
        """The packages that the file declares or uses. They show which tools and frameworks are in use."""

    def reading(self) -> AbstractContextManager[None]:
        """A BadInput raised in this context marks the file as broken."""
        return self._findings.reading(self.path)

    def read_with_includes(self, read: Callable[[Document], Iterable[Document]]) -> None:
        """`read` reads one file and returns those that it includes. Each is read once, and fails separately."""
        pending, seen = [self], {self.path}
        for file in pending:  # the loop appends to it
            with file.reading():
                for other in read(file):
                    if other.path not in seen:
                        seen.add(other.path)
                        pending.append(other)

    def prose(self) -> str:
        """The text, in which conflict markers are allowed as examples. Raises BadInput."""
        text = self.view.text(self.path)
        if "\0" in text:
            raise BadInput("not text in UTF-8 or UTF-16")
        if not text.strip():
            raise BadInput("empty")  # as a file is while it is being saved
        return text

    def text(self) -> str:
        """Raises BadInput, also for a file with a conflict."""
        return without_conflict(self.prose())

    def code(self, comment: str) -> str:
        """The text without comments, which start with `#` or are those of C (`//`)."""
        return re.sub(rf"(?<!\\)({_QUOTED})|{_COMMENTS[comment]}", lambda match: match[1] or "", self.text())

    def data(self, kind: str | None = None) -> Node:
        if kind is None and self.name.endswith((".yaml", ".yml")):
            kind = "yaml-text"
        self.prose()
        return self.node(formats.parse(self.path, self.view.read(self.path), kind))

    def node(self, value: object) -> Node:
        return Node(value, "", self.problem)

    def xml(self) -> Element:
        """The root element, without namespaces."""
        text, data = self.text(), self.view.read(self.path)
        try:
            # A file that was saved again as UTF-16 still declares its old encoding, so parse its decoded text.
            root: Element = ElementTree.fromstring((data if formats.encoding(data) == "utf-8" else text).lstrip())
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise BadInput(f"not valid XML: {error}") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    def input_at(self, relative: str) -> Document | None:
        """Another input, by its path from this one's folder."""
        path = posixpath.normpath(posixpath.join(self.folder, relative))
        if path not in self.view or leads_outside(path):
            return None
        other = Document(self.view, path, self._findings)
        other.packages = self.packages
        return other

    def settings_at(self, relative: str) -> Document | None:
        """Another input whose values this file may take, which rules out an ignored one. `/` is the root."""
        other = self.input_at("../" * self.path.count("/") + relative.lstrip("/") if relative[:1] == "/" else relative)
        return other if other and other.path != self.path and not self.view.is_private(other.path) else None

    def from_root(self, path: str) -> Document:
        """An input that was found before, for reporting what is in it."""
        return self.input_at("../" * self.path.count("/") + path) or self

    def above(self, *names: str) -> Iterator[Document]:
        """`settings_at` for these names, in this file's folder and then in each one above it."""
        for levels in range(self.path.count("/") + 1):
            yield from filter(None, (self.settings_at("../" * levels + name) for name in names))

    def shared[T](self, read: Callable[[Document], T]) -> T | None:
        """Calls `read` once for all the files that ask. The result is None for a broken file, and in a cycle."""
        found, key = self._findings, (read, self.path)
        if key not in found.shared and found.chain < _MAX_CHAIN:
            found.shared[key] = None
            found.chain += 1
            with self.reading():
                found.shared[key] = read(self)
            found.chain -= 1
        return cast(T | None, found.shared.get(key))

    def add(self, group: str, name: str, **details: Unpack[Details]) -> None:
        self._findings.add(group, name, self.path, **details)

    def problem(self, message: str) -> None:
        """A part of the file is not understood. The message must not quote the file."""
        self._findings.problems.append({"source": self.path, "message": message})

    def computed(self, what: str) -> None:
        self.problem(f"{what} is computed, so it is not listed")

    def unresolved(self) -> None:
        """A dependency is listed, but without its version, or with a reference in place of it."""
        self.problem("a dependency's version is computed, or is set outside the repository")

    def depends(self, name: str, specifier: str = "", scope: str = "") -> None:
        """A direct dependency. The scope is "" for what is needed at run time, or a word such as `dev`.

        It is `catalog` or `managed` for a declaration that only fixes the version for those that use it.
        """
        self.add("direct", name, specifier=specifier, scope=scope)
        self.packages.append(Package(name, "" if self.view.is_private(self.path) else specifier, scope))

    def uses(self, name: str, scope: str = "dev") -> None:
        """A package that the file configures or runs, without declaring it as a dependency."""
        self.packages.append(Package(name, "", scope))

    def runtime(self, name: str, version: str) -> None:
        if version:
            self.add("runtimes", name, version=version)

    def licence(self, text: str) -> None:
        """`text` is an SPDX expression, or a licence's title or text."""
        if text:
            self.add("licenses", licences.from_expression(text) or licences.from_text(text))

    def workspaces(self, members: Iterable[str]) -> None:
        """Folders or globs, from this file's folder. One that starts with `!` is excluded."""
        for member in filter(None, members):
            folder = posixpath.normpath(member.removeprefix("!").replace("\\", "/"))
            self.add("workspaces", "!" * member.startswith("!") + folder)

    def package(self, name: str) -> None:
        """The file defines a package of the repository."""
        self._findings.defined.append(Defined(name, self.path))


def without_conflict(text: str) -> str:
    if formats.has_conflict(text):
        raise BadInput(formats.CONFLICT)
    return text


def reader_named(name: str) -> Callable[..., None]:
    """`ECOSYSTEM.FUNCTION`, as a table writes it."""
    ecosystem, _, function = name.partition(".")
    reader: Callable[..., None] = getattr(import_module(f"{__package__}.{ecosystem}.reader"), function)
    return reader
