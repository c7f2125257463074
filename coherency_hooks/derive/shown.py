"""Makes a value of what the readers found: complete, without secrets and in a stable order."""

from collections import defaultdict
from functools import lru_cache

from coherency_hooks.base.secrets import redact
from coherency_hooks.base.text import HIDDEN, plain
from coherency_hooks.derive.facts import Derived, Label, label
from coherency_hooks.derive.inventory import Groups
from coherency_hooks.ecosystems import Item, Problem
from coherency_hooks.manifest import View

MAX_CHARACTERS = 32_000_000
"""The limit for one value, which is about 300,000 dependencies."""

_ALWAYS_SHOWN = ("name", "source", "folder", "scope", "invoke", "implied", "env", "headers", "disabled")
"""The keys of an item that stay visible if it comes from an ignored file."""
_TRANSPORTS = ("stdio", "http", "sse", "local", "remote", "streamable-http")


def shown_value(view: View, key: str, groups: Groups, problems: list[Problem]) -> Derived:
    """The value of the field `key`."""
    value: dict[str, list[object]] = {}
    hidden: defaultdict[Label, list[Item | str]] = defaultdict(list)
    room, over_limit = MAX_CHARACTERS, []
    for group, items in groups.items():
        shown: dict[str, object] = {}
        for written, item in {repr(item): item for item in items}.items():
            if (room := room - len(written)) < 0:
                over_limit.append(item)
                continue
            clean = _escaped(item) if isinstance(item, str) else _shown(view, item)
            shown[text := repr(clean)] = clean
            if isinstance(item, dict) and ("unshown" in item or HIDDEN in text):
                hidden[label(key, group, clean)].append(item)
        value[group] = list(shown.values())
    listed = {repr(each): each for each in (each | {"source": _escaped(each["source"])} for each in problems)}
    if over_limit:
        cut = Problem(source=".", message=f"entries past the limit of {MAX_CHARACTERS:,} characters are left out")
        listed[""], hidden[label(key, "problems", cut)] = cut, over_limit
    return Derived(value | ({"problems": list(listed.values())} if listed else {}), dict(hidden))


def _shown(view: View, item: Item) -> dict[str, object]:
    private = view.is_private(item.get("source", "")) and not item.get("implied")
    return {key: _detail(key, value, private) for key, value in item.items() if key != "unshown"}


def _detail(key: str, value: object, private: bool) -> object:
    if private and key not in _ALWAYS_SHOWN and not (key == "transport" and value in _TRANSPORTS):
        return HIDDEN
    if isinstance(value, list):
        return [_detail(key, each, private) for each in value]
    if not isinstance(value, str):
        return value
    return _remembered(key, value) if len(value) < 100 else _clean(key, value)


def _clean(key: str, value: str) -> str:
    if key in ("run", "invoke", "detail"):  # the spaces and lines of a command can matter
        return "\n".join(map(_escaped, redact.command(value.strip()).split("\n")))
    if key in ("source", "folder", "digest"):
        return _escaped(value)
    value = " ".join(value.split())
    return _escaped(redact.text(redact.prose(value) if key in ("description", "definition") else value))


_remembered = lru_cache(maxsize=1 << 12)(_clean)  # the packages of a workspace repeat the same names and versions


def _escaped(text: str) -> str:
    return plain(text, len(text))
