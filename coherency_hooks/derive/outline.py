"""Values as a short text, for a person or an agent's context."""

from collections.abc import Mapping
from typing import Any

from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.derive.facts import Fact, facts_of

BUDGET = 3400
"""Characters for the values, which keeps the whole output of `get` near 4 KB."""

_SHORT = 110


def lines(schema: str, values: Mapping[str, Any], budget: int | None = BUDGET) -> list[str]:
    """Each field's facts by group. Groups take turns, so that a long one cannot crowd out the rest."""
    groups: dict[tuple[str, str], list[Fact]] = {}
    for name, value in values.items():
        for fact in facts_of(schema, name, value):
            groups.setdefault((name, fact.group), []).append(fact)
    shown: dict[tuple[str, str], list[str]] = {key: [] for key in groups}
    left = 1 << 62 if budget is None else budget - sum(len(group) + 12 for _, group in groups)
    turns = [(n // _pace(key), key, n) for key, found in groups.items() for n in range(min(len(found), left))]
    for _, key, number in sorted(turns, key=lambda turn: turn[0]):
        if len(shown[key]) == number:  # a group that ran out of room stays cut there
            found, room = groups[key], _SHORT if budget and key[1] else max(_SHORT, left)
            text = _item(found[number], found[number - 1] if number else None, room)
            if len(text) <= left or not number:
                shown[key].append(text)
                left -= len(text) + 2
    text_lines = []
    for name in values:
        text_lines.append(f"[{name}]" + ("" if any(key[0] == name for key in groups) else " nothing found"))
        for key in [key for key in groups if key[0] == name]:
            more = len(groups[key]) - len(shown[key])
            items = shown[key] + ([f"and {more} more"] if more else [])
            text_lines += [f"  {key[1]}: {', '.join(items)}"] if key[1] else [f"  {item}" for item in items]
    return text_lines


def _pace(key: tuple[str, str]) -> int:
    """How many facts a group shows in one turn."""
    return {"command": 3, "dependency": 4, "folder": 3}.get(key[1], 1)


def _item(fact: Fact, previous: Fact | None, room: int) -> str:
    """A source is named once for a run of facts that come from it, and a name once for a run of its files."""
    if not fact.group:
        is_json = fact.value[:1] in "[{" or fact.value.replace(".", "").isalnum()
        return f"{plain(fact.name, _SHORT)}: {(plain if fact.value and is_json else quoted)(fact.value, room)}"
    if previous and previous.name == fact.name and not (fact.value or previous.value):
        return f"[{word(fact.source)}]"
    simple = fact.group in ("dependency", "runtime") and "," not in fact.value
    value = "" if not fact.value else plain(fact.value, room) if simple else quoted(fact.value, room)
    named = fact.source in ("", previous and previous.source, fact.name, fact.name + "/")
    return " ".join(filter(None, [word(fact.name), value, "" if named else f"[{word(fact.source)}]"]))
