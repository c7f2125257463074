"""Tasks and steps of CI, and what their readers share. A task reader is a function from a `Document` to tasks."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

from coherency_hooks.base.digests import digest
from coherency_hooks.ecosystems.document import Document

DEFAULT = "default"
"""The name of the task that a runner starts if it is given none."""
_MOST_SUBSTITUTIONS = 200
_MOST_CHARACTERS = 20_000
_MOST_IN_FILE = 2_000_000


class Task(NamedTuple):
    runner: str
    name: str
    invoke: str
    """What one types in the task's folder."""
    script: str
    """Its recipe as the file writes it, without comments."""
    source: str
    shell: str | None = None
    """The commands that it runs, if `script` is not plain shell or uses the file's variables."""
    needs: Sequence[str] = ()
    """The same runner's tasks that run with it."""
    context: str = ""
    """What else in the file decides what it does, such as the variables that it uses."""
    listed: bool = True
    """False for a task that one does not type."""
    answers: bool = True
    """False for a task that is no answer whatever its name, such as one that needs an argument."""
    is_program: bool = False
    """It is a whole file or function, so only its main commands are shown."""
    fallback: bool = False
    """It is an answer only if the project does not install a tool for the job."""


class Step(NamedTuple):
    """One step of CI: a script, or an action with its inputs."""

    job: str
    script: str
    folder: str = ""
    action: str = ""
    inputs: Mapping[str, str] = frozendict()
    unusual: bool = False
    """Its job is for a special platform, toolchain or kind of test."""


def task_reader(ecosystem: str, function: str) -> Callable[[Document], Iterable[Task]]:
    reader: Callable[[Document], Iterable[Task]] = getattr(import_module(f"{__package__}.{ecosystem}.tasks"), function)
    return reader


def step_reader(name: str) -> Callable[[Document], Iterable[Step]]:
    """`ECOSYSTEM.FUNCTION`, as a table writes it."""
    ecosystem, _, function = name.partition(".")
    reader: Callable[[Document], Iterable[Step]] = getattr(import_module(f"{__package__}.{ecosystem}.ci"), function)
    return reader


def quoted(word: str) -> str:
    return shlex.quote(word)


def without_comments(lines: Iterable[str]) -> str:
    """Lines of shell, without blank lines, indentation and the lines that are comments."""
    return "\n".join(line for line in map(str.strip, lines) if line and line[0] != "#")


class Variables:
    """A file's variables. Group 1 of `reference` is a variable's name."""

    def __init__(self, reference: str) -> None:
        self._reference = re.compile(reference)
        self._room = _MOST_IN_FILE
        self.values: dict[str, str] = {}
        self.definitions: dict[str, list[str]] = {}
        self.exported: set[str] = set()
        """The names of those that reach every task, whether or not its recipe names them."""

    def define(self, name: str, value: str, written: str = "") -> None:
        self.values[name] = value[:_MOST_CHARACTERS]
        self.definitions.setdefault(name, []).append(written or f"{name} = {value}")

    def expand(self, text: str) -> str:
        """Unknown variables stay as they are, and so does what is left when a limit is reached."""
        substitutions, room = _MOST_SUBSTITUTIONS, min(_MOST_CHARACTERS, self._room)

        def value(match: re.Match[str]) -> str:
            nonlocal substitutions, room
            found = self.values.get(match[1])
            if found is None or substitutions <= 0 or len(found) > room:
                return match[0]
            substitutions, room = substitutions - 1, room - len(found)
            self._room -= len(found)
            return found

        for _ in range(8):
            before, text = text, self._reference.sub(value, text)
            if text == before:
                break
        return text

    @cached_property
    def _digest(self) -> str:
        """Of all the definitions. It stands for those that a text uses, once there is no room to list them."""
        return digest(repr(self.definitions).encode(errors="backslashreplace"))[:16]

    @cached_property
    def _environment(self) -> str:
        """A digest, so that many tasks do not each hold a copy of the exported variables."""
        written = self._defining(sorted(self.exported))
        return written and digest(written.encode(errors="backslashreplace"))[:16]

    def used_by(self, text: str) -> str:
        """What decides the variables that a text uses, and the exported ones."""
        return self._environment + self._defining(list(dict.fromkeys(self._reference.findall(text))))

    def _defining(self, names: list[str]) -> str:
        """The definitions of these variables, and of those that they use."""
        seen, found = set(names), list[str]()
        for name in names:  # the loop appends to it
            for written in self.definitions.get(name, ()):
                self._room -= len(written) + 20
                if self._room < 0:
                    return self._digest
                found.append(written)
                new = [each for each in dict.fromkeys(self._reference.findall(written)) if each not in seen]
                seen.update(new)
                names += new
        return "\n".join(found)


def shell_script(file: Document, typed: str) -> Iterator[Task]:
    """A program in the repository as a task. `typed` is its path from the folder that it is started in."""
    text = file.view.text(file.path)
    first = text.partition("\n")[0] if text.startswith("#!") else ""
    shell = re.search(r"\b(?:ba|z|da|k)?sh\b", first)
    if "\0" in text or not (first or typed.endswith(".sh")) or not text.strip():
        return
    invoke = quoted(typed if "/" in typed else f"./{typed}")
    # A view does not say whether a file may be executed. A file without a suffix nearly always may.
    if typed.endswith(".sh"):
        invoke = f"{shell[0] if shell else 'bash'} {quoted(typed)}"
    script = without_comments(file.text().split("\n"))
    name = posixpath.basename(typed).removesuffix(".sh")
    yield Task("script", name, invoke, script, file.path, shell=None if shell or not first else "", is_program=True)
