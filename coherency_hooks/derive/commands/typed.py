"""Turns a command that CI or a script runs into one that a contributor can type."""

import re
from collections.abc import Sequence
from itertools import pairwise

from coherency_hooks.derive.commands.shell import bare, has_option, values_of, without_options
from coherency_hooks.derive.commands.tracing import Trace, Tracer, program_words
from coherency_hooks.ecosystems import Call, Project, in_folder

_COMPUTED = re.compile(r"[$`]|\{\{|<<|%\w+%")
_NOISE = re.compile(
    r"-v+|-q+|--(?:no-)?(?:verbose|quiet|silent|colou?rs?|progress|ansi|interaction|locked|frozen|cov\w*|junit\w*)\b.*"
)
_FEW_TESTS = re.compile(r"(?:\./)?[\w-]++(?:/(?!unit|tests?/?$|\.\.\.|\*).+|\.(?:py|js|ts|rb|php|exs).*)")
# The variables without which tests do not start.
_NEEDED = re.compile(r"(?:\w*PATH|\w+_SETTINGS_MODULE|NODE_OPTIONS|\w+_ENV)=[^$`]*")


def is_partial(call: Call) -> bool:
    names_few = call.kind == "test" and any(_FEW_TESTS.fullmatch(word) for word in _positional(call.words[1:]))
    # An option that only leaves some tests out, such as `-m "not slow"`, still runs the rest.
    narrowing = values_of(call.words, call.program.narrows) if call.program else ()
    return names_few or any(not bare(value).startswith("not ") for _, value in narrowing)


def _positional(words: Sequence[str]) -> list[str]:
    return [word for before, word in pairwise(["", *words]) if word[0] != "-" and not before.startswith(("--", "-c"))]


def is_exact(call: Call) -> bool:
    """Whether it can be typed without guessing what a variable holds."""
    return not any(_COMPUTED.search(word) or word[0] == "+" for word in call.words)


def task(trace: Trace, project: Project, tracer: Tracer) -> str:
    """What one types for a task in the project's folder."""
    task = trace.tasks[0].task
    runner = tracer.runners[task.runner]
    if runner.installed:
        is_own = tracer.ecosystems[task.runner] == project.ecosystem
        return project.here(project.launch(task.invoke) if is_own else project.launch_if_installed(task.invoke))
    if not runner.inside and any(_needs_path(call, project) for call in trace.calls):
        return project.here(project.enter(task.invoke))
    return project.at_root(task)


def _needs_path(call: Call, project: Project) -> bool:
    """Whether it expects one of the project's programs on the PATH."""
    if call.program is None or call.program.bare or call.program.ecosystem != project.ecosystem:
        return False
    return not re.search("[/$]", [*call.launcher, *call.words][0]) and not project.is_entered(call.launcher)


def whole(call: Call, project: Project, *, rewriting: bool = False) -> str:
    """The command without what only CI needs. Empty if it cannot be typed. With `rewriting`, a check rewrites."""
    program = call.program
    if program is None or program.instead == "-" or is_partial(call) or _COMPUTED.search(call.words[0]):
        return ""
    start = program_words(program, call.words)
    rest = [] if program.goal else [word for word in call.words[1:] if word[0] != "+"]
    for word in start[1:] if rest else ():
        rest.remove(word)
    rest = without_options(rest, f"{program.noise} {program.checks * rewriting}")
    rest = _before_computed([word for word in rest if not _NOISE.fullmatch(word)])
    if rest[-1:] == ["--"]:
        rest.pop()
    if program.writes and rewriting and not has_option(rest, program.writes):
        if not any(word[0] != "-" for word in rest):
            return ""  # its files were computed
        rest.insert(0, program.writes.split()[0])
    if program.files and not any(word[0] != "-" for word in rest):
        rest.append(program.files)
    if program.once and not has_option(rest, program.once):
        rest.insert(0, program.once.split()[0])
    return _typed(call, project, " ".join([*(program.instead.split() or start), *rest]))


def one_test(call: Call, project: Project) -> str:
    """How to run one test with the runner that this command starts."""
    program = call.program
    if program is None or not program.one or _COMPUTED.search(call.words[0]):
        return ""
    if "{all}" in program.one:
        return (line := whole(call, project)) and program.one.replace("{all}", line)
    options = [f"{option} {value}" for option, value in values_of(call.words, program.carries)]
    carried = " ".join(option for option in options if not _COMPUTED.search(option))
    start = " ".join([*program_words(program, call.words), carried])
    if call.launcher and (environment := re.match(r"[\w./-]*venv/bin/", call.launcher[0])) and "/" not in call.words[0]:
        start = environment[0] + start
    line = program.one.replace("{}", start, 1).replace("{carried}", carried, 1)
    return _typed(call, project, re.sub("  +", " ", line))


def _typed(call: Call, project: Project, line: str) -> str:
    if _COMPUTED.search(call.folder):
        return ""
    if call.program and not call.program.bare and call.program.ecosystem == project.ecosystem:
        line = project.launch(line)
    variables = (
        [each for option, each in call.program.variables.items() if option in call.launcher] if call.program else []
    )
    return in_folder(call.folder, " ".join([*filter(_NEEDED.fullmatch, [*call.variables, *variables]), line]))


def _before_computed(words: Sequence[str]) -> list[str]:
    """Leaves out each word that holds a variable, and the option that it may be the value of."""
    kept: list[str] = []
    for word in words:
        if not _COMPUTED.search(word):
            kept.append(word)
        elif word[0] != "-" and kept and kept[-1][0] == "-" and "=" not in kept[-1] and not _is_flags(word):
            kept.pop()
    return kept


def _is_flags(word: str) -> bool:
    return re.search(r"(?i)flags|args|opts|options|\$\{?[@*]", word) is not None
