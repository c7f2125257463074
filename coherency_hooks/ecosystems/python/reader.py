"""Python: pyproject.toml, requirements files, Pipfile, setup.cfg, setup.py and Conda environments."""

import re
from collections.abc import Iterator
lazy import configparser

from packaging.utils import canonicalize_name

from coherency_hooks.base.errors import BadInput
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node
from coherency_hooks.ecosystems.python.requirements import read_file, read_files, require
lazy from coherency_hooks.ecosystems.python import setup_script
lazy from coherency_hooks.ecosystems.syntax import expand

_DEVELOPMENT = re.compile(r"dev(?!ice)|(?<!la)test|lint|doc(?!ker)|typing|mypy|(?<![a-z])ci(?![a-z])|build|bench")
_SETUP_SCOPES = {"install_requires": "", "setup_requires": "build", "tests_require": "test"}
_PIPFILE_SETTINGS = ("source", "requires", "scripts", "pipenv", "pipfile")
_FOR_ANY_MANAGER = {"pdm": ("build", "version"), "uv": ("build-backend", "dependency-groups", "pip")}
"""Settings of a tool that do not show that it manages the project."""


def pyproject(file: Document) -> None:
    data = file.data()
    project, tool = data["project"], data["tool"]
    poetry, flit = tool["poetry"], tool["flit"]["metadata"]
    if project or poetry or flit:
        file.package(project["name"].text() or poetry["name"].text() or flit.text_or("dist-name", "module"))
    file.runtime("Python", project["requires-python"].text() or flit["requires-python"].text())
    file.licence(project["license"].text_or("text") or poetry["license"].text())
    for needs, scope in _lists(data):
        require(file, (_with_source(need, tool["uv"]["sources"]) for need in needs), scope)
    _require_table(file, poetry["dependencies"], "")
    _require_table(file, poetry["dev-dependencies"], "dev")
    for group, table in poetry["group"].items():
        _require_table(file, table["dependencies"], group)
    _pixi(file, tool["pixi"])
    _dynamic(file, data)
    file.workspaces(tool["uv"]["workspace"]["members"].texts())
    file.workspaces("!" + folder for folder in tool["uv"]["workspace"]["exclude"].texts())
    for name, table in tool.items():
        if name not in _FOR_ANY_MANAGER or any(key not in _FOR_ANY_MANAGER[name] for key, _ in table.items()):
            file.uses(name, "settings")
    if tool["hatch"]["envs"]["default"] or tool["hatch"]["envs"]["test"]:
        file.add("package_managers", "Hatch")
    if tool["ruff"]["format"]:
        file.uses("ruff-format")


def requirements(file: Document) -> None:
    if file.name.endswith(".txt") and file.input_at(file.path.rpartition("/")[2][:-3] + "in"):
        return  # compiled from the .in file, so it lists indirect dependencies too
    folder, name = ["", *file.path.lower().split("/")][-2:]
    if folder == "extras":
        read_file(file, f"extra {name.rpartition('.')[0]}")
    else:
        read_file(file, "dev" if _DEVELOPMENT.search(f"{folder}/{name}") else "")


def pixi(file: Document) -> None:
    _pixi(file, file.data())


def pipfile(file: Document) -> None:
    data = file.data("toml")
    file.runtime("Python", data["requires"].text_or("python_full_version", "python_version"))
    for category, table in data.items():
        if category not in _PIPFILE_SETTINGS:
            _require_table(file, table, category.removesuffix("packages").rstrip("-"))


def setup_cfg(file: Document) -> None:
    config = _ini(file)
    options = {key.replace("-", "_"): text for key, text in config.items("options")} if "options" in config else {}
    if name := config.get("metadata", "name", fallback=""):
        file.package(name.strip("\"'"))
    python = options.get("python_requires") or config.get("metadata", "python_requires", fallback="")
    file.runtime("Python", python.strip("\"'"))
    file.licence(config.get("metadata", "license", fallback=""))
    lists = [(options.get(key, ""), scope) for key, scope in _SETUP_SCOPES.items()]
    for section in config.sections():
        file.uses(section.removeprefix("tool:"))
        if section in ("options.extras_require", "extras"):
            lists += [(_filled(needs, config[section]), f"extra {extra}") for extra, needs in config.items(section)]
    for needs, scope in lists:
        if needs.strip().startswith("file:"):
            read_files(file, needs.strip()[5:].replace(",", " ").split(), scope)
        else:
            # On one line a semicolon separates requirements, unless a marker follows it.
            require(file, needs.splitlines() if "\n" in needs else re.split(r""";(?![^;]*["'])""", needs), scope)


def setup_py(file: Document) -> None:
    if (given := setup_script.setup_arguments(file)) is None:
        return
    texts = {key: value for key, value in given.items() if isinstance(value, str) and "{}" not in value}
    file.package(texts.get("name", ""))
    file.runtime("Python", texts.get("python_requires", ""))
    file.licence(texts.get("license", ""))
    if given.get("python_requires") and "python_requires" not in texts:
        file.computed("python_requires")
    if "*" in given and "install_requires" not in given:
        file.computed("an argument of setup()")
    lists = [(key, given.get(key, []), scope) for key, scope in _SETUP_SCOPES.items()]
    extras = given.get("extras_require") or {}
    for extra, needs in extras.items() if isinstance(extras, dict) else [("*", setup_script.Unknown())]:
        name = extra.partition(":")[0]  # a marker may follow the name, or stand alone
        lists.append(("extras_require", needs, name and f"extra {name}"))
    for key, needs, scope in lists:
        for need in setup_script.flat(needs):
            if isinstance(need, str):
                require(file, need.splitlines(), scope)
                continue
            # A function that reads the file may add the folder itself.
            paths = [next(filter(file.input_at, (name, f"requirements/{name}")), "") for name in need.files]
            read_files(file, filter(None, paths), scope)
            if not paths or not all(paths):
                file.computed(f"a part of {key}")


