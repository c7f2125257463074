"""Reads JSON, TOML and YAML files into plain JSON values of bounded size."""

import json
import re
from collections.abc import Callable
from typing import Any
lazy import math
lazy import warnings

lazy import pyjson5
lazy import tomli
lazy from ruamel.yaml import YAML
lazy from ruamel.yaml.error import YAMLError

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
lazy from coherency_hooks.base import yaml_text

MAX_BYTES = 16 << 20
MAX_DEPTH = 100
MAX_ITEMS = 1_000_000
CONFLICT = "has a merge conflict"

type Json = dict[str, Any]
"""A JSON object that another program wrote, or will read."""

KINDS = {"json": "json", "jsonc": "json", "json5": "json", "toml": "toml", "yaml": "yaml", "yml": "yaml"}


def kind_of(name: str) -> str | None:
    return KINDS.get(name.rpartition(".")[2].lower())


def encoding(data: bytes) -> str:
    """UTF-8, or UTF-16 as PowerShell's `>` writes it. The codec that it names drops a byte order mark."""
    return json.detect_encoding(data)


def has_conflict(text: str) -> bool:
    """Whether the text has one of Git's conflict markers."""
    return re.search(r"^(?:<{7,}+|>{7,}+)(?: |\r?$)", text, re.M) is not None


def check_size(name: str, size: int, remedy: str = "") -> None:
    if size > MAX_BYTES:
        raise BadInput(f"{word(name)} is larger than the limit of {MAX_BYTES >> 20} MiB{remedy}")


def parse(name: str, data: bytes, kind: str | None = None) -> Any:
    """The value of a file. `kind` is json, toml, yaml or yaml-text; by default the name decides.

    yaml-text leaves every scalar a string, so that `3.10` stays a version, and accepts any tag.
    Raises BadInput, whose message names the file.
    """
    kind = kind or kind_of(name) or "json"
    check_size(name, len(data), "; split it")
    try:
        if has_conflict(text := data.decode(encoding(data))):
            raise BadInput(f"{word(name)} {CONFLICT}; resolve it")
        return bounded(_READERS[kind](text))
    except UnicodeDecodeError as error:
        raise BadInput(f"{word(name)} is not {error.encoding.upper()} (byte {error.start}); save it as UTF-8") from None
    except RecursionError:
        raise BadInput(f"{word(name)} is nested deeper than the limit of {MAX_DEPTH} levels") from None
    except ValueError as error:
        raise BadInput(f"{word(name)} is not valid {kind[:4].upper()}: {error}") from None


def bounded(value: object) -> Any:
    """A copy made of JSON types only. Raises ValueError if it exceeds the limits, or for what JSON cannot hold."""
    budget = MAX_ITEMS  # YAML aliases let a small file stand for a huge value

    def copy(item: object, depth: int) -> Any:
        nonlocal budget
        budget -= 1 + (len(item) >> 6 if isinstance(item, str) else 0)
        if depth > MAX_DEPTH or budget < 0:
            raise ValueError(f"it exceeds the limit of {MAX_DEPTH} levels or {MAX_ITEMS:,} items")
        if isinstance(item, str):
            return item
        if isinstance(item, dict):
            return {name(key, depth): copy(each, depth + 1) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return [copy(each, depth + 1) for each in item]
        if item is None or isinstance(item, int) or (isinstance(item, float) and math.isfinite(item)):
            return item
        if hasattr(item, "isoformat"):
            return item.isoformat()
        raise ValueError(f"JSON cannot hold {item if isinstance(item, float) else type(item).__name__}")

    def name(key: object, depth: int) -> str:
        if type(key) is str and len(key) < 64:  # nearly every key, and its value is counted
            return key
        return found if isinstance(found := copy(key, depth), str) else json.dumps(found)

    return copy(value, 0)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as strict:
        try:
            return pyjson5.decode(text, maxdepth=MAX_DEPTH)  # allows comments and trailing commas
        except pyjson5.Json5Exception:
            raise strict from None  # only this error gives a line and a column


def _yaml(text: str) -> Any:
    """With the types of YAML 1.2, which PyYAML does not know: it would read the key `on` as true."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, TypeError, KeyError, ValueError, AssertionError) as error:
        # The library's own message quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or "malformed").partition(" with value")[0]
        problem = re.sub(r"(alias|tag|handle|anchor) .*", r"\1", problem)
        raise ValueError(problem + (f" (line {mark.line + 1})" if mark else "")) from None


_READERS: dict[str, Callable[[str], object]] = {
    "json": _json,
    "toml": lambda text: tomli.loads(text),  # imported on first use
    "yaml": _yaml,
    "yaml-text": lambda text: yaml_text.load(text, MAX_DEPTH),
}
