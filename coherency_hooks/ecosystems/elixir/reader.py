"""Elixir: mix.exs, read as text because it is a program."""

import re
from collections.abc import Iterator
from itertools import pairwise

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.syntax import Group, Tokens

_LEXER = syntax.lexer(
    r"#[^\n]*",
    "#",
    r"""~[a-zA-Z](?:(?s:\"\"\".*?(?:\"\"\"|\Z))|\([^)]*+\)?|\[[^\]]*+\]?|\{[^}]*+\}?|/[^/]*+/?|"[^"]*+"?"""
    r"|\|[^|]*+\|?|<[^>]*+>?)"
    r"""|(?<![\w:"']):(?:\w++|"[\w.-]++")""",
)
_DEFINES = ("def", "defp", "defmacro", "defmacrop")
_REQUIREMENT = re.compile(r"(?:[~<>=!]{1,2} *)?\d+\.\d")
_ORIGINS = ("git", "github", "path")
_OPTIONS = {*_ORIGINS, "in_umbrella", "only", "optional", "runtime", "override", "hex", "organization", "repo"}

type Definitions = dict[str, Tokens]
"""The value of each attribute and variable, and the bodies of each function."""


def mix(file: Document) -> None:
    tokens = syntax.parse(file, _LEXER)
    names = _definitions(tokens)
    lists = [syntax.arguments(group.items)[1] for group in syntax.groups(names.get("project", tokens))]
    lists += [syntax.arguments(group.items)[1] for group in syntax.groups(tokens) if group.opener == "["]
    settings = {key: value for named in reversed(lists) for key, value in named.items()}
    file.package(_text(settings.get("app", []), names))
    if version := _text(settings.get("elixir", []), names):
        file.runtime("Elixir", version)
    elif "elixir" in settings:
        file.computed("the version of Elixir")
    file.licence(" OR ".join(_texts(settings.get("licenses", []), names)))
    if apps := _text(settings.get("apps_path", []), names):
        file.workspaces(f"{apps}/{name}" for name in _texts(settings.get("apps", []), names) or ["*"])
    reached = _reached(file, settings["deps"], names) if "deps" in settings else names.get("deps", tokens)
    for items, listed in _tuples(reached, listed=False):
        _depends(file, items, names, listed and "deps" in settings)


def _definitions(tokens: Tokens) -> Definitions:
    names: Definitions = {}
    body: Tokens = []
    for statement in syntax.statements(tokens):
        match statement:
            case [verb, str(name), *rest] if verb in _DEFINES:
                body = names.setdefault(name, [])
                body += rest[rest.index("do") + 1 :] if "do" in rest else []
            case [str(name), *value] if name[0] == "@":
                names[name] = value
            case [str(name), "=", *value] if name not in names:
                names[name] = value
                body += statement
            case _:
                body += ["\n", *statement]
    return names


def _reached(file: Document, start: Tokens, names: Definitions) -> Tokens:
    """The expression, and the functions and attributes that it uses."""
    found, seen = list(start), {"project"}
    for token in (pending := list(start)):  # the loop appends to it
        if isinstance(token, Group):
            pending += token.items if token.opener != "{" else []
        elif token in names and token not in seen:
            seen.add(token)
            found += names[token]
            pending += names[token]
        elif token.startswith(("Code.", "File.read", "Enum.map")) or "deps" in token.partition(".")[2]:
            file.computed("a dependency")
    if not any(isinstance(token, Group) and token.opener == "[" for token in pending):
        file.computed("a dependency")
    return found


def _tuples(tokens: Tokens, listed: bool) -> Iterator[tuple[Tokens, bool]]:
    """Each outermost tuple, and whether it is an item of a list."""
    for before, token in pairwise(["", *tokens]):
        if isinstance(token, Group) and token.opener != "{":
            yield from _tuples(token.items, token.opener == "[")
        elif isinstance(token, Group) and before != "%":
            yield token.items, listed and before in ("", ",")


def _depends(file: Document, items: Tokens, names: Definitions, listed: bool) -> None:
    match items:
        case [*start, ",", Group("[", inner)]:
            items = [*start, ",", *inner]
    positional, options = syntax.arguments(items)
    name, version, *_ = *(_text(part, names) for part in positional), "", ""
    if name in ("ok", "error") or not (listed or _REQUIREMENT.match(version) or _OPTIONS & options.keys()):
        return  # a tuple of some other kind
    if not name:
        file.computed("a dependency")
        return
    if positional[1:] and not version:
        file.unresolved()
    origin = " ".join(filter(None, (_text(options.get(key, []), names) for key in (*_ORIGINS, "ref", "tag", "branch"))))
    only = _texts(options.get("only", []), names)
    scope = "optional" if options.get("optional") == ["true"] else ""
    specifier = version or origin or ("in_umbrella" if "in_umbrella" in options else "")
    file.depends(name, specifier, scope if "prod" in only else " ".join(only) or scope)


def _texts(tokens: Tokens, names: Definitions) -> list[str]:
    match names.get(tokens[0], tokens) if tokens and isinstance(tokens[0], str) else tokens:
        case [Group("[", items)]:
            return [text for part in syntax.split(items[:200], ",") if (text := _text(part, names))]
        case [str(words), *_] if words.startswith("~w"):
            return words[3:-1][: syntax.MAX_EXPANSION].split()
    return [text] if (text := _text(tokens, names)) else []


def _text(tokens: Tokens, names: Definitions, depth: int = 2) -> str:
    """A string or an atom, also through attributes. It is "" for what is computed."""
    match [token for token in tokens[:9] if token not in ("\n", "end", ":", Group("(", []))]:
        case [str(word)] if word[0] == ":":
            return word[1:].strip('"')
        case [str(word)] if (content := syntax.string(word)) is not None:
            if depth:
                content = syntax.expand(content, r"#\{([@\w]+)\}", lambda name: _text([name], names, 1) or None)
            return "" if "#{" in content or len(content) > syntax.MAX_EXPANSION else content
        case [str(word)] if depth and word in names:
            return _text(names[word], names, depth - 1)
    return ""
