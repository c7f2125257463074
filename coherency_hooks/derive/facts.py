"""Flattens a value into facts, which can be listed for a reader or compared between two versions."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

ANSWERS = ("install", "test", "test one", "lint", "format", "build")
"""The names of the commands that an agent asks for first."""
BROKEN = "broken file"
"""The group of a file that could not be read at all. Its fact's value says why."""
MAIN_LANGUAGE = "main language"
"""The group of the one fact that lies in the order of a list."""

type Label = tuple[str, str, str]
"""A fact's group, name and source. It is unique within a value, and identifies the fact across versions."""


class Fact(NamedTuple):
    group: str
    name: str
    value: str
    source: str
    typed: str = ""
    """This and the members below are for a command, whose `value` is its script: what one types, if that differs."""
    recipe: str = ""
    """The digest of what the script runs in turn."""
    is_implied: bool = False

    @property
    def label(self) -> Label:
        return self.group, self.name, self.source


class Derived(NamedTuple):
    value: Any
    hidden: dict[Label, Any]
    """For each fact with a hidden part, what the file says. It must never be stored or shown.

    The value shows which facts these are, so two equal values have the same labels.
    """


# Each list of the shipped schemas and what one entry of it is called, most important first.
_GROUPS = {
    ("profile", "stack"): {
        "languages": "language",
        "runtimes": "runtime",
        "package_managers": "package manager",
        "frameworks": "framework",
        "test_tools": "test tool",
        "build_tools": "build tool",
        "other_languages": "other language",
    },
    ("profile", "dependencies"): {
        "licenses": "licence",
        "lock_files": "lock file",
        "direct": "dependency",
        "manifests": "manifest",
    },
    ("profile", "topology"): {
        "layout": "folder",
        "workspaces": "workspace",
        "services": "service",
        "data_stores": "data store",
        "api_styles": "API style",
        "deployment": "deployment",
        "ci": "CI",
        "packages": "package",
        "source_folders": "source folder",
    },
    ("profile", "conventions"): {
        "commands": "command",
        "formatters": "formatter",
        "linters": "linter",
        "instruction_files": "instruction file",
        "git_hooks": "hook manager",
        "guides": "guide",
    },
    ("profile", "vocabulary"): {"terms": "term"},
    ("capabilities", "mcp_servers"): {"declared": "MCP server"},
    ("capabilities", "skills"): {"declared": "skill"},
    ("capabilities", "subagents"): {"declared": "subagent"},
    ("capabilities", "commands"): {"declared": "slash command"},
}
_MAIN = ("run", "url", "version", "specifier", "definition", "description", "detail")
_OF_A_COMMAND = ("name", "run", "source", "invoke", "digest")
_NOT_NOTES = ("name", "source", "folder")  # a package's folder is that of its source


def facts_of(schema: str, field: str, value: object) -> list[Fact]:
    """The facts of any JSON value, most important first. Those of other schemas have the group ""."""
    groups = _GROUPS.get((schema, field))
    found = _grouped(groups, value) if groups and isinstance(value, dict) else _flat(field, value)
    merged: dict[Label, dict[Fact, None]] = {}
    for fact in found:
        merged.setdefault(fact.label, {})[fact] = None
    return [next(iter(each)) if len(each) == 1 else _merged(list(each)) for each in merged.values()]


def label(key: str, listed_under: str, entry: object) -> Label:
    """The label of an entry in one of the lists of a shipped field."""
    schema, _, field = key.partition(".")
    return _entry(_GROUPS[schema, field].get(listed_under, "problem"), entry).label


def leaves(name: str, value: Any, twin: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each fact of a JSON value: its name, its value, and the same part of `twin`, which has the same shape."""
    if isinstance(value, dict) and value:
        for (key, each), other in zip(value.items(), twin.values(), strict=True):
            yield from leaves(f"{name}.{key if key.replace('-', '_').isidentifier() else _json(key)}", each, other)
    elif isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        for key, each, other in zip(_keys(value), value, twin, strict=True):
            yield from leaves(f"{name}[{key}]", each, other)
    else:
        yield name, value, twin


def _merged(facts: list[Fact]) -> Fact:
    """One fact for several with one label."""
    columns = zip(*((fact.value, fact.typed, fact.recipe) for fact in facts), strict=True)
    value, typed, recipe = ("; ".join(filter(None, dict.fromkeys(column))) for column in columns)
    return facts[0]._replace(value=value, typed=typed, recipe=recipe)


def _grouped(groups: dict[str, str], value: dict[str, Any]) -> Iterator[Fact]:
    rest = dict(value)
    if "languages" in groups and isinstance(languages := rest.get("languages"), list) and languages:
        yield Fact(MAIN_LANGUAGE, "", _text(languages[0]), "")
    for key, group in {"problems": "problem", **groups}.items():
        if isinstance(rest.get(key), list):
            yield from (_entry(group, entry) for entry in rest.pop(key))
    for key, each in rest.items():
        yield from _flat(key, each)


def _entry(group: str, entry: object) -> Fact:
    if not isinstance(entry, dict):
        return Fact(group, _text(entry), "", "")
    if group == "problem":
        message, source = _text(entry.get("message", "")), _text(entry.get("source", ""))
        return Fact(BROKEN, source, message, source) if entry.get("broken") else Fact(group, message, "", source)
    if group == "command":
        name, run, source, typed, recipe = (_text(entry.get(key, "")) for key in _OF_A_COMMAND)
        others = (_note(key, entry[key]) for key in sorted(entry) if key not in (*_OF_A_COMMAND, "implied"))
        return Fact(group, name, ", ".join([run, *others]), source, typed, recipe, entry.get("implied") is True)
    main = " ".join(_text(entry[key]) for key in _MAIN if key in entry)
    notes = ", ".join(_note(key, entry[key]) for key in sorted(entry) if key not in _MAIN + _NOT_NOTES)
    name, source = _text(entry.get("name", "")), _text(entry.get("source", ""))
    bracketed = notes and (main or "scope" in entry)
    return Fact(group, name, f"{main} ({notes})".lstrip() if bracketed else main or notes, source)


def _note(key: str, value: object) -> str:
    if key == "digest":
        return _text(value).rpartition(":")[2][:10]
    if key in ("scope", "transport"):
        return _text(value)
    if isinstance(value, list):
        return f"{key} {' '.join(map(_text, value))}"
    return key if value is True else f"{key} {_text(value)}"


def _flat(name: str, value: object) -> Iterator[Fact]:
    return (Fact("", path, _text(each), "") for path, each, _ in leaves(name, value, value))


def _keys(items: list[Any]) -> list[str]:
    """The items' names if they have them, since an insertion changes the index of every later item."""
    for key in ("name", "id", "path"):
        names = [_text(item[key]) for item in items if isinstance(item, dict) and key in item]
        if len(set(names)) == len(items):
            return names
    return [str(number) for number in range(len(items))]


def _text(value: object) -> str:
    return value if isinstance(value, str) else _json(value)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)
