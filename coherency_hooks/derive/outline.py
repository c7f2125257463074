"""Shortens values as text, for a person or an agent's context."""

from collections.abc import Mapping
from typing import Any

from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.derive.facts import ANSWERS, MAIN_LANGUAGE, Fact, facts_of

BUDGET = 3500
"""Characters for the values, which keeps the whole output of `get` near 4 KB."""

_FACT_CHARACTERS, _SCRIPT_CHARACTERS, _TYPED_CHARACTERS = 110, 70, 400
_WEIGHTS = {"dependency": 3, "folder": 4, "package": 6, "language": 3, "CI": 0.2, "manifest": 0.3}
"""How many facts a group shows for each one that the others show."""
_REST = "Some of this is cut short. `coherency get --full` has all of it; name a field{} for more of one part."


def lines(schema: str, values: Mapping[str, Any], budget: int | None = BUDGET) -> list[str]:
    """Each field's facts by group. Groups take turns, so that a long one cannot use up the budget."""
    groups: dict[tuple[str, str], list[Fact]] = {}
    for name, value in values.items():
        for fact in facts_of(schema, name, value):
            if fact.group != MAIN_LANGUAGE:  # it is the first of the languages
                groups.setdefault((name, _heading(fact)), []).append(fact)
    shown: dict[tuple[str, str], list[str]] = {key: [] for key in groups}
    left, is_cut = 1 << 62 if budget is None else budget - sum(len(group) + 12 for _, group in groups), False
    turns = [
        (number / _WEIGHTS.get(group, 1), name, group, number)
        for (name, group), facts in groups.items()
        for number in range(min(len(facts), max(1, left)))
    ]
    for _, name, group, number in sorted(turns, key=lambda turn: turn[0]):
        if len(shown[name, group]) == number:  # after a fact that did not fit, its group shows no more
            facts, room = groups[name, group], _FACT_CHARACTERS if budget and group else max(_FACT_CHARACTERS, left)
            fact, previous = facts[number], facts[number - 1] if number else None
            text = _item(fact, previous, room)
            if len(text) <= left or not number:
                shown[name, group].append(text)
                left, is_cut = left - len(text) - 2, is_cut or text != _item(fact, previous, 1 << 62)
    text_lines = []
    for name in values:
        own = {group: items for (field, group), items in shown.items() if field == name}
        text_lines.append(f"[{name}]" if own else f"[{name}] nothing found")
        for group, items in own.items():
            if more := len(groups[name, group]) - len(items):
                items.append(f"and {more} more")
                is_cut = True
            text_lines += [f"  {group}: {', '.join(items)}"] if group else [f"  {item}" for item in items]
    has_packages = len(groups.get(("topology", "package"), ())) > 1
    return text_lines + [_REST.format(" or a `--package PATH`" * has_packages)] * is_cut


def _heading(fact: Fact) -> str:
    """Each answer is a group of its own, so it is always shown."""
    if fact.group != "command":
        return fact.group
    return f"{fact.name} command" if fact.name in ANSWERS else "other command"


def _item(fact: Fact, previous: Fact | None, room: int) -> str:
    """The source, or the name, is left out if it is the same as the previous fact's."""
    if not fact.group:
        is_json = fact.value[:1] in "[{" or fact.value.replace(".", "").isalnum()
        return (
            f"{plain(fact.name, _FACT_CHARACTERS)}: {(plain if fact.value and is_json else quoted)(fact.value, room)}"
        )
    if previous and previous.name == fact.name and not (fact.value or previous.value):
        return f"[{word(fact.source)}]"
    source = fact.source.rpartition("/")[0] or "." if fact.group == "package" else fact.source
    named = fact.source in ("", previous and previous.source) or source in (fact.name, fact.name + "/")
    where = "" if named else f"[{word(source)}]"
    if fact.group == "command":
        return " ".join(filter(None, [_command(fact, room), "(implied)" if fact.is_implied else where]))
    simple = fact.group in ("dependency", "runtime") and "," not in fact.value
    value = "" if not fact.value else plain(fact.value, room) if simple else quoted(fact.value, room)
    return " ".join(filter(None, [word(fact.name), value, where]))


def _command(fact: Fact, room: int) -> str:
    """What one types comes first, and is cut only if it is very long."""
    typed = quoted(fact.typed or fact.value, max(room, _TYPED_CHARACTERS))
    script = fact.typed and f" (runs {quoted(fact.value, _SCRIPT_CHARACTERS if room == _FACT_CHARACTERS else room)})"
    return f"{word(fact.name)} " * (fact.name not in ANSWERS and fact.name not in typed) + typed + script
