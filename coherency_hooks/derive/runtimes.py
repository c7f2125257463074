"""The runtimes and their versions: the main language's first, and a pin before a range."""

import re
from collections.abc import Sequence
from functools import cache

from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.derive.languages import most_used
from coherency_hooks.derive.ownership import is_within
from coherency_hooks.ecosystems import Document, Item, reader_named
from coherency_hooks.manifest import View, builtin_rules

_RANGE = re.compile(r"[<>^~*|]")
_BY_ROLE = {"runtimes": 0, "toolchains": 0, "deployment": 2}  # a container may only be one way to run the project
_FIRST_CI = re.compile(r"/(?:ci|tests?|main|build)\.|(?P<later>test|\bci\b|check|build)|(?P<last>$)", re.I)


def choose_runtimes(view: View, found: Inventory, main: list[str]) -> list[Item]:
    """Keeps each version once. A runtime without a version is kept only if no file gives one."""
    roles: dict[str, int] = {}
    for tool, path in found.tools:
        roles.setdefault(path, _BY_ROLE.get(tool.role, 1))
    _add_from_ci(view, found, [*main[:1], *(most_used(view) if found.package is None else ())], roles)

    def language(pin: Item) -> int:
        spoken = _languages().get(pin["name"]) or _languages().get(pin["name"].partition(" ")[0], ())
        return next((number for number, name in enumerate(main) if name in spoken), len(main))

    def distance(pin: Item) -> int:
        source = pin["source"]
        if not is_within(found.package or "", source):
            return 100 - source.count("/")
        return 0 if source.startswith(".") else found.ownership.depth(source)

    def rank(pin: Item) -> tuple[object, ...]:
        role, is_range = roles.get(pin["source"], 1), bool(_RANGE.search(pin.get("version", "*")))
        is_detail = pin["name"] not in _languages()  # such as an edition
        is_nested = found.package is None and distance(pin) > 0
        return language(pin), is_detail, role == 2, is_nested, is_range, role, distance(pin)

    pins = [
        pin for pin in found.groups["runtimes"] if not found.package or distance(pin) < 50 or language(pin) < len(main)
    ]
    versioned = {pin["name"] for pin in pins if "version" in pin}
    # What each package requires would bury what the root says, and change often.
    near = {pin["name"] for pin in pins if "version" in pin and not distance(pin) and roles.get(pin["source"], 1) == 1}
    chosen: dict[tuple[str, str], Item] = {}
    for pin in sorted(pins, key=rank):
        is_repeated = pin["name"] in near and distance(pin) and roles.get(pin["source"], 1) == 1
        if ("version" in pin or pin["name"] not in versioned) and not is_repeated:
            chosen.setdefault((pin["name"], pin.get("version", "")), pin)
    return list(chosen.values())


def _add_from_ci(view: View, found: Inventory, main: list[str], roles: dict[str, int]) -> None:
    """Only for the languages that no other file gives a version for, so that an edit to CI seldom changes the value."""
    pins = found.groups["runtimes"]
    paths = [path for tool, path in found.tools if (tool.role, tool.name) == ("toolchains", "CI") and path in view]
    for path in sorted(paths, key=_likelihood):
        given = {pin["name"] for pin in pins if "version" in pin and roles.get(pin["source"], 1) < 2}
        missing = set(main).difference(*(_languages().get(name, ()) for name in given))
        if not (wanted := [name for name, spoken in _languages().items() if missing.intersection(spoken)]):
            break
        roles[path] = 1
        with found.reading(path):
            reader_named("toolchains.ci_pins")(Document(view, path, found), wanted)


def _likelihood(path: str) -> tuple[bool, int, str]:
    """The pipeline that runs the tests comes first."""
    name = "/" + path.rpartition("/")[2]
    kinds = [{None: 0, "later": 1}.get(match.lastgroup, 2) for match in _FIRST_CI.finditer(name)]
    return bool(re.search(r"release|publish|deploy|docs|pages|codeql|nightly|\.lock\.", name)), min(kinds), path


@cache
def _languages() -> dict[str, Sequence[str]]:
    """By runtime, the languages that it runs."""
    return {rule.name: rule.languages for rule in builtin_rules().rules if rule.role == "runtimes" and rule.languages}
