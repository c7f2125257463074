"""Shortens values as JSON, for an agent's context."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

_STRING_CHARACTERS = 160
_KEYS = 12  # as many as a shipped value or one of its entries can have
_WEIGHTS = {"direct": 2, "layout": 4, "packages": 3, "languages": 2, "manifests": 0.3, "ci": 0.3, "workspaces": 0.5}
"""How many entries a list keeps for each one that the others keep."""
_AT_LEAST = {"commands": 6, "languages": 1, "runtimes": 1, "package_managers": 1, "packages": 1, "problems": 1}
"""These answer what an agent asks first."""


class Cut(NamedTuple):
    values: dict[str, Any]
    left_out: dict[str, int]
    """By path, such as `dependencies.direct`: how many entries, keys or characters are missing from its end."""


def cut(values: Mapping[str, Any], budget: int) -> Cut:
    """`{field: value}` in about `budget` characters of compact JSON, `left_out` included. Every field stays.

    The shipped derivers put the most important entries first, so each list keeps its start. All lists are cut
    to one length, so that a long one cannot use up the budget.
    """
    if size(values) <= budget:
        return Cut(dict(values), {})
    fits, too_long = 0, budget
    while too_long - fits > 1:
        length = min(2 * fits + 1, (fits + too_long) // 2)
        fits, too_long = (length, too_long) if size(_to_length(values, length)) <= budget else (fits, length)
    shortest = _to_length(values, fits)
    return shortest if size(shortest) <= budget else _to_length(values, 0, keys=0)


def _to_length(values: Mapping[str, Any], length: int, keys: int = _KEYS) -> Cut:
    left_out: dict[str, int] = {}

    def shortened(value: Any, path: str) -> Any:
        kept: Any
        if isinstance(value, dict):
            kept = {key: shortened(each, f"{path}.{key}") for key, each in islice(value.items(), keys + length)}
        elif isinstance(value, list):
            name = path.rpartition(".")[2]
            most = int(length * _WEIGHTS.get(name, 1)) + _AT_LEAST.get(name, 0)
            kept = [shortened(each, f"{path}[{number}]") for number, each in enumerate(value[:most])]
        elif isinstance(value, str):
            kept = value[: _STRING_CHARACTERS + 20 * length]
        else:
            return value
        if len(kept) == len(value):
            return kept
        left_out[path] = len(value) - len(kept)
        return kept + "..." if isinstance(kept, str) else kept

    return Cut({name: shortened(value, name) for name, value in values.items()}, left_out)


def size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False))
