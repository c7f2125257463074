"""The runtimes and their versions: the main language's first, and a pin before a range."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.derive.languages import most_used
from coherency_hooks.derive.ownership import is_within
from coherency_hooks.ecosystems import Document, Item, reader_named
from coherency_hooks.manifest import View, builtin_rules

_RANGE = re.compile(r"[<>^~*|]")
_VERSION_FILE, _MANIFEST, _CONTAINER = range(3)  # a container may be only one way to run the project
_KINDS = {"runtimes": _VERSION_FILE, "toolchains": _VERSION_FILE, "deployment": _CONTAINER}
_TESTING = (r"^(?:ci|tests?|main|build)\.", r"test|\bci\b|check|build", "")
_NOT_TESTING = re.compile(r"release|publish|deploy|docs|pages|example|codeql|nightly|\.lock\.")


class _Pin(NamedTuple):
    item: Item
    kind: int
    language: int
    """The place of its language among the project's own."""
    is_near: bool
    """Its file is at the top of the repository, or of the one package."""

    @property
    def key(self) -> tuple[str, str]:
        return self.item["name"], self.item.get("version", "")


def choose_runtimes(view: View, found: Inventory, main: list[str]) -> list[Item]:
    """Keeps each version once. A runtime without a version is kept only if no file gives one."""
    kinds = {path: _KINDS.get(tool.role, _MANIFEST) for tool, path in reversed(found.tools)}
    _add_from_ci(view, found, [*main[:1], *(most_used(view) if found.package is None else ())], kinds)
    pins = []
    for item in found.groups["runtimes"]:
        source, spoken = item["source"], _languages().get(item["name"].removesuffix(" edition"), ())
        language = next((number for number, name in enumerate(main) if name in spoken), len(main))
        is_inside = is_within(found.package or "", source)
        if source in view.present and (is_inside or language < len(main)):
            is_near = is_inside and (source.startswith(".") or not found.ownership.depth(source))
            pins.append(_Pin(item, kinds.get(source, _MANIFEST), language, is_near))
    counts, versioned = Counter(pin.key for pin in pins), {name for name, version in (p.key for p in pins) if version}
    declared = {pin.key[0] for pin in pins if pin.key[1] and pin.is_near and pin.kind == _MANIFEST}

    def rank(pin: _Pin) -> tuple[int, ...]:
        name, version = pin.key
        is_far = not pin.is_near and found.package is None  # one package does follow the root's pin
        is_range, usual = bool(_RANGE.search(version or "*")), 0 if pin.is_near else -counts[pin.key]
        is_other = name not in _languages() or not version
        return pin.language, is_other, pin.kind == _CONTAINER, is_far, is_range, pin.kind, usual

    chosen: dict[tuple[str, str], Item] = {}
    for pin in sorted(sorted(pins, key=_nearest_then_newest), key=rank):
        # What each package requires would bury what the root does, and change often.
        is_repeated = pin.key[0] in declared and not pin.is_near and pin.kind == _MANIFEST
        if (pin.key[1] or pin.key[0] not in versioned) and not is_repeated:
            chosen.setdefault(pin.key, pin.item)
    return list(chosen.values())


def _nearest_then_newest(pin: _Pin) -> tuple[bool, list[int]]:
    """Of the versions that its packages require, a repository needs the newest."""
    version = None if pin.is_near else re.search(r"^\d{1,9}(?:\.\d{1,9})?|\d{1,9}\.\d{1,9}", pin.key[1])  # not `net48`
    return not pin.is_near, [-int(number) for number in version[0].split(".")] if version else [0]


def _add_from_ci(view: View, found: Inventory, languages: list[str], kinds: dict[str, int]) -> None:
    """Only for the languages that no other file gives a version for, so that an edit to CI seldom changes the value."""
    for path in pipelines(view, found):
        given = [pin for pin in found.groups["runtimes"] if "version" in pin and kinds.get(pin["source"]) != _CONTAINER]
        given = [pin for pin in given if found.package is not None or not _is_range_of_one_package(pin)]
        missing = set(languages).difference(*(_languages().get(pin["name"], ()) for pin in given))
        if not (wanted := [name for name, spoken in _languages().items() if missing.intersection(spoken)]):
            break
        kinds[path] = _MANIFEST
        with found.reading(path):
            reader_named("toolchains.ci_pins")(Document(view, path, found), wanted)


def _is_range_of_one_package(pin: Item) -> bool:
    """What one package accepts does not say what the repository is developed with."""
    return "/" in pin["source"] and pin["source"][0] != "." and bool(_RANGE.search(pin["version"]))


def pipelines(view: View, found: Inventory) -> list[str]:
    """The files of CI and of development containers. The one that runs the tests comes first."""
    paths = (path for tool, path in found.tools if (tool.role, tool.name) == ("toolchains", "CI") and path in view)
    return sorted(paths, key=_likelihood)


def _likelihood(path: str) -> tuple[bool, int, str]:
    name = path.rpartition("/")[2].lower()
    place = next(number for number, pattern in enumerate(_TESTING) if re.search(pattern, name))
    return bool(_NOT_TESTING.search(name)), place, path


@cache
def _languages() -> dict[str, Sequence[str]]:
    """By runtime, the languages that it runs."""
    return {rule.name: rule.languages for rule in builtin_rules().rules if rule.role == "runtimes" and rule.languages}
