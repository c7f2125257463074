"""The tasks of tox, Nox, Hatch, PDM, Pipenv, pixi, Poe and taskipy."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
lazy import ast
lazy import configparser
lazy import warnings

from coherency_hooks.base.errors import BadInput
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node, lenient
from coherency_hooks.ecosystems.tasks import DEFAULT, Task, quoted, without_comments

_TOX_SETTINGS = ("changedir", "change_dir", "setenv", "set_env", "commands_pre")
_FACTOR = re.compile(r"([\w!,.{}-]++): ++(.*)")


def declared(file: Document) -> Iterator[Task]:
    data = lenient(file.data("toml").value)
    tool = data["tool"] if file.name == "pyproject.toml" else lenient({file.name.removesuffix(".toml"): data.value})
    yield from _table(file, tool["pdm"]["scripts"], "pdm", "pdm run ")
    yield from _table(file, tool["poe"]["tasks"], "poe", "poe ")
    yield from _table(file, tool["taskipy"]["tasks"], "taskipy", "task ")
    yield from _table(file, tool["pipfile"]["scripts"], "pipenv", "pipenv run ")
    for feature in (tool["pixi"], *(each for _, each in tool["pixi"]["feature"].items())):
        yield from _table(file, feature["tasks"], "pixi", "pixi run ")
    for name, env in tool["hatch"]["envs"].items():
        yield from _table(file, env["scripts"], "hatch", "hatch run ", "" if name == "default" else f"{name}:")
    if legacy := tool["tox"]["legacy_tox_ini"].text():
        yield from _tox(file, _ini(legacy))
    elif tool["tox"]:
        sections = {f"testenv:{name}": env for name, env in tool["tox"]["env"].items()}
        sections["testenv"] = tool["tox"]["env_run_base"]
        yield from _tox(file, {name: {k: _lines(v) for k, v in env.items()} for name, env in sections.items()})


def _table(file: Document, table: Node, runner: str, start: str, scope: str = "") -> Iterator[Task]:
    names = {name for name, _ in table.items()}
    for name, task in table.items():
        needs = []
        if task.is_table:
            needs = task["deps"].texts() + task["depends-on"].texts()
            keys = ("cmd", "shell", "script", "call", "composite", "sequence", "ref")
            key = next((key for key in keys if task[key]), "cmd")
            task = lenient(" ".join(task[key].texts())) if key == "cmd" else task[key]
        script = without_comments("\n".join(step.text_or("cmd", "shell", "ref") for step in task.each()).split("\n"))
        # A step that starts with another task's name runs that task.
        lines = [(line.removeprefix("- ").partition(" ")[0], line) for line in script.split("\n")]
        needs += [scope + first for first, _ in lines if first in names and first != name]
        shell = _without_arguments("\n".join(line for first, line in lines if first not in names or first == name))
        if name[:1] != "_":
            yield Task(runner, scope + name, start + quoted(scope + name), script, file.path, shell, needs)


def _without_arguments(text: str) -> str:
    """Puts its default in the place of `{posargs:default}`."""
    return re.sub(r"\{(?:posargs|args)(?::([^{}]*+))?\}|\[\]", r"\1", text)


def _lines(value: Node) -> str:
    """A setting of tox in TOML, as an INI file would write it."""
    if value.is_table:
        return json.dumps(value.value)
    words = [[word.text() or " ".join(word["default"].texts()) for word in line.each()] for line in value.each()]
    return "\n".join(map(" ".join, words))


def tox_ini(file: Document) -> Iterator[Task]:
    return _tox(file, _ini(file.text()))


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True, inline_comment_prefixes=("#",))
    try:
        # The parser takes quadratic time on a long run of spaces.
        parser.read_string(re.sub(r"(?<=\S)[ \t]{2,}", " ", text))
    except configparser.Error, AttributeError:
        raise BadInput("not a valid INI file") from None
    return {name: {key: value or "" for key, value in parser.items(name)} for name in parser.sections()}


def _tox(file: Document, sections: Mapping[str, Mapping[str, str]]) -> Iterator[Task]:
    base = sections.get("testenv", {})
    envs = {name.partition(":")[2]: env for name, env in sections.items() if name.startswith("testenv:")}
    factors = {match[1] for line in base.get("commands", "").split("\n") if (match := _FACTOR.match(line))}
    envs = {"py": {}, **dict.fromkeys(sorted(filter(str.isalpha, factors))[:20], frozendict[str, str]()), **envs}
    for name, own in envs.items():
        settings = {key: _for_env(name, value, sections) for key, value in {**base, **own}.items()}
        if not (script := settings.get("commands")) or "{" in name:
            continue
        extras = ",".join(re.findall(r"[\w.-]+", settings.get("extras", "")))
        groups = [f"--group {group}" for group in re.findall(r"[\w.-]+", settings.get("dependency_groups", ""))]
        needs = [line if line[0] == "-" else quoted(line) for line in settings.get("deps", "").split("\n") if line]
        install = " ".join(["pip install", f".[{extras}]", *groups, *needs])
        folder = settings.get("changedir") or settings.get("change_dir")
        shell = _without_arguments("\n".join([install, f"cd {folder}" if folder else "", script]))
        shell = re.sub(r"\{env_?python\}", "python", re.sub(r"\{(?:toxinidir|tox_root|env_?bin_?dir)\}/?", "", shell))
        shell = re.sub(r"\{env:\w++:([^{}]*+)\}", r"\1", shell).replace("{", "${")
        context = "\n".join(f"{key} = {settings[key]}" for key in _TOX_SETTINGS if settings.get(key))
        task = Task("tox", name, f"tox -e {quoted(name)}", script, file.path, shell, context=context)
        yield task._replace(name="test") if name == "py" and not {"test", "tests"} & envs.keys() else task
        if name == "py":
            yield task._replace(name=DEFAULT, invoke="tox", listed=False)


def _for_env(env: str, value: str, sections: Mapping[str, Mapping[str, str]]) -> str:
    """The lines of a setting that apply to one environment."""
    value = re.sub(
        r"\{\[([^\[\]{}]++)\](\w++)\}", lambda m: sections.get(m[1], {}).get(m[2], "")[:2000], value, count=9
    )
    lines = []
    for line in value.replace("\\\n", " ").split("\n"):
        if condition := _FACTOR.match(line):
            choices = [choice.split("-") for choice in condition[1].split(",")]
            holds = any(all((f.lstrip("!") in env.split("-")) != f.startswith("!") for f in each) for each in choices)
            line = condition[2] * holds
        lines.append(line)
    return without_comments(lines)


def noxfile(file: Document) -> Iterator[Task]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(file.text())
        yield from _sessions(file, module.body)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        raise BadInput("not valid Python") from None


def _sessions(file: Document, body: Sequence[ast.stmt]) -> Iterator[Task]:
    """Every function and constant is a task, so that a change to one that a session uses counts."""
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    constants = {ast.unparse(node.targets[0]): node for node in body if isinstance(node, ast.Assign)}
    for name, constant in constants.items():
        yield Task("nox", f" {name}", "", ast.unparse(constant), file.path, shell="", listed=False)
    for name, function in functions.items():
        lines, needs = [], []
        for node in ast.walk(function):
            if isinstance(node, ast.Name) and (node.id in functions or node.id in constants):
                needs.append(f" {node.id}")
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                words = " ".join(
                    quoted(str(a.value)) if isinstance(a, ast.Constant) else "$ARGUMENT" for a in node.args
                )
                if start := {"run": " ", "run_install": " ", "install": "pip install "}.get(node.func.attr):
                    lines.append((start + words).strip())
        function.body = function.body[ast.get_docstring(function) is not None :]
        script = "\n".join(line for line in lines if not line.startswith("pip install"))
        task = Task("nox", f" {name}", "", script, file.path, "\n".join(lines), needs, ast.unparse(function))
        task = task._replace(is_program=True)
        yield task._replace(listed=False)
        for decorator in filter(lambda each: "session" in ast.unparse(each).partition("(")[0], function.decorator_list):
            given = re.search(r"\bname='([^']+)'", ast.unparse(decorator))
            yield task._replace(name=(shown := given[1] if given else name), invoke=f"nox -s {quoted(shown)}")
