"""Splits a shell script into its commands. Words keep their quotes, so that they can be typed again.

`shlex` cannot do this: it drops quotes and line ends, and splits a CI expression at its spaces.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_PART = r""""(?:[^"\\]|\\.)*+"?|'[^']*+'?|\\.|\$\{\{[^{}]*+(?:\}\})?|\$\((?:[^()]|\([^()]*+\))*+\)?|`[^`]*+`?"""
_TOKEN = re.compile(rf"#[^\n]*+|\d?[<>]++&?[ \t]*+[^\s;&|()]*+|[;&|()\n]|(?:{_PART}|[^\s;&|()<>])++", re.S)
_SKIPPED = re.compile(r"#|\d?[<>]")  # a comment or a redirection
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+=")
_VARIABLE = re.compile(r"\$(\w++)|\$\{(\w++)(?::?-([^{}]*+))?\}")
_KEYWORDS = frozenset({"if", "then", "else", "elif", "do", "while", "!", "{", "}", "fi", "done", "export"})


class Command(NamedTuple):
    words: Sequence[str]
    folder: str


def commands_in(script: str, folder: str) -> Iterator[Command]:
    """Follows `cd`, and fills in the variables that the script sets."""
    words: list[str] = []
    outer: list[str] = []
    variables: dict[str, str] = {}

    def value_of(match: re.Match[str]) -> str:
        return variables.get(match[1] or match[2], match[3] or match[0])

    for token in (*_TOKEN.findall(script.replace("\\\n", " ")), "\n"):
        if token[0] not in ";&|()\n":
            if not _SKIPPED.match(token) and (words or token not in _KEYWORDS):
                filled = _VARIABLE.sub(value_of, token, count=5) if "$" in token else token
                words += [token] if filled == token else _TOKEN.findall(filled)[:50]
            continue
        if words and words[0] in ("cd", "pushd"):
            # A folder that is computed is nearly always the script's way to the root.
            target = bare(words[-1]) if words[1:] else "."
            folder = folder if re.search("[$`]", target) else joined(folder, target)
        elif words and all(map(is_assignment, words)):
            for name, _, value in (word.partition("=") for word in words):
                variables[name] = bare(value)[:200]
        elif words:
            yield Command(words, folder)
        words = []
        if token == "(":
            outer.append(folder)
        elif token == ")" and outer:
            folder = outer.pop()


def is_assignment(word: str) -> bool:
    return _ASSIGNMENT.match(word) is not None


def bare(word: str) -> str:
    return word.strip("\"'")


def joined(folder: str, path: str) -> str:
    """The root is ""."""
    found = posixpath.normpath(posixpath.join(folder, path))[:500]
    return "" if found == "." else found


@lru_cache(maxsize=4096)
def program_name(word: str) -> str:
    """Without its folder, its version, and a variable that may hold its folder."""
    name = re.sub(r"^\$[{(]\w++[})](?=\w)", "", bare(word)).partition("@")[0].rpartition("/")[2]
    return "python" if re.fullmatch(r"(?i)\$?[{(]?python[\d.]*+[})]?", name) else name


def has_option(words: Sequence[str], options: str) -> bool:
    names = options.split()
    return any(word in names or word.partition("=")[0] in names for word in words)


def without_options(words: Sequence[str], options: str) -> list[str]:
    """An option that ends in `=` goes with its value."""
    names, kept, skips = options.split(), [], False
    for word in words:
        is_value, skips = skips and word[0] != "-", f"{word}=" in names
        if not (is_value or skips or word in names or f"{word.partition('=')[0]}=" in names):
            kept.append(word)
    return kept


def values_of(words: Sequence[str], options: str) -> Iterator[tuple[str, str]]:
    """Each of these options with its value."""
    names = options.split()
    for word, following in zip(words, [*words[1:], ""], strict=False):
        option, equals, value = word.partition("=")
        if option in names:
            yield option, value if equals else following
