"""Chooses one project's answers: its own task first, then what CI runs, then its tools' usual command."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coherency_hooks.derive.commands import typed
from coherency_hooks.derive.commands.shell import has_option, program_name
from coherency_hooks.derive.commands.tracing import Trace, Tracer
from coherency_hooks.derive.facts import ANSWERS
from coherency_hooks.ecosystems import Call, Project, Task

# For each answer, the names that say what a task does, then those that count only if its commands show it.
# A name is compared with `:` in the place of `-` and `_`.
_TASK_NAMES = {
    "install": ("", "install:dev dev:install install develop setup bootstrap init deps install:deps sync dev:setup"),
    "test": (
        "test tests",
        "test:run test:unit unit:test unit:tests unittest unit spec run:tests runtests pytest phpunit test:all test:ci "
        "test:once test:test test:default check default",
    ),
    "lint": (
        "lint lint:check",
        "lint:all linting lint:js test:lint test:eslint eslint clippy rubocop style check checks "
        "cs cs:check phpcs phpstan analyse vet",
    ),
    "format": (
        "format fmt format:fix format:write fmt:fix fix:format",
        "prettier:fix prettier:write prettier black reformat style:fix cs:fix fix:cs fix check:fix lint:fix style lint",
    ),
    "build": ("build", ""),
}


class Answer(NamedTuple):
    line: str
    """What one types at the root."""
    source: str
    implied: bool = False
    trace: Trace | None = None
    """What it runs."""

    @property
    def task(self) -> Task | None:
        return self.trace.tasks[0].task if self.trace and self.trace.tasks else None


class Run(NamedTuple):
    """One command of CI."""

    job: tuple[str, str]
    trace: Trace
    unusual: bool


class Chooser:
    def __init__(self, project: Project, tracer: Tracer, runs: Sequence[Run], *, is_main: bool) -> None:
        self._project, self._tracer, self._runs, self._is_main = project, tracer, runs, is_main
        ran = [task for run in runs for task, _ in run.trace.tasks]
        self._in_ci = {(task.source, text) for task in ran for text in (task.invoke, task.script) if text}

    def answers(self) -> dict[str, Answer]:
        found = {name: self._choose(name) for name in ("test", "lint", "format", "build")}
        found["lint"] = found["lint"] or self._check_in_ci()
        found["test one"] = self._one_test(found["test"])
        found["install"] = self._install(found)
        return {name: answer for name in ANSWERS if (answer := found[name])}

    def _choose(self, name: str) -> Answer | None:
        tasks = self._tasks(name)
        early = (each for each in tasks if not self._is_late(name, each))
        return next(early, None) or self._from_ci(name) or self._last_choice(name, tasks)

    def _last_choice(self, name: str, tasks: Sequence[Answer]) -> Answer | None:
        usual = self._usual(name)
        for answer in tasks:
            assert answer.trace
            task = answer.trace.tasks[0].task
            only_fixes = name == "format" and not self._formats(answer.trace) and not task.fallback
            if not (usual and (only_fixes or self._prefers_usual(name, task))):
                return answer
        if name == "format":
            checks = (
                call for each in self._named("format", "lint") for call in each.doing("check") if self._owns(call)
            )
            for call in checks:
                if line := typed.whole(call, self._project, rewriting=True):
                    return Answer(line, call.source)
        return usual

    def _tasks(self, name: str) -> list[Answer]:
        """The tasks that do the job, the best first."""
        plain, others = (names.split() for names in _TASK_NAMES[name])
        found = []
        for trace in self._named(name):
            task = trace.tasks[0].task
            key = _key(task)
            if self._fits(name, trace, by_name=key in plain or re.search(rf"{name}\b(?!:all)", key) is not None):
                watches = any(
                    c.program and c.program.once and not has_option(c.words, c.program.once) for c in trace.calls
                )
                rewrites = name == "lint" and bool(trace.doing("format", "fix"))
                order = 0 if key in plain else 1 + others.index(key)
                rank = (watches, rewrites, order, not self._is_in_ci(task), self._tracer.runners[task.runner].rank)
                found.append((rank, self._answer(trace)))
        return [answer for _, answer in sorted(found, key=lambda each: each[0])]

    def _named(self, *answers: str) -> Iterator[Trace]:
        names = " ".join(" ".join(_TASK_NAMES[answer]) for answer in answers).split()
        for task in self._tracer.tasks_in(self._project.folder).values():
            if task.listed and task.answers and _key(task) in names:
                yield self._tracer.of_task(task, self._project.folder)

    def _fits(self, name: str, trace: Trace, *, by_name: bool) -> bool:
        if not any(task.script for task, _ in trace.tasks) or trace.doing("watch", "nothing"):
            return False
        calls = trace.doing(name, *["fix"] * (name in ("lint", "format")))
        if not any(map(self._owns, calls)) and not self._is_own(trace):
            return False
        if name == "format":
            only_checks = trace.doing("check", "test") or (trace.doing("lint") and not calls)
            return bool(self._formats(trace) or ((by_name or calls) and not only_checks))
        if name == "install":
            is_whole = any(self._owns(call) and not typed.is_partial(call) for call in calls)
            return is_whole and not trace.doing("system", "test")
        return by_name or (bool(calls) and not (name == "lint" and trace.doing("test")))

    def _is_own(self, trace: Trace) -> bool:
        """For a task that shows none of the project's programs. The main part has it, unless another plainly does."""
        general, ecosystem = self._tracer.general, self._tracer.ecosystems[trace.tasks[0].task.runner]
        if ecosystem not in general:
            return self._project.ecosystem in (ecosystem, "")
        foreign = [call.program and call.program.ecosystem not in general for call in trace.calls]
        return self._is_main and not (foreign and all(foreign) and self._project.ecosystem not in ("", *general))

    def _is_late(self, name: str, answer: Answer) -> bool:
        """Whether a command that CI runs directly is better."""
        assert answer.trace
        task = answer.trace.tasks[0].task
        if name == "format":
            is_named = _key(task) in _TASK_NAMES[name][0].split()
            return task.fallback or not (self._formats(answer.trace) or is_named)
        if name == "lint" and not self._is_in_ci(task) and (in_ci := self._from_ci(name)) and not in_ci.task:
            # A task that CI has left behind may name a linter that is no longer in use.
            linters, theirs = answer.trace.doing("lint", "fix", "check"), in_ci.trace and in_ci.trace.calls[0].program
            is_other = all(self._owns(call) and call.program != theirs for call in linters)
            return task.fallback or (bool(linters) and is_other)
        is_heavy = answer.trace.doing("system") or _is_isolated(answer.trace)
        if name == "test" and _key(task) not in _TASK_NAMES[name][0].split():
            is_heavy = is_heavy or answer.trace.doing("lint", "check")
        needs_more = bool(is_heavy) and not self._is_in_ci(task)
        return task.fallback or needs_more or self._prefers_usual(name, task)

    def _from_ci(self, name: str) -> Answer | None:
        found = []
        for run in self._runs:
            kinds = ("format", "check") if name == "format" else (name,)
            calls = list(filter(self._owns, run.trace.doing(*kinds)))
            if run.trace.tasks and name != "format":
                task, folder = run.trace.tasks[0]
                is_whole = task.listed and task.answers and folder == self._project.folder and name != "build"
                is_whole &= not (task.runner == "script" and "/." in f"/{task.source}")
                is_whole &= not self._prefers_usual(name, task)
                if calls and is_whole and self._fits(name, run.trace, by_name=False):
                    answer = self._answer(self._tracer.of_task(task, folder))
                    found.append(((run.unusual, all(map(typed.is_partial, calls)), len(answer.line)), answer))
                continue
            for call in (call for call in calls if call.folder == self._project.folder):
                if line := typed.whole(call, self._project, rewriting=name == "format"):
                    answer = Answer(line, call.source, trace=Trace([call], []))
                    found.append(((run.unusual, not typed.is_exact(call), len(line)), answer))
        usable = [each for each in found if not (each[0][0] and name in self._project.usual)]
        return min(usable, key=lambda each: each[0])[1] if usable else None

    def _check_in_ci(self) -> Answer | None:
        """Where there is no linter, a check of the format or of types is the nearest thing."""
        for run in self._runs:
            for call in filter(self._owns, run.trace.doing("check", "types") if not run.trace.tasks else ()):
                if (
                    call.folder == self._project.folder
                    and typed.is_exact(call)
                    and (line := typed.whole(call, self._project))
                ):
                    return Answer(line, call.source, trace=Trace([call], []))
        return None

    def _usual(self, name: str) -> Answer | None:
        if not (usual := self._project.usual.get(name)):
            return None
        traces = self._tracer.of_script(usual.line.partition("<")[0], "", usual.source)
        return Answer(*usual, trace=Trace([call for trace in traces for call in trace.calls], []))

    def _one_test(self, test: Answer | None) -> Answer | None:
        if test is None or test.trace is None:
            return None
        if not test.implied:
            for call in filter(self._owns, test.trace.doing("test")):
                if line := typed.one_test(call, self._project):
                    return Answer(line, call.source, implied=True)
        return self._usual("test one")

    def _install(self, found: dict[str, Answer | None]) -> Answer | None:
        programs = {name: _programs(answer) for name, answer in found.items() if answer}
        for_tests = programs.get("test", [])
        is_enough = (
            answer
            for answer in self._tasks("install")
            if answer.trace and not self._tracer.runners[answer.trace.tasks[0].task.runner].installed
            if self._project.is_enough(answer.trace.doing("install"), for_tests)
        )
        if not (install := next(is_enough, None)):
            needed = list(dict.fromkeys(program for each in programs.values() for program in each))
            install = (usual := self._project.install(self._installs(), needed)) and Answer(*usual)
        if install and (build := found["build"]) and self._builds_before_tests(build, found["test"]):
            is_included = install.trace and any(task == build.task for task, _ in install.trace.tasks)
            return install if is_included else install._replace(line=f"{install.line} && {build.line}")
        return install

    def _builds_before_tests(self, build: Answer, test: Answer | None) -> bool:
        """Whether CI always does."""
        if not (test and test.task and build.task and self._project.may_need_build) or self._project.folder:
            return False
        built, tested, steps = set(), [], [task for task, _ in test.trace.tasks] if test.trace else []
        for run in self._runs:
            tasks = [task for task, _ in run.trace.tasks]
            if build.task in tasks[:1]:
                built.add(run.job)
            if any(task in steps for task in tasks[:1]) and run.trace.doing("test"):
                tested.append(run.job in built)
        return bool(tested) and all(tested) and build.task not in steps

    def _installs(self) -> list[list[Call]]:
        """How each job of CI, and each test task, installs; those that run the tests first."""
        jobs: dict[tuple[str, str], list[Call]] = {}
        for run in sorted(self._runs, key=lambda run: run.unusual):
            jobs.setdefault(run.job, []).extend(run.trace.calls)
        found = []
        for every in (*jobs.values(), *(trace.calls for trace in self._named("test"))):
            calls = [call for call in every if self._owns(call) and not typed.is_partial(call)]
            test = next((n for n, call in enumerate(calls) if call.kind == "test"), None)
            # The launcher of a test command may install too, as `uv run --group test` does.
            installs = [call for call in calls[:test] if call.kind == "install"]
            found.append((test is None, installs + ([] if test is None else [calls[test]])))
        return [calls for _, calls in sorted(found, key=lambda each: each[0]) if calls]

    def _answer(self, trace: Trace) -> Answer:
        task = trace.tasks[0].task
        return Answer(typed.task(trace, self._project, self._tracer), task.source, trace=trace)

    def _owns(self, call: Call) -> bool:
        project = self._project
        is_below = not project.folder or call.folder == project.folder or call.folder.startswith(project.folder + "/")
        return call.program is not None and call.program.ecosystem == project.ecosystem and is_below

    def _formats(self, trace: Trace) -> bool:
        return bool(trace.doing("format")) or any(call.program and call.program.formats for call in trace.doing("fix"))

    def _is_in_ci(self, task: Task) -> bool:
        return not self._in_ci.isdisjoint([(task.source, task.invoke), (task.source, task.script)])

    def _prefers_usual(self, name: str, task: Task) -> bool:
        return self._project.prefers_usual(name, task, in_ci=self._is_in_ci(task))


def _key(task: Task) -> str:
    return re.sub("[-_.]", ":", task.name.lower())


def _is_isolated(trace: Trace) -> bool:
    """Whether a runner, such as tox, makes an environment for the task."""
    runners = {task.runner for task, _ in trace.tasks}
    return any(call.launcher and call.launcher[0] in runners for call in trace.doing("install"))


def _programs(answer: Answer) -> list[str]:
    """The programs that must be installed for it. A runner that installs what its tasks need is enough by itself."""
    calls, tasks = answer.trace or ([], [])
    words = [task.invoke.partition(" ")[0] for task, _ in tasks]
    isolated = answer.trace and _is_isolated(answer.trace)
    return words + [program_name(word) for call in calls if not isolated for word in (*call.launcher, call.words[0])]
