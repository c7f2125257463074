"""Python: pyproject.toml, requirements files, Pipfile, setup.cfg, setup.py and Conda environments."""

import ast
import configparser
import re
import warnings
from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from coherency_hooks.derive.document import Document, Node
from coherency_hooks.derive.readers import licences

_DEVELOPMENT = re.compile(r"dev|test|lint|doc|typing|\bci\b|build|bench")


def pyproject(file: Document) -> None:
    data = file.data()
    project, tool = data["project"], data["tool"]
    if project or tool["poetry"]:
        file.package(project["name"].text() or tool["poetry"]["name"].text())
    file.runtime("Python", project["requires-python"].text())
    licences.declared(file, project["license"].text_or("text") or tool["poetry"]["license"].text())
    _require(file, project["dependencies"].texts())
    for extra, needs in project["optional-dependencies"].items():
        _require(file, needs.texts(), f"extra {extra}")
    for groups in (data["dependency-groups"], tool["pdm"]["dev-dependencies"]):
        for group, needs in groups.items():
            _require(file, (need.text() for need in needs.each() if not need.is_table), group)
    _require(file, tool["uv"]["dev-dependencies"].texts(), "dev")
    _require(file, data["build-system"]["requires"].texts(), "build")
    _pinned(file, tool["poetry"]["dependencies"], "")
    _pinned(file, tool["poetry"]["dev-dependencies"], "dev")
    for group, table in tool["poetry"]["group"].items():
        _pinned(file, table["dependencies"], group)
    _dynamic(file, tool["setuptools"]["dynamic"]["dependencies"]["file"].texts())
    for member in tool["uv"]["workspace"]["members"].texts():
        file.add("workspaces", member)
    for name, _ in tool.items():
        file.uses(name)
    if tool["ruff"]["format"]:
        file.uses("ruff-format")
    _tasks(file, tool["poe"]["tasks"], "poe")
    _tasks(file, tool["pdm"]["scripts"], "pdm run")
    _tasks(file, tool["taskipy"]["tasks"], "task")
    _tasks(file, tool["hatch"]["envs"]["default"]["scripts"], "hatch run")


def requirements(file: Document) -> None:
    own_name = "/".join(file.path.lower().split("/")[-2:])
    scope = "dev" if _DEVELOPMENT.search(own_name) else ""
    if file.name.endswith(".txt") and file.near(file.path.rpartition("/")[2][:-3] + "in"):
        return  # compiled from the .in file, so it lists indirect dependencies too
    _requirement_lines(file, file, scope, {file.path})


def pipfile(file: Document) -> None:
    data = file.data("toml")
    file.runtime("Python", data["requires"].text_or("python_full_version", "python_version"))
    _pinned(file, data["packages"], "")
    _pinned(file, data["dev-packages"], "dev")
    _tasks(file, data["scripts"], "pipenv run")


def setup_cfg(file: Document) -> None:
    config = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        config.read_string(file.text())
    except configparser.Error:
        file.problem("not valid INI")
        return
    file.runtime("Python", config.get("options", "python_requires", fallback=""))
    licences.declared(file, config.get("metadata", "license", fallback=""))
    needs = config.get("options", "install_requires", fallback="")
    if needs.startswith("file:"):
        _dynamic(file, needs[5:].replace(",", " ").split())
    else:
        _require(file, needs.splitlines())
    for section in config.sections():
        file.uses(section.removeprefix("tool:"))
        if section == "options.extras_require":
            for extra, needs in config.items(section):
                _require(file, needs.splitlines(), f"extra {extra}")


def setup_py(file: Document) -> None:
    """Only what is written as a literal, directly or through one variable."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.text())
    except SyntaxError, ValueError, RecursionError, MemoryError:
        file.problem("not valid Python")
        return
    assigned = [node for node in tree.body if isinstance(node, ast.Assign)]
    variables = {node.targets[0].id: node.value for node in assigned if isinstance(node.targets[0], ast.Name)}
    arguments = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.keyword) and node.arg:
            given = variables.get(node.value.id, node.value) if isinstance(node.value, ast.Name) else node.value
            try:
                value = ast.literal_eval(given)
                arguments[node.arg] = list(value) if isinstance(value, tuple) else value
            except ValueError, TypeError:
                if node.arg == "install_requires":
                    file.problem("install_requires is computed, so it is not listed")
    data = file.node(arguments)
    file.runtime("Python", data["python_requires"].text())
    licences.declared(file, data["license"].text())
    _require(file, "\n".join(data["install_requires"].texts()).splitlines())
    for extra, needs in data["extras_require"].items():
        _require(file, needs.texts(), f"extra {extra}")


def conda(file: Document) -> None:
    for need in file.data()["dependencies"].each():
        if need.is_table:
            _require(file, need["pip"].texts())
        elif match := re.match(r"(?:[\w-]+::)?([\w.-]+) *(.*)", need.text()):
            if match[1] == "python":
                file.runtime("Python", match[2].lstrip("="))
            else:
                file.depends(match[1], match[2])


def _dynamic(file: Document, names: list[str]) -> None:
    for name in names:
        if (other := file.near(name)) and "requirements" not in other.path.lower():
            _requirement_lines(file, other, "", {other.path})


def _requirement_lines(owner: Document, file: Document, scope: str, seen: set[str]) -> None:
    text = file.text().replace("\\\n", " ")
    _require(file, text.splitlines(), scope)
    if file is not owner:
        owner.packages += file.packages
    for name in re.findall(r"^(?:-r|--requirement)[ =]*(\S+)", text, re.M):
        other = file.near(name)
        # A file with such a name is read in its own right.
        if other and other.path not in seen and "requirements" not in other.path.lower() and len(seen) < 50:
            seen.add(other.path)
            _requirement_lines(owner, other, scope, seen)


def _require(file: Document, lines: Iterable[str], scope: str = "") -> None:
    for line in lines:
        line = re.split(r"(?:^|\s)#|\s--", line, maxsplit=1)[0].strip()
        if egg := re.search(r"#egg=([\w.-]+)", line):
            file.depends(canonicalize_name(egg[1]), line[: egg.start()].removeprefix("-e").strip(), scope)
        elif line and not re.match(r"[-./]|[\w+]+://|file:", line):
            try:
                need = Requirement(line)
            except InvalidRequirement, RecursionError:
                file.problem("a requirement is not valid")
            else:
                file.depends(canonicalize_name(need.name), need.url or str(need.specifier), scope)


def _pinned(file: Document, table: Node, scope: str) -> None:
    for name, need in table.items():
        choices = need.each() if isinstance(need.value, list) else [need]
        specifier = " || ".join(choice.text_or("version", "git", "url", "path") for choice in choices)
        if name == "python":
            file.runtime("Python", specifier)
        else:
            file.depends(canonicalize_name(name), specifier, scope)


def _tasks(file: Document, table: Node, runner: str) -> None:
    for name, task in table.items():
        if task.is_table:
            task = task["cmd"] or task["shell"] or task["script"] or task["call"]
        steps = [step.text_or("cmd", "ref") for step in task.each()]
        if name != "_":
            file.command(name, " && ".join(steps) or f"{runner} {name}", f"{runner} {name}")
