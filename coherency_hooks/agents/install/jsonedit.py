"""Adds and removes members of a JSON document, and leaves every other character alone, comments included.

The text must already be known to parse. A path is a sequence of keys and indexes.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

type Path = Sequence[str | int]

_TOKEN = re.compile(r'//[^\r\n]*|/\*.*?\*/|"(?:[^"\\]|\\.)*"|[][{}:,]|[^][{}:,"/\s\ufeff]+', re.S)


class _Node(NamedTuple):
    start: int
    end: int
    members: list[_Member]


class _Member(NamedTuple):
    key: str | int
    start: int
    value: _Node
    comma: int | None
    """Where the comma after it is."""


def append(text: str, path: Path, value: object, key: str | None = None) -> str:
    """The text with one more member at the end of the array at `path`, or under `key` in the object."""
    members = (node := _find(text, path)).members
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    outer = _indent(text, node.start)
    own_lines = members and "\n" in text[node.start : members[-1].start]
    indent = newline + (_indent(text, members[-1].start) if own_lines else outer + unit)
    member = ("" if key is None else json.dumps(key) + ": ") + json.dumps(value, indent=unit)
    member = indent + member.replace("\n", indent)
    at = len(text[: node.end - 1].rstrip())  # after the last comment too, which stays on its line
    if not members:
        closing = "" if "\n" in text[at : node.end] else newline + outer
        return text[:at] + member + closing + text[at:]
    if members[-1].comma is not None:
        return text[:at] + member + "," + text[at:]
    last = members[-1].value.end
    return text[:last] + "," + text[last:at] + member + text[at:]


def remove(text: str, path: Path) -> str:
    """The text without the member at `path`. Comments that were written inside it take its place."""
    members = _find(text, path[:-1]).members
    number = max(n for n, member in enumerate(members) if member.key == path[-1])
    member = members[number]
    start, end = len(text[: member.start].rstrip()), member.value.end
    kept = "".join(text[start : member.start] + each for each in comments(text[member.start : end]))
    before, after = text[:start], text[end:]
    if member.comma is not None:
        after = text[end : member.comma] + text[member.comma + 1 :]
    elif number and (comma := members[number - 1].comma) is not None:
        before = text[:comma] + text[comma + 1 : start]
    tokens = list(_TOKEN.finditer(before + kept))
    if tokens[-1][0].startswith("//") and not re.match(r"[ \t]*\r?\n", after):
        kept += "\r\n" if "\r\n" in text else "\n"  # otherwise what follows would become part of the comment
    return before + kept + after


def comments(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] == "/"]


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _find(text: str, path: Path) -> _Node:
    """Raises ValueError for what only JSON5 allows, such as a key without quotes."""
    tokens = (token for token in _TOKEN.finditer(text) if token[0][0] != "/")
    node = _parse(next(tokens), tokens)
    for step in path:
        node = {member.key: member.value for member in node.members}[step]  # of equal keys, the last counts
    return node


def _parse(first: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Node:
    if first[0] not in ("{", "["):
        if first[0][0] == "'":
            raise ValueError("a string in single quotes")
        return _Node(first.start(), first.end(), [])
    members: list[_Member] = []
    while (token := next(tokens))[0] not in ("}", "]"):
        if token[0] == ",":
            members[-1] = members[-1]._replace(comma=token.start())
        elif first[0] == "[":
            members.append(_Member(len(members), token.start(), _parse(token, tokens), None))
        elif token[0][0] != '"':
            raise ValueError("a key without double quotes")
        else:
            _colon, value = next(tokens), next(tokens)
            members.append(_Member(json.loads(token[0]), token.start(), _parse(value, tokens), None))
    return _Node(first.start(), token.end(), members)
