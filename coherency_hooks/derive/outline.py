"""Shortens values for a person or an agent's context: `lines` gives text, and `cut` gives JSON."""

import json
from collections.abc import Mapping
from itertools import islice
from typing import Any, NamedTuple

from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.derive.facts import Fact, facts_of

BUDGET = 3400
"""Characters for the values, which keeps the whole output of `get` near 4 KB."""

_FACT_CHARACTERS, _STRING_CHARACTERS = 110, 200
_KEYS = 12  # as many as a shipped value or one of its entries can have
# These groups of facts, and the same lists in JSON, keep several entries for each one that the others keep.
_GROUP_WEIGHTS = {"command": 3, "dependency": 4, "folder": 3}
_LIST_WEIGHTS = {"commands": 3, "direct": 4, "layout": 3}


class Cut(NamedTuple):
    values: dict[str, Any]
    left_out: dict[str, int]
    """By path, such as `dependencies.direct`: how many entries, keys or characters are missing from its end."""


def lines(schema: str, values: Mapping[str, Any], budget: int | None = BUDGET) -> list[str]:
    """Each field's facts by group. Groups take turns, so that a long one cannot use up the budget."""
    groups: dict[tuple[str, str], list[Fact]] = {}
    for name, value in values.items():
        for fact in facts_of(schema, name, value):
            groups.setdefault((name, fact.group), []).append(fact)
    shown: dict[tuple[str, str], list[str]] = {key: [] for key in groups}
    left = 1 << 62 if budget is None else budget - sum(len(group) + 12 for _, group in groups)
    turns = [
        (number // _GROUP_WEIGHTS.get(group, 1), name, group, number)
        for (name, group), facts in groups.items()
        for number in range(min(len(facts), left))
    ]
    for _, name, group, number in sorted(turns, key=lambda turn: turn[0]):
        if len(shown[name, group]) == number:  # after a fact that did not fit, its group shows no more
            facts, room = groups[name, group], _FACT_CHARACTERS if budget and group else max(_FACT_CHARACTERS, left)
            text = _item(facts[number], facts[number - 1] if number else None, room)
            if len(text) <= left or not number:
                shown[name, group].append(text)
                left -= len(text) + 2
    text_lines = []
    for name in values:
        own = {group: items for (field, group), items in shown.items() if field == name}
        text_lines.append(f"[{name}]" if own else f"[{name}] nothing found")
        for group, items in own.items():
            if more := len(groups[name, group]) - len(items):
                items.append(f"and {more} more")
            text_lines += [f"  {group}: {', '.join(items)}"] if group else [f"  {item}" for item in items]
    return text_lines


def _item(fact: Fact, previous: Fact | None, room: int) -> str:
    """The source, or the name, is left out if it is the same as the previous fact's."""
    if not fact.group:
        is_json = fact.value[:1] in "[{" or fact.value.replace(".", "").isalnum()
        return (
            f"{plain(fact.name, _FACT_CHARACTERS)}: {(plain if fact.value and is_json else quoted)(fact.value, room)}"
        )
    if previous and previous.name == fact.name and not (fact.value or previous.value):
        return f"[{word(fact.source)}]"
    simple = fact.group in ("dependency", "runtime") and "," not in fact.value
    value = "" if not fact.value else plain(fact.value, room) if simple else quoted(fact.value, room)
    named = fact.source in ("", previous and previous.source, fact.name, fact.name + "/")
    return " ".join(filter(None, [word(fact.name), value, "" if named else f"[{word(fact.source)}]"]))


def cut(values: Mapping[str, Any], budget: int) -> Cut:
    """`{field: value}` in about `budget` characters of compact JSON, `left_out` included. Every field stays.

    The shipped derivers put the most important entries first, so each list keeps its start. All lists are cut
    to one length, so that a long one cannot use up the budget.
    """
    if _size(values) <= budget:
        return Cut(dict(values), {})
    fits, too_long = 0, budget
    while too_long - fits > 1:
        length = min(2 * fits + 1, (fits + too_long) // 2)
        fits, too_long = (length, too_long) if _size(_to_length(values, length)) <= budget else (fits, length)
    shortest = _to_length(values, fits)
    return shortest if _size(shortest) <= budget else _to_length(values, 0, keys=0)


def _to_length(values: Mapping[str, Any], length: int, keys: int = _KEYS) -> Cut:
    left_out: dict[str, int] = {}

    def shortened(value: Any, path: str) -> Any:
        kept: Any
        if isinstance(value, dict):
            kept = {key: shortened(each, f"{path}.{key}") for key, each in islice(value.items(), keys + length)}
        elif isinstance(value, list):
            most = length * _LIST_WEIGHTS.get(path.rpartition(".")[2], 1)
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


def _size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False))
