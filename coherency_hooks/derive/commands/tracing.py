"""Follows a script through launchers and tasks to the programs that it runs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from coherency_hooks.base.text import HIDDEN
from coherency_hooks.derive.commands import shell
from coherency_hooks.derive.commands.shell import bare, has_option, joined, program_name, values_of
from coherency_hooks.ecosystems import DEFAULT, Call, Files, Knowledge, Program, Runner, Task, shell_script, task_reader

_MOST_COMMANDS = 50_000
"""For one value. Tasks that call each other could otherwise take quadratic time."""
_MOST_DEPTH = 30
_LONGEST_SCRIPT = 30_000
"""In characters. A longer one is nearly always generated, as `configure` is, and counts as a program."""
_WATCHES = ("--watch", "--watchAll", "--watch=true", "--looponfail")
_HARMLESS = frozenset(("echo", "printf", "set", "test", "[", "[[", "exit", "true", "mkdir", "rm", "cat", "which"))


class Located(NamedTuple):
    task: Task
    folder: str


class Trace(NamedTuple):
    calls: list[Call]
    tasks: list[Located]
    """Those that it starts, in order, each before those that it starts in turn."""

    def doing(self, *kinds: str) -> list[Call]:
        return [call for call in self.calls if call.kind in kinds]


class Tracer:
    def __init__(self, files: Files, knowledge: Sequence[Knowledge]) -> None:
        self._files, self._knowledge, self._room = files, knowledge, _MOST_COMMANDS
        self.runners = {runner.name: runner for each in knowledge for runner in each.runners}
        self.ecosystems = {runner.name: each.ecosystem for each in knowledge for runner in each.runners}
        """By runner."""
        self.general = {each.ecosystem for each in knowledge if each.general}
        self.actions = {name: line for each in knowledge for name, line in each.actions.items()}
        self._tasks: dict[str, dict[tuple[str, str], Task]] = {}
        self._commands_in = cache(lambda script, folder: list(shell.commands_in(script, folder)))
        self._script = cache(self._read_script)
        self.unfollowed: set[str] = set()
        """The files with tasks or commands that a limit kept from being followed."""
        self._traces: dict[tuple[str, ...], Trace] = {}
        # All three are indexed by their first word.
        self._programs: defaultdict[str, list[Program]] = defaultdict(list)
        self._launchers: defaultdict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._starts: defaultdict[str, list[tuple[list[str], Runner]]] = defaultdict(list)
        for each in knowledge:
            for program in each.programs:
                for first in program.name.split()[0].split("|"):
                    self._programs[first].append(program)
            for words, options in each.launchers.items():
                self._launchers[words.split()[0]].append((words.split(), options))
        for runner in self.runners.values():
            for words in runner.starts:
                self._starts[words.split()[0]].append((words.split(), runner))

    def tasks_in(self, folder: str) -> dict[tuple[str, str], Task]:
        """By runner and name."""
        if folder not in self._tasks:
            found = self._tasks[folder] = {}
            for each in self._knowledge:
                for patterns, function in each.tasks.items():
                    for path in filter(self._files.view.__contains__, self._files.named(folder, patterns)):
                        file = self._files.document(path)
                        with file.reading():
                            for task in task_reader(each.ecosystem, function)(file):
                                found.setdefault((task.runner, task.name), task)
        return self._tasks[folder]

    def of_task(self, task: Task, folder: str) -> Trace:
        key = ("", task.source, task.runner, task.name)
        if key not in self._traces:
            self._enter(trace := Trace([], []), Located(task, folder), 0)
            self._traces[key] = trace if trace.tasks else Trace([], [Located(task, folder)])
        return self._traces[key]

    def of_script(self, script: str, folder: str, source: str) -> Iterator[Trace]:
        """One trace for each command."""
        for command in shell.commands_in(script, folder):
            words = command.words
            if any(runner.many for _, runner in self._starts.get(words[0], ())):
                words = [word for word in words if "=" not in word]  # CI starts one target with many settings
            if (key := (source, command.folder, *words)) not in self._traces:
                self._follow(self._traces.setdefault(key, Trace([], [])), command, source, 0)
            yield self._traces[key]

    def _enter(
        self, trace: Trace, located: Located, depth: int, launcher: Sequence[str] = (), options: Sequence[str] = ()
    ) -> None:
        """`options` follow the task's name, and some runners pass them on to its last command."""
        task, folder = located
        self._room -= 1 + len(trace.tasks) // 20
        if self._stops(task.source, depth) or located in trace.tasks:
            return
        trace.tasks.append(located)
        for name in task.needs:
            if needed := self.tasks_in(folder).get((task.runner, name)):
                self._enter(trace, Located(needed, folder), depth + 1, launcher)
        launcher = launcher or [task.runner] * self.runners[task.runner].inside
        script = task.script if task.shell is None else task.shell
        self._room -= len(script) // 100 + len(task.needs) // 10
        commands = list(self._commands_in(script, folder))
        if commands and self.runners[task.runner].passes:
            commands[-1] = commands[-1]._replace(words=[*commands[-1].words, *options])
        for command in commands:
            self._follow(trace, command, task.source, depth + 1, launcher)

    def _follow(self, trace: Trace, command: shell.Command, source: str, depth: int, outer: Sequence[str] = ()) -> None:
        (words, folder), launcher, variables = command, list(outer), list[str]()
        self._room -= 1
        for _ in range(0 if self._stops(source, depth) else 8):
            start = next((n for n, word in enumerate(words) if not shell.is_assignment(word)), len(words))
            variables += words[:start]
            if not (words := words[start:]) or ((name := program_name(words[0])) in _HARMLESS and "/" not in words[0]):
                return
            program = next((each for each in self._programs.get(name, ()) if program_words(each, words)), None)
            tasks = [] if program and program.does == "install" else list(self._tasks_called(name, words, folder))
            # A task that has its program's name, such as a Mix alias, calls that program.
            if tasks and not (program and all(each in trace.tasks for each in tasks)):
                for located in tasks:
                    self._enter(trace, located, depth, launcher, [word for word in words[2:] if word[0] == "-"])
                return
            length = 0 if program else self._launcher_length(name, words)
            if not length or length >= len(words):
                kind = _kind(program, words) if program else "watch" * has_option(words, " ".join(_WATCHES))
                if self._files.view.is_private(source):  # nothing but a known program's name is taken from it
                    words = [name, *program_words(program, words)[1:]] if program else [HIDDEN]
                    launcher, variables = [], []
                    program = program and program._replace(one="", instead="-")
                trace.calls.append(Call(words, folder, source, program, kind, launcher, variables))
                return
            launcher, words = [*launcher, *words[:length]], words[length:]
            if launcher[-1] == "-c":
                for inner in shell.commands_in(bare(words[0]), folder):
                    self._follow(trace, inner, source, depth + 1, launcher)
                return

    def _stops(self, source: str, depth: int) -> bool:
        if stops := self._room < 0 or depth > _MOST_DEPTH:
            self.unfollowed.add(source)
        return stops

    def _launcher_length(self, name: str, words: Sequence[str]) -> int:
        """How many words start another program."""
        for start, options in self._launchers.get(name, ()):
            if list(words[1 : len(start)]) == start[1:]:
                at = len(start)
                while at < len(words) and words[at][0] == "-":
                    at += 1 + (words[at] in options.split())
                return at
        return 0

    def _read_script(self, folder: str, typed: str) -> list[Task]:
        if 0 < len(self._files.text(path := joined(folder, typed))) <= _LONGEST_SCRIPT:
            with (file := self._files.document(path)).reading():
                return list(shell_script(file, joined("", typed)))
        return []

    def _tasks_called(self, name: str, words: Sequence[str], folder: str) -> Iterator[Located]:
        is_path = ("/" in words[0] or name.endswith(".sh")) and name not in self._programs and name not in self._starts
        if is_path:
            yield from (Located(task, folder) for task in self._script(folder, bare(words[0])))
        for start, runner in self._starts.get(name, ()):
            own = list(words[1 : words.index("--") if "--" in words else None])
            moves = [bare(value) for _, value in values_of(own, runner.folder)]
            there = joined(folder, moves[0]) if moves else folder
            own = shell.without_options(own, " ".join(f"{option}=" for option in runner.folder.split()))
            if has_option(own, runner.elsewhere) or own[: len(start) - 1] != start[1:]:
                continue
            tasks = self.tasks_in(there)
            if found := [
                tasks[runner.name, n] for n in _names(runner, own[len(start) - 1 :]) if (runner.name, n) in tasks
            ]:
                yield from (Located(task, there) for task in found)
                return