def conda(file: Document) -> None:
    for need in file.data()["dependencies"].each():
        if need.is_table:
            lines = need["pip"].texts()
            require(file, lines)
            read_files(file, [line[2:].strip().removeprefix("file:") for line in lines if line.startswith("-r")])
        elif match := re.match(r"(?:[^:\s]++::)?([\w.-]+) *(.*)", need.text()):
            if match[1] == "python":
                file.runtime("Python", match[2].lstrip("="))
            else:
                file.depends(match[1], match[2])
        else:
            file.problem("a requirement is not valid")


def _ini(file: Document, strict: bool = True) -> configparser.ConfigParser:
    config = configparser.ConfigParser(interpolation=None, strict=strict, inline_comment_prefixes=("#",))
    try:
        config.read_string(file.text())
    except configparser.DuplicateOptionError, configparser.DuplicateSectionError:
        file.problem("a key or a section is repeated, and only the last value of a key is read")
        return _ini(file, strict=False)
    except configparser.Error:
        raise BadInput("not valid INI") from None
    return config


def _filled(text: str, section: configparser.SectionProxy) -> str:
    """With each `%(key)s` replaced. The interpolation of configparser has no limit on size."""
    for _ in range(3):
        text = expand(text, r"%\(([\w-]+)\)s", section.get)
    return text


def _lists(data: Node) -> Iterator[tuple[list[str], str]]:
    """Each list of requirements in pyproject.toml, with its scope."""
    tool = data["tool"]
    hatch, flit = tool["hatch"], tool["flit"]["metadata"]
    hooks = [hook for name, hook in hatch["metadata"]["hooks"].items() if name != "requirements_txt"]
    for owner in (data["project"], *hooks):
        yield owner["dependencies"].texts(), ""
        yield from ((needs.texts(), f"extra {extra}") for extra, needs in owner["optional-dependencies"].items())
    yield flit["requires"].texts(), ""
    yield from ((needs.texts(), f"extra {extra}") for extra, needs in flit["requires-extra"].items())
    for groups in (data["dependency-groups"], tool["pdm"]["dev-dependencies"]):
        for group, needs in groups.items():
            yield [need.text() for need in needs.each() if not need.is_table], group  # a table includes a group
    yield tool["uv"]["dev-dependencies"].texts() + tool["rye"]["dev-dependencies"].texts(), "dev"
    for name, environment in hatch["envs"].items():
        lines = environment["dependencies"].texts() + environment["extra-dependencies"].texts()
        yield lines, "dev" if name == "default" else name
    yield data["build-system"]["requires"].texts(), "build"
    for owner in (hatch["build"], *(target for _, target in hatch["build"]["targets"].items())):
        yield from ((hook["dependencies"].texts(), "build") for _, hook in owner["hooks"].items())


def _dynamic(file: Document, data: Node) -> None:
    """Reads the dependencies that the build backend takes from other files."""
    tool = data["tool"]
    dynamic, hooks = tool["setuptools"]["dynamic"], tool["hatch"]["metadata"]["hooks"]
    listed = hooks["requirements_txt"]
    read_files(file, dynamic["dependencies"]["file"].texts() + listed["files"].texts() + listed["filename"].texts())
    for extra, names in dynamic["optional-dependencies"].items() + listed["optional-dependencies"].items():
        read_files(file, (names["file"] if names.is_table else names).texts(), f"extra {extra}")
    elsewhere = tool["poetry"] or listed or any(map(file.input_at, ("setup.py", "setup.cfg")))
    for key in ("dependencies", "optional-dependencies"):
        given = elsewhere or dynamic[key] or any(hook[key] for _, hook in hooks.items())
        if key in data["project"]["dynamic"].texts() and not given:
            file.computed(f"project.{key}")


def _with_source(need: str, sources: Node) -> str:
    """uv says in a table of its own where a requirement without a version comes from."""
    if not sources or not re.fullmatch(r"[\w.-]+", name := need.partition("[")[0]):
        return need
    source = sources[name] or sources[canonicalize_name(name)]
    place = source.is_table and not need.partition("]")[2] and _specifier(source)
    return f"{name} @ {place}" if place and " " not in place else need


def _pixi(file: Document, data: Node) -> None:
    for scope, feature in (("", data), *data["feature"].items()):
        for owner in (feature, *(target for _, target in feature["target"].items())):
            for key in ("dependencies", "pypi-dependencies", "host-dependencies", "build-dependencies"):
                _require_table(file, owner[key], "build" if key.startswith(("host", "build")) else scope)


def _require_table(file: Document, table: Node, scope: str) -> None:
    for name, need in table.items():
        specifier = " || ".join(map(_specifier, need.each() if isinstance(need.value, list) else [need]))
        if name == "python":
            file.runtime("Python", specifier)
        else:
            file.depends(canonicalize_name(name.partition("[")[0]), specifier, scope)


def _specifier(need: Node) -> str:
    if need.is_table and need["git"] and (revision := need.text_or("rev", "tag", "branch", "ref")):
        return f"{need['git'].text()}@{revision}"
    return "workspace" if need.is_table and need["workspace"] else need.text_or("version", "git", "url", "path", "file")
