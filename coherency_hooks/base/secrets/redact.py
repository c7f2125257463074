"""Replaces the secrets in text and in data by `***`. Nothing is dropped, so a value shows where it has any."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from coherency_hooks.base.secrets import detect
from coherency_hooks.base.secrets.detect import Hint, hint, is_plain, is_random, is_reference
from coherency_hooks.base.text import HIDDEN

_LAUNCHER_WORDS = {"run", "exec", "dlx", "x", "tool", "-y", "--yes", "-m", "-i", "--rm", "-q", "--from", "/c"}
_ORDINARY_VALUE = re.compile(
    r"[\^~<>=]+ ?v?\d.*|v?\d+(?:\.[\dx*]+)+(?:-[a-z\d.]+)?|(?:workspace|catalog|npm):.*|latest|read|write|include|omit"
    r"|same-origin|required|optional|string|enabled|disabled|on|off|inherit"
)
_NAME_TABLES = ("dependencies", "scripts", "tasks", "require", "require-dev", "exports", "bin")
"""The keys in these tables name packages, tasks or files, so `token` there does not mean a secret."""


def holds_secret(text: str) -> bool:
    """Whether prose, which may quote commands, contains a password or a token, and not only its name."""
    return any(_definite(text))


def prose(text: str) -> str:
    """Hides what `holds_secret` finds."""
    return _hide(text, _definite(text))


def tokens(value: str) -> str:
    """Hides only what has the form of a well-known service's token."""
    return _hide(value, detect.tokens(value))


def text(value: str) -> str:
    """A name or a specifier, without tokens and without the credentials and the query of any URL."""
    return _hide(value, detect.tokens(value), detect.in_urls(value), detect.queries(value))


def command(line: str) -> str:
    """A shell command without its secrets, and without possible ones, such as an unknown variable's value."""
    found = (detect.tokens, detect.in_urls, detect.queries, detect.generated, detect.short_options)
    return _hide(line, detect.named(line, any_variable=True), *(find(line) for find in found))


def launch(words: Sequence[str]) -> str:
    """Keeps a server's program, what that launches and the names of options. Any other word could be a key."""
    shown, launched, is_value = list(words[:1]), False, False
    for word in words[1:]:
        if word in _LAUNCHER_WORDS:
            shown.append(word)
            is_value = False
        elif option := re.match(r"--[a-z][a-z-]*(?==|$)|-[a-zA-Z]", word):
            is_value = option[0] == word
            shown.append(word if is_value else f"{option[0]}={HIDDEN}")
        else:
            is_target = not (launched or is_value) and re.fullmatch(r"[\w@./:+${}~-]+", word)
            shown.append((endpoint(word) if "://" in word else word) if is_target else HIDDEN)
            launched, is_value = launched or not is_value, False
    return command(" ".join(shown))


def endpoint(url: str) -> str:
    """A server's URL. Some hosts put the key in the path, so only plain words are kept there."""
    address, *rest = re.split(r"([?#])", text(url), maxsplit=1)
    parts, plain = address.split("/"), re.compile(r"[a-z_.-]{0,16}|v\d+|\$\{?\w+\}?")
    shown = parts[:3] + [part if plain.fullmatch(part) else HIDDEN for part in parts[3:]]
    return "/".join(shown) + (rest[0] + HIDDEN if rest else "")


def data(value: Any, name: str = "", inherited: bool = False) -> Any:
    """Parsed data without its secrets. All else stays exactly as it is. `name` is the key that it has."""
    if isinstance(value, dict):
        if name.lower().endswith(_NAME_TABLES):
            return _hide_keys({key: data(each) for key, each in value.items()})
        # In a list of variables, {"name": "DB_PASSWORD", "value": ...}, the name is under another key.
        own = {"value": label} if isinstance(label := value.get("name", value.get("key")), str) else {}
        inherited = hint(name) >= Hint.SECRET or name.lower() in ("secrets", "tokens")
        return _hide_keys({key: data(each, own.get(key) or str(key), inherited) for key, each in value.items()})
    if isinstance(value, list):
        options = (each if isinstance(each, str) and re.fullmatch(r"--[\w-]+", each) else name for each in ["", *value])
        inherited = name.lower() in ("secrets", "tokens")
        return [data(each, option, inherited) for each, option in zip(value, options, strict=False)]
    if isinstance(value, str):
        return HIDDEN if _is_secret(value, name, inherited) else prose(value)
    return HIDDEN if type(value) is int and value > 99 and hint(name) >= Hint.SECRET else value


def names_only(value: Any) -> Any:
    """The keys of parsed data, with `***` for all else."""
    return _hide_keys({key: names_only(each) for key, each in value.items()}) if isinstance(value, dict) else HIDDEN


def _is_secret(value: str, name: str, inherited: bool) -> bool:
    kind = hint(name)
    if not (kind or inherited) or is_reference(value) or _ORDINARY_VALUE.fullmatch(value) or value.startswith("--"):
        return False
    if kind >= Hint.SECRET:
        is_label = (" " in value or value.istitle()) and hint(value.rstrip(".:!?")) and not re.search(r"\d", value)
        is_sentence = value.count(" ") > 1 and (kind < Hint.PASSWORD or "password" in value.lower())
        return not (is_label or is_sentence)
    if not re.fullmatch(r"[\w+/=-]{6,}", value) or is_plain(value):
        return False
    is_long = len(value) >= 20 and (is_random(value) or re.fullmatch(r"[\da-f]+", value))
    return bool(is_long or (inherited and re.search(r"\d", value)))


def _hide_keys(table: dict[str, Any]) -> dict[str, Any]:
    """A key can be a token too. Keys that are hidden are numbered, so that none replaces another."""
    shown = (_hide(key, detect.tokens(key), detect.in_urls(key)) for key in table)
    pairs = enumerate(zip(shown, table.items(), strict=True), 1)
    return {key if new == key else f"{new} {number}": each for number, (new, (key, each)) in pairs}


def _definite(text: str) -> detect.Spans:
    found = (detect.tokens, detect.in_urls, detect.named, detect.short_options, detect.in_sentences)
    return (*find(text) for find in found)


def _hide(text: str, *found: detect.Spans) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(chain(*found)):
        if start > position or not pieces:
            pieces += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join(pieces) + text[position:]