def _names(runner: Runner, words: Sequence[str]) -> Iterable[str]:
    if runner.selects:
        names = [name for _, value in values_of(words, runner.selects) for name in bare(value).split(",")]
        # The name of an environment may have a version after it, or be a version.
        stems = [name.partition("-")[0] for name in names if "$" in name or name[-1:].isdigit()]
        has_version = any(re.search(r"^\$|\bpy(?:[\d$]|\b|thon|py)", name) for name in names)
        return [*names, *stems, *[DEFAULT] * (has_version or not names)]
    names = [bare(word) for word in words if word[0] != "-" and "=" not in word and not word.isdigit()]
    return (names or [DEFAULT]) if runner.many else names[:1]


def program_words(program: Program, words: Sequence[str]) -> list[str]:
    """The words that name the program in a command that starts with its first word. Empty if it is another."""
    found, rest = [words[0]], list(words[1:])
    for choices in (part.split("|") for part in program.name.split()[1:]):
        if not (program.goal or choices[0][0] == "-"):
            rest = [word for word in rest if word[0] not in "-+"]
        anywhere = program.goal or choices[0][0] == "-"
        candidates = rest if anywhere else rest[:1]
        word = next((w for c in choices for w in candidates if w == c or ("*" in c and fnmatchcase(w, c))), None)
        if word is None:
            return []
        found.append(word)
        rest.remove(word)
    return found


def _kind(program: Program, words: Sequence[str]) -> str:
    if program.does in ("lint", "format"):
        writes = has_option(words, program.writes)
        if program.does == "lint":
            return "fix" if writes else "lint"
        checks = has_option(words, program.checks.replace("=", ""))
        return "format" if writes or not (program.writes or checks) else "check"
    return "watch" if any(word in _WATCHES for word in words) else program.does
