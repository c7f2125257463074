"""Python: pyproject.toml, requirements files, Pipfile, setup.cfg, setup.py and Conda environments."""

import ast
import configparser
import re
import warnings
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from coherency_hooks.base.errors import BadInput
from coherency_hooks.ecosystems.document import Document, Node

_DEVELOPMENT = re.compile(r"dev|test|lint|doc|typing|\bci\b|build|bench")


def pyproject(file: Document) -> None:
    data = file.data()
    project, tool = data["project"], data["tool"]
    if project or tool["poetry"]:
        file.package(project["name"].text() or tool["poetry"]["name"].text())
    file.runtime("Python", project["requires-python"].text())
    file.licence(project["license"].text_or("text") or tool["poetry"]["license"].text())
    _require(file, project["dependencies"].texts())
    for extra, needs in project["optional-dependencies"].items():
        _require(file, needs.texts(), f"extra {extra}")
    for groups in (data["dependency-groups"], tool["pdm"]["dev-dependencies"]):
        for group, needs in groups.items():
            _require(file, (need.text() for need in needs.each() if not need.is_table), group)
    _require(file, tool["uv"]["dev-dependencies"].texts(), "dev")
    _require(file, data["build-system"]["requires"].texts(), "build")
    _require_table(file, tool["poetry"]["dependencies"], "")
    _require_table(file, tool["poetry"]["dev-dependencies"], "dev")
    for group, table in tool["poetry"]["group"].items():
        _require_table(file, table["dependencies"], group)
    _dynamic(file, tool["setuptools"]["dynamic"]["dependencies"]["file"].texts())
    file.workspaces(tool["uv"]["workspace"]["members"].texts())
    file.workspaces("!" + folder for folder in tool["uv"]["workspace"]["exclude"].texts())
    for name, _ in tool.items():
        file.uses(name)
    if tool["ruff"]["format"]:
        file.uses("ruff-format")
    _tasks(file, tool["poe"]["tasks"], "poe")
    _tasks(file, tool["pdm"]["scripts"], "pdm run")
    _tasks(file, tool["taskipy"]["tasks"], "task")
    _tasks(file, tool["hatch"]["envs"]["default"]["scripts"], "hatch run")


def requirements(file: Document) -> None:
    if file.name.endswith(".txt") and file.input_at(file.path.rpartition("/")[2][:-3] + "in"):
        return  # compiled from the .in file, so it lists indirect dependencies too
    folder_and_name = "/".join(file.path.lower().split("/")[-2:])
    _requirement_files(file, "dev" if _DEVELOPMENT.search(folder_and_name) else "")


def pipfile(file: Document) -> None:
    data = file.data("toml")
    file.runtime("Python", data["requires"].text_or("python_full_version", "python_version"))
    _require_table(file, data["packages"], "")
    _require_table(file, data["dev-packages"], "dev")
    _tasks(file, data["scripts"], "pipenv run")


def setup_cfg(file: Document) -> None:
    config = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        config.read_string(file.text())
    except configparser.Error:
        raise BadInput("not valid INI") from None
    if name := config.get("metadata", "name", fallback=""):
        file.package(name)
    file.runtime("Python", config.get("options", "python_requires", fallback="").strip("\"'"))
    file.licence(config.get("metadata", "license", fallback=""))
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
        raise BadInput("not valid Python") from None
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
                if node.arg in ("install_requires", "extras_require", "python_requires"):
                    file.computed(node.arg)
    data = file.node(arguments)
    file.package(data["name"].text())
    file.runtime("Python", data["python_requires"].text())
    file.licence(data["license"].text())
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
        else:
            file.problem("a requirement is not valid")


def _dynamic(file: Document, names: list[str]) -> None:
    """Reads dependencies that setuptools takes from other files."""
    for other in _included(file, names):
        _requirement_files(other, "")


def _requirement_files(first: Document, scope: str) -> None:
    def read(file: Document) -> Iterator[Document]:
        text = file.text().replace("\\\n", " ")
        _require(file, text.splitlines(), scope)
        names = re.findall(r"""^[ \t]*(?:-r|--requirement)[ =]*(?:"([^"\n]+)"|(\S+))""", text, re.M)
        return _included(file, [quoted or bare for quoted, bare in names])

    first.read_with_includes(read)


def _included(file: Document, names: list[str]) -> Iterator[Document]:
    for name in names:
        if not (other := file.input_at(name.replace("\\", "/"))):
            file.problem("a file of requirements that it includes is not in the repository")
        elif "requirements" not in other.path.lower():  # the table already matches a file with such a name
            yield other


def _require(file: Document, lines: Iterable[str], scope: str = "") -> None:
    for line in lines:
        line = re.split(r"(?:^|\s)#|\s--", line, maxsplit=1)[0].strip()
        if egg := re.search(r"#egg=([\w.-]+)", line):
            file.depends(canonicalize_name(egg[1]), line[: egg.start()].removeprefix("-e").strip(), scope)
        elif place := re.match(r"(?:-e +)?((?:[\w+]+://|file:|\.{0,2}/\w).*)", line):
            file.depends("(unnamed)", place[1], scope)
        elif line and not line.startswith(("-", ".")):  # an option, or the project itself
            try:
                need = Requirement(line)
            except InvalidRequirement, RecursionError:
                file.problem("a requirement is not valid")
            else:
                file.depends(canonicalize_name(need.name), need.url or str(need.specifier), scope)


def _require_table(file: Document, table: Node, scope: str) -> None:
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
