"""What a reader is given: one file, ways to parse it, and words for what it finds there."""

import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
lazy from xml.etree.ElementTree import Element

lazy from defusedxml import ElementTree

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.manifest.view import View
lazy from coherency_hooks.derive.findings import Findings

_ABSENT = ""  # also what YAML gives for a key with nothing after it
_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_COMMENTS = {"#": r"#[^\n]*", "//": r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"}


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
    def __init__(self, view: View, path: str, findings: Findings) -> None:
        self.view, self.path, self._findings = view, path, findings
        self.folder, _, name = path.rpartition("/")
        self.name = name.lower()
        self.packages: list[tuple[str, str, str]] = []
        """(name, specifier, scope) of whatever may show that a tool or a framework is in use."""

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
        return self.node(self.view.parsed(self.path, kind))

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
        known = path in self.view and not is_outside(path)
        if not known:
            return None
        other = Document(self.view, path, self._findings)
        other.packages = self.packages
        return other

    def beside(self, name: str) -> bool:
        """Whether such a file is in this one's folder or above it, if only its existence counts."""
        parts = self.folder.split("/") if self.folder else []
        paths = ("/".join([*parts[:depth], name]) for depth in range(len(parts) + 1))
        return any(path in self.view.present for path in paths)

    def add(self, group: str, name: str, **details: object) -> None:
        self._findings.add(group, name, self.path, **details)

    def problem(self, message: str) -> None:
        self._findings.problem(self.path, message)

    def depends(self, name: str, specifier: str = "", scope: str = "") -> None:
        self.add("direct", name, specifier=specifier, scope=scope)
        self.packages.append((name, "" if self.view.is_private(self.path) else specifier, scope))

    def uses(self, name: str) -> None:
        """A package that the file configures or runs, without declaring it as a dependency."""
        self.packages.append((name, "", "dev"))

    def runtime(self, name: str, version: str) -> None:
        if version:
            self.add("runtimes", name, version=version)

    def manager(self, name: str, version: str = "") -> None:
        self.add("package_managers", name, version=version)

    def package(self, name: str) -> None:
        self._findings.package_names.add(name)
        if self.folder:
            self.add("packages", name or self.folder)

    def command(self, name: str, run: str, invoke: str = "") -> None:
        if run:
            self.add("commands", name, run=run, invoke=invoke)


def without_conflict(text: str) -> str:
    if formats.has_conflict(text):
        raise BadInput(formats.CONFLICT)
    return text


def is_outside(path: str) -> bool:
    return path.startswith(("../", "~/", "/"))
