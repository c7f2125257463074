"""The field `dependencies`: the licence, the manifests and what they declare."""

import re
from posixpath import dirname

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.derive.inventory import Groups, Inventory
from coherency_hooks.derive.ownership import is_within
from coherency_hooks.ecosystems import Item
from coherency_hooks.manifest import View

_FOR_OTHERS = ("catalog", "managed")
"""The scopes of declarations that only fix a version. A package that uses one lists it with that version."""


def dependencies(view: View, found: Inventory) -> Groups:
    # A package's own licence may differ from the repository's, which is the one nearest the root.
    package, licences = found.package or "", found.groups["licenses"]
    licences = [each for each in licences if is_within(package, each["source"])] or licences
    top = min(map(_depth, licences), default=0)
    licences = [each for each in licences if _depth(each) == top]
    found.groups["licenses"] = [each for each in licences if each["name"] != "NOASSERTION"] or licences
    found.keep_first("licenses")
    found.groups["direct"].sort(key=_rank)
    if found.package is not None:
        _keep_own_and_inherited(found, package)
    for path in (item["source"] for item in found.groups["lock_files"] if item["source"] in view):
        if _has_conflict(view, path):
            found.problems.append({"source": path, "message": formats.CONFLICT, "broken": True})
    return found.chosen("licenses", "manifests", "lock_files", "direct")


def _has_conflict(view: View, path: str) -> bool:
    """Nothing else is read from a lock file, so one that is too large to read is no problem."""
    try:
        return b"<<<<<<<" in view.read(path) and formats.has_conflict(view.text(path))
    except BadInput:
        return False


def _keep_own_and_inherited(found: Inventory, package: str) -> None:
    """The package's own come first. It inherits from the folders above it, and only in its own ecosystems."""
    mine = {tool.ecosystem for tool, path in found.tools if is_within(package, path)}
    reach: dict[str, str] = {}
    for tool, path in found.tools:
        if tool.ecosystem in mine and is_within(dirname(path), package):
            reach[path] = max(tool.inherited, reach.get(path, ""))

    def is_inherited(group: str, item: Item) -> bool:
        if group != "direct":
            return item["source"] in reach
        if not (which := reach.get(item["source"])):
            return False
        return which == "all" or not re.match(r"$|build$|extra ", item.get("scope", ""))

    for group in ("manifests", "lock_files", "direct"):
        items = [item for item in found.groups[group] if item.get("scope") not in _FOR_OTHERS]
        own = [item for item in items if is_within(package, item["source"])]
        others = (item for item in items if not is_within(package, item["source"]))
        found.groups[group] = [*own, *(item for item in others if is_inherited(group, item))]


def _rank(item: Item) -> tuple[bool, bool, int, str, str, str]:
    """What is needed at run time comes first, since only the start of the list is shown. A file's order is no fact."""
    scope = item.get("scope", "")
    return scope in _FOR_OTHERS, bool(scope), _depth(item), item["source"], scope, item["name"]


def _depth(item: Item) -> int:
    return item["source"].count("/")
