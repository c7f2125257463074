"""Swift: Package.swift and Podfiles, read as text because they are programs."""

import re
from collections.abc import Iterator
from itertools import pairwise

from coherency_hooks.ecosystems import syntax
from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.syntax import Group, Tokens
lazy from coherency_hooks.ecosystems.ruby import reader as ruby
lazy from coherency_hooks.ecosystems.ruby.script import calls

_LEXER = syntax.lexer(r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)", "$", r"\.\.[.<]")
_PLACES = ("url", "path", "id")


def package(file: Document) -> None:
    if tools := re.search(r"(?i)swift-tools-version *: *([\d.]+)", file.text()):
        file.runtime("Swift", tools[1])
    tokens = syntax.parse(file, _LEXER)
    levels = [tokens, *(group.items for group in syntax.groups(tokens))]
    constants = dict(_constants(tokens))
    names = []
    for before, group in (pair for level in levels for pair in pairwise(level)):
        if isinstance(before, str) and isinstance(group, Group) and group.opener == "(":
            method, parts = before.rpartition(".")[2], syntax.split(group.items, ",")
            named = syntax.arguments(group.items)[1] if method.lower() == "package" else {}
            if method == "package" or (method == "Package" and "url" in named):
                _depends(file, parts, named, constants)
            elif method == "Package":
                names.append(_string(named.get("name", []), constants))
    file.package("".join(names[:1]))


def podfile(file: Document) -> None:
    for call in calls(file):
        if call.method == "pod":
            targets = "".join(name for block in call.blocks if block.method == "target" for name in block.given)
            ruby.depends(file, call, "test" if targets.endswith("Tests") else "")


def _constants(tokens: Tokens) -> Iterator[tuple[str, str]]:
    for statement in syntax.statements(tokens):
        match statement:
            case [*_, "let", str(name), "=", str(value)] | [*_, "let", str(name), ":", _, "=", str(value)]:
                if (content := syntax.string(value)) and len(content) <= syntax.MAX_EXPANSION:
                    yield name, content


def _depends(file: Document, parts: list[Tokens], named: dict[str, Tokens], constants: dict[str, str]) -> None:
    key = next((key for key in _PLACES if key in named), "")
    if not (place := _string(named.get(key, []), constants)):
        file.computed("a dependency")
        return
    name = place.partition("?")[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
    rule = [part for part in parts if part[0] not in (*_PLACES, "name", "traits")]
    if any(isinstance(last := part[-1], str) and last[0].isalpha() and last not in constants for part in rule):
        file.unresolved()
    name = name if name.strip(".") else _string(named.get("name", []), constants) or place
    file.depends(name, ", ".join(_written(part, constants) for part in rule) or (place if key == "path" else ""))


def _string(tokens: Tokens, constants: dict[str, str]) -> str:
    """It is "" for what is computed."""
    if len(tokens) != 1 or not isinstance(word := tokens[0], str):
        return ""
    content = syntax.expand(syntax.string(word) or constants.get(word, ""), r"\\\((\w+)\)", constants.get)
    return "" if "\\(" in content else content


def _written(tokens: Tokens, constants: dict[str, str]) -> str:
    """As the file writes it, without quotes and with the same spaces always."""
    return "".join(
        f"({_written(token.items, constants)})"
        if isinstance(token, Group)
        else token + " "
        if token in (":", ",")
        else _string([token], constants) or token
        for token in tokens
    )
