"""Chooses the commands of a project."""

import re

from coherency_hooks.derive.inventory import Inventory
from coherency_hooks.ecosystems import Item
from coherency_hooks.manifest import View

_MAIN_COMMANDS = ("test", "build", "lint", "format")
_COMMON_COMMANDS = re.compile(r"test|build|lint|format|fmt|check|type-?check|dev\b|start\b")


def choose_commands(view: View, found: Inventory) -> list[Item]:
    """Every task at the top of the project, the main tasks one folder down, and the tools' usual commands."""
    builds = (path for tool, path in found.tools if tool.reader and tool.role in ("manifests", "build_tools"))
    top = min((path.count("/") for path in builds), default=0)
    commands = [
        item
        for item in found.groups["commands"]
        if _depth(item) <= top or (_depth(item) == 1 and item["name"] in _MAIN_COMMANDS)
    ]
    declared = {item["name"].replace("fmt", "format") for item in commands if _depth(item) <= top}
    sources = {item["source"] for item in commands}
    scripted = {tool.ecosystem for tool, path in found.tools if path in sources}
    implied: dict[tuple[str, str], Item] = {}
    for tool, path in found.tools:
        for name, run in tool.commands.items():
            depth = path.count("/")
            # A package in another ecosystem, such as a Python back end, has commands of its own.
            if (name not in declared and depth <= top) or (top < depth <= 1 and tool.ecosystem not in scripted):
                item = Item(name=name, run=run, implied=True, source=path)
                implied.setdefault((name, tool.ecosystem), item)
    return sorted([*commands, *implied.values()], key=_rank)


def _rank(command: Item) -> tuple[int, int]:
    if command["name"] in _MAIN_COMMANDS:
        return _MAIN_COMMANDS.index(command["name"]), _depth(command)
    return len(_MAIN_COMMANDS) + (not _COMMON_COMMANDS.match(command["name"])), _depth(command)


def _depth(item: Item) -> int:
    return item["source"].count("/")
