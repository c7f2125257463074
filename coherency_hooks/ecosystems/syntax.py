"""Splits a manifest that is a program into tokens, nested by their brackets.

This is much less than a parser. It is enough to find calls and their arguments, whatever the layout and comments.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from coherency_hooks.base.errors import BadInput
from coherency_hooks.ecosystems.document import Document

MAX_EXPANSION = 1000
"""The longest text that variables can expand to. Without a limit, a few lines could stand for a huge value."""

_MAX_DEPTH = 50  # readers recurse
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTINUES = frozenset(", + = : . ? ?: && || to => ++ += <<".split())  # noqa: SIM905
_CONTINUED = frozenset(". ? ?: : && || |>".split())  # noqa: SIM905


class Group(NamedTuple):
    opener: str
    items: Tokens


type Token = str | Group
"""A string keeps its quotes. A dotted name is one token. Line ends are tokens, except directly inside ( and [."""
type Tokens = list[Token]


class Budget:
    """Bounds the work on one file, which its loops, functions and variables can multiply."""

    def __init__(self) -> None:
        self._left = 200_000

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise BadInput("too complex to be read without running it")


def lexer(skipped: str, sigil: str, special: str) -> str:
    """The pattern for `parse`. `sigil` starts an interpolation, and `special` matches a language's other tokens."""
    # A string needs no closing quote. If it did, each quote of an unclosed one would start another search.
    interpolation = rf"[{sigil}]\{{(?:[^{{}}]|\{{[^{{}}]*+\}})*+\}}"
    strings = rf"""(?s:"{{3}}.*?(?:"{{3,}}|\Z))|"(?:{interpolation}|[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
    regex = r"(?<=[(~,])[ ]?/(?![/* ])(?:[^/\\\n]|\\.)*+/?"
    return rf"{skipped}|\\\n|({special}|{strings}|{regex}|@?\w++(?:\.\w++)*+|[=!+]=|=>|->|\?:|\|[|>]|&&|\+\+|<<|\n|\S)"


def parse(file: Document, pattern: str) -> Tokens:
    """Callers share the result, so they must not change it."""
    tokens, closed = _parse(file.text(), pattern)
    if not closed:
        file.problem("a bracket is not closed, so declarations may be missing")
    return tokens


@lru_cache(maxsize=512)  # four fields read each manifest
def _parse(text: str, pattern: str) -> tuple[Tokens, bool]:
    stack = [group := Group("", [])]
    for token in filter(None, re.findall(pattern, text)):
        if token in _CLOSERS:
            group.items.append(group := Group(token, []))
            stack.append(group)
            if len(stack) > _MAX_DEPTH:
                raise BadInput(f"nested deeper than the limit of {_MAX_DEPTH} levels")
        elif token == _CLOSERS.get(group.opener):
            stack.pop()
            group = stack[-1]
        elif token != "\n" or group.opener in ("", "{"):
            group.items.append(token)
    return stack[0].items, len(stack) == 1


def statements(tokens: Tokens) -> list[Tokens]:
    found: list[Tokens] = []
    ended = True
    for token in tokens:
        if token == ";" or token == "\n":
            ended = ended or token == ";" or not _among(found[-1][-1], _CONTINUES)
            continue
        if not found or (ended and not _among(token, _CONTINUED)):
            found.append([])
        found[-1].append(token)
        ended = False
    return found


def split(tokens: Tokens, *separators: str) -> list[Tokens]:
    """The parts that are not empty."""
    parts: list[Tokens] = [[]]
    for token in tokens:
        if token in separators:
            parts.append([])
        elif token != "\n":
            parts[-1].append(token)
    return [part for part in parts if part]


def arguments(tokens: Tokens) -> tuple[list[Tokens], dict[str, Tokens]]:
    """The positional and the named arguments of a call, or the entries of a list or a map."""
    positional, named = [], {}
    for part in split(tokens, ","):
        match part:
            case [str(key), ":" | "=" | "=>" | "to", *value]:
                named[key.strip("\"':")] = value
            case _:
                positional.append(part)
    return positional, named


def groups(tokens: Tokens) -> Iterator[Group]:
    """At any depth, in the order of the text."""
    for token in tokens:
        if isinstance(token, Group):
            yield token
            yield from groups(token.items)


def size(tokens: Tokens) -> int:
    return 1 + len(tokens) + sum(len(group.items) for group in groups(tokens))


def string(token: Token) -> str | None:
    """The content of a string literal."""
    return token.strip(token[0]) if isinstance(token, str) and token[0] in "\"'" else None


def expand(text: str, reference: str, value_of: Callable[[str], str | None]) -> str:
    """Replaces the references that have a value. The last group that matches in `reference` is the name."""

    def replacement(match: re.Match[str]) -> str:
        value = value_of(match[match.lastindex or 0])
        return match[0] if value is None or len(value) > MAX_EXPANSION else value

    expanded = re.sub(reference, replacement, text) if len(text) <= MAX_EXPANSION else text
    return expanded if len(expanded) <= MAX_EXPANSION else text


def _among(token: Token, words: frozenset[str]) -> bool:
    return isinstance(token, str) and token in words
