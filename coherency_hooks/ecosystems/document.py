"""What a reader is given: one file, ways to parse it, and ways to report what it finds there."""

import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from importlib import import_module
from typing import NamedTuple, Protocol, Unpack
lazy from xml.etree.ElementTree import Element

lazy from defusedxml import ElementTree

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import leads_outside
from coherency_hooks.ecosystems.findings import Details, Findings

_ABSENT = ""  # also what YAML gives for a key with nothing after it
_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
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


class Node:
    """Parsed data of any shape. Asking for the wrong shape reports a problem and gives nothing."""

    def __init__(self, value: object, where: str, complain: Callable[[str], None]) -> None:
        self.value, self._where, self._complain = _ABSENT if value is None else value, where, complain

    def __bool__(self) -> bool:
        return self.value != _ABSENT

    def __getitem__(self, key: str) -> Node:
        where = f"{self._where}.{key}".lstrip(".")
        return Node(self._table().get(key, _ABSENT), where, self._complain)

    @property
    def is_table(self) -> bool:
        return isinstance(self.value, dict)

    def items(self) -> list[tuple[str, Node]]:
        return [(key, self._child(value)) for key, value in self._table().items()]

    def each(self) -> list[Node]:
        """The items of a list. A lone string counts as a list of one."""
        if isinstance(self.value, list):
            return [self._child(value) for value in self.value]
        if not isinstance(self.value, str):
            self._expected("a list")
        return [self] if self and isinstance(self.value, str) else []

    def text(self) -> str:
        if isinstance(self.value, str) or type(self.value) in (int, float):
            return str(self.value)
        self._expected("a string")
        return ""

    def texts(self) -> list[str]:
        return [text for node in self.each() if (text := node.text())]

    def text_or(self, *keys: str) -> str:
        """A string, or the first of these keys of a table that is written in its place."""
        return next((self[key].text() for key in keys if self[key]), "") if self.is_table else self.text()

    def _table(self) -> dict[str, object]:
        if isinstance(self.value, dict):
            return self.value
        self._expected("a table")
        return {}

    def _child(self, value: object) -> Node:
        return Node(value, self._where + ".*", self._complain)  # the key is the file's own text

    def _expected(self, shape: str) -> None:
        if self:
            self._complain(f"{self._where or 'the top level'} is not {shape}")


class Document:
    def __init__(self, view: Readable, path: str, findings: Findings) -> None:
        self.view, self.path, self._findings = view, path, findings
        self.folder, _, name = path.rpartition("/")
        self.name = name.lower()
        self.packages: list[Package] = []
        """Whatever may show that a tool or a framework is in use."""

    def reading(self) -> AbstractContextManager[None]:
        """A BadInput raised in this context marks the file as broken."""
        return self._findings.reading(self.path)

    def read_with_includes(self, read: Callable[[Document], Iterable[Document]]) -> None:
        """`read` reads one file and gives those that it includes. Each is read once, and may be broken by itself."""
        pending, seen = [self], {self.path}
        for file in pending:  # grows as it goes
            with file.reading():
                for other in read(file):
                    if other.path not in seen:
                        seen.add(other.path)
                        pending.append(other)

    def prose(self) -> str:
        """The text, which may show what a conflict looks like. Raises BadInput."""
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
            # A file that was saved again as UTF-16 still declares its old encoding, which text overrides.
            root: Element = ElementTree.fromstring(data if formats.encoding(data) == "utf-8" else text)
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise BadInput(f"not valid XML: {error}") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    def near(self, relative: str) -> Document | None:
        """Another input, by its path from this one's folder."""
        path = posixpath.normpath(posixpath.join(self.folder, relative))
        if path not in self.view or leads_outside(path):
            return None
        other = Document(self.view, path, self._findings)
        other.packages = self.packages
        return other

    def beside(self, name: str) -> bool:
        """Whether such a file is in this one's folder or above it, if only its existence counts."""
        parts = self.folder.split("/") if self.folder else []
        paths = ("/".join([*parts[:depth], name]) for depth in range(len(parts) + 1))
        return any(path in self.view.present for path in paths)

    def add(self, group: str, name: str, **details: Unpack[Details]) -> None:
        self._findings.add(group, name, self.path, **details)

    def problem(self, message: str) -> None:
        """A part of the file is not understood. The message must not quote the file."""
        self._findings.problems.append({"source": self.path, "message": message})

    def depends(self, name: str, specifier: str = "", scope: str = "") -> None:
        """A direct dependency. The scope is "" for what is needed at run time, or a word such as `dev`."""
        self.add("direct", name, specifier=specifier, scope=scope)
        self.packages.append(Package(name, "" if self.view.is_private(self.path) else specifier, scope))

    def uses(self, name: str, scope: str = "dev") -> None:
        """A package that the file configures or runs, without declaring it as a dependency."""
        self.packages.append(Package(name, "", scope))

    def runtime(self, name: str, version: str) -> None:
        if version:
            self.add("runtimes", name, version=version)

    def manager(self, name: str, version: str = "") -> None:
        self.add("package_managers", name, version=version)

    def package(self, name: str) -> None:
        """The file defines a package of the repository."""
        self._findings.package_names.add(name)
        if self.folder:
            self.add("packages", name or self.folder)

    def command(self, name: str, run: str, invoke: str = "") -> None:
        """`run` is the task's script, and `invoke` what one types to start it."""
        if run:
            self.add("commands", name, run=run, invoke=invoke)


def without_conflict(text: str) -> str:
    if formats.has_conflict(text):
        raise BadInput(formats.CONFLICT)
    return text


def reader_named(name: str) -> Callable[..., None]:
    """`ECOSYSTEM.FUNCTION`, as a table writes it."""
    ecosystem, _, function = name.partition(".")
    reader: Callable[..., None] = getattr(import_module(f"{__package__}.{ecosystem}.reader"), function)
    return reader
