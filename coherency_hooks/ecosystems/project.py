"""What an ecosystem knows of one project's commands. Its `commands.py` may have a subclass named `Commands`."""

import posixpath
from collections.abc import Container, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import NamedTuple

from coherency_hooks.ecosystems.document import Document, Readable
from coherency_hooks.ecosystems.findings import Findings
from coherency_hooks.ecosystems.node import Node, lenient
from coherency_hooks.ecosystems.programs import Knowledge, Program
from coherency_hooks.ecosystems.tasks import Task, quoted

TOOLING, MINOR, MAJOR = range(3)
"""How much of a repository a project is: only its tools, possibly a part beside another, or its main part."""


class Call(NamedTuple):
    """One command of a script."""

    words: Sequence[str]
    """As written, from the program's name on."""
    folder: str
    source: str
    program: Program | None = None
    kind: str = ""
    """What the program does here: as `Program.does`, or `check` (of the format) or `fix` (of lint)."""
    launcher: Sequence[str] = ()
    variables: Sequence[str] = ()
    """The `NAME=value` words before it."""


class Usual(NamedTuple):
    line: str
    """What one types at the root."""
    source: str
    implied: bool = True


class Files:
    """The files of a view, by folder."""

    def __init__(self, view: Readable, findings: Findings) -> None:
        self.view, self._findings = view, findings
        self._folders: dict[str, dict[str, str]] = {}
        self._parsed: dict[str, Node] = {}
        for path in sorted(view.present):
            folder, _, name = path.rpartition("/")
            self._folders.setdefault(folder, {}).setdefault(name.lower(), path)

    def named(self, folder: str, patterns: str) -> list[str]:
        found: list[str] = []
        for pattern in patterns.split():
            below, _, name = posixpath.join(folder, pattern).rpartition("/")
            files, (start, star, end) = self._folders.get(below, {}), name.partition("*")
            names = [each for each in files if each.startswith(start) and each.endswith(end)] if star else [name]
            found += [files[each] for each in names if each in files]
        return found

    def document(self, path: str) -> Document:
        return Document(self.view, path, self._findings)

    def text(self, path: str) -> str:
        """Empty if it is no input, is private, or cannot be read."""
        if path in self.view and not self.view.is_private(path):
            with self._findings.reading(path):
                return self.view.text(path)
        return ""

    def data(self, path: str) -> Node:
        """As `text`, but parsed. The file's own reader reports the parts that have the wrong shape."""
        if path not in self._parsed:
            self._parsed[path] = lenient(None)
            if self.text(path):
                with self._findings.reading(path):
                    self._parsed[path] = lenient(self.document(path).data().value)
        return self._parsed[path]


class Place(NamedTuple):
    """Where a project is, and what the readers found there."""

    files: Files
    folder: str
    manifest: str
    name: str
    workspace: str | None
    """The folder of the workspace that it is a member of."""
    has_members: bool
    members: Sequence[str]
    """The folders of its workspace's members."""
    uses: Mapping[str, str]
    """Its tools and dependencies, in lower case, each with the file that shows it."""
    members_use: Mapping[str, str]
    in_ci: Container[str]
    """The first word, and the first two, of each command that CI runs."""


class Project:
    may_need_build = False
    """Its tests may import what its build writes, as the members of a workspace may."""
    prefix = ""
    """What comes before a program that the project installs."""

    def __init__(self, knowledge: Knowledge, place: Place) -> None:
        self.ecosystem, self.place, self.files, self.folder = knowledge.ecosystem, place, place.files, place.folder
        self.weight = MINOR if knowledge.general or knowledge.minor else MAJOR
        self.usual: dict[str, Usual] = {}
        self.prepare()
        for patterns, commands in knowledge.usual.items():
            if source := self.file(patterns):
                for name, line in commands.items():
                    self.offer(name, line, source)

    def prepare(self) -> None:
        """Sets `weight` and `prefix`, and offers the usual commands that a file's name alone does not decide."""

    def file(self, patterns: str) -> str:
        """The first file in the project's folder that has one of these names."""
        return next(iter(self.files.named(self.folder, patterns)), "")

    def offer(self, name: str, line: str, source: str = "", *, at_root: bool = False) -> None:
        """The first offer for each name stands."""
        self.usual.setdefault(name, Usual(line if at_root else self.here(line), source or self.place.manifest))

    def offer_tools(self, tools: Mapping[str, Mapping[str, str]]) -> None:
        """Offers the commands of those tools that the project uses."""
        for tool, commands in tools.items():
            if source := self.place.uses.get(tool):
                for name, line in commands.items():
                    self.offer(name, self.launch(line), source)

    def here(self, line: str) -> str:
        return in_folder(self.folder, line)

    def launch(self, line: str) -> str:
        """A command of a program that the project installs."""
        return self.prefix + line

    def launch_if_installed(self, line: str) -> str:
        """A command of a program that serves any language, which the project may install."""
        return line

    def enter(self, line: str) -> str:
        """A command that expects the project's programs on the PATH."""
        return line

    def is_entered(self, launcher: Sequence[str]) -> bool:
        """Whether these words put the project's programs on the PATH."""
        return False

    def at_root(self, task: Task) -> str:
        """What one types at the root for a task in the project's folder."""
        return self.here(task.invoke)

    def prefers_usual(self, name: str, task: Task, *, in_ci: bool) -> bool:
        """Whether the usual command is a better answer than this task, which does the same job."""
        return False

    def install(self, seen: Sequence[Sequence[Call]], needed: Sequence[str]) -> Usual | None:
        """`seen` has each way in which the repository installs, those for its tests first and with their test command.

        `needed` has the programs that the other answers run.
        """
        usual = self.usual.get("install")
        for call in chain.from_iterable(seen):
            if usual and call.program and usual.line.endswith(call.program.name):
                return Usual(usual.line, call.source, implied=False)
        return usual

    def is_enough(self, installs: Sequence[Call], needed: Sequence[str]) -> bool:
        """Whether these commands install the programs that the tests need."""
        return True


def in_folder(folder: str, line: str) -> str:
    return f"cd {quoted('./' * folder.startswith('-') + folder)} && {line}" if folder else line


def project_at(knowledge: Knowledge, place: Place) -> Project:
    module = f"{__package__}.{knowledge.ecosystem}.commands"
    kind: type[Project] = import_module(module).Commands if find_spec(module) else Project
    return kind(knowledge, place)
