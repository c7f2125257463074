"""Chooses the changes that an agent is told of: not its own, not in packages that it never touched, and no detail."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from coherency_hooks.base.files import folders_above
from coherency_hooks.changes.change import FILE, INSTRUCTION_TEXT, INSTRUCTIONS, MIGRATION, NOTE, WHOLE, Change
from coherency_hooks.derive import BROKEN, MAIN_LANGUAGE

_TOLD = (BROKEN, INSTRUCTIONS, MIGRATION, MAIN_LANGUAGE, "command", "runtime")
_TOLD_IF_MAJOR = (
    *("dependency", "package manager", "framework", "test tool", "build tool", "linter", "formatter"),
    *("service", "data store"),
)
"""The profile's other groups, such as terms, folders and CI files, change nobody's next step."""
_DEFINITIONS = ("skill", "subagent", "slash command")
"""An agent gets their texts anew at each use, so only their coming and going is news."""
_ONLY_A_VERSION = re.compile(r"\((?:catalog|managed)\b[^()]*\)$")


class Interest(NamedTuple):
    own: Collection[str]
    """The files that the holder has just written."""
    touched: Collection[str]
    """The folders in which it has worked, and those above them."""
    packages: Collection[str] | None
    """The folders of all packages, if they are known."""
    asked_for: Collection[str]
    """The fields under `brief` and `enforce`, every change to which is told."""


def relevant(changes: Iterable[Change], interest: Interest) -> list[Change]:
    found = [change for change in changes if not _is_own(change, interest.own) and _matters(change, interest)]
    # One text is told of once: under its own name if others link to it, and as instructions if it was also read.
    instructions = sorted((each for each in found if each.group == INSTRUCTION_TEXT), key=lambda c: c.name == c.file)
    told = {change.file: change for change in instructions if change.cause == "changed"}
    named = {*told, *(change.name for change in instructions)}

    def is_repeat(change: Change) -> bool:
        if change.group == FILE:
            return change.name in named and change.cause != "renamed"
        return change.group == INSTRUCTION_TEXT and change.cause == "changed" and told[change.file] is not change

    return [change for change in found if not is_repeat(change)]


def _is_own(change: Change, own: Collection[str]) -> bool:
    """It is still told what follows from its edit without being plain in it: a broken file, a stale note or value."""
    if not change.is_from_files or change.group in (FILE, BROKEN, NOTE) or change.cause in ("stale", "unverifiable"):
        return False
    if change.cause.startswith("correction"):
        return False
    return change.file in own or (bool(change.inputs) and all(path in own for path in change.inputs))


def _matters(change: Change, interest: Interest) -> bool:
    is_profile = change.thing.kind == "value" and change.thing.name.startswith("profile.")
    if not (is_profile or change.group in (MIGRATION, *_DEFINITIONS)) or change.group in (WHOLE, ""):
        return True
    if change.thing.name in interest.asked_for:
        return True
    if change.group == INSTRUCTION_TEXT:
        return True  # `Instructions` has chosen these
    package = next(
        (each for each in folders_above(change.file or change.name) if each in (interest.packages or ())), ""
    )
    if package not in interest.touched:
        return False
    if change.cause == "recipe changed":
        return False  # the agent types the same command as before
    if change.cause == "changed" and change.old == change.new:
        return False  # it is only declared in another file
    if change.group in _DEFINITIONS:
        return change.cause != "changed"
    if change.group in _TOLD_IF_MAJOR:
        if _ONLY_A_VERSION.search(change.new or change.old or ""):
            return False  # each package that uses it has it among its own dependencies
        if change.cause != "changed":
            return change.group != "service" or change.cause not in ("added", "removed")
        return len({_major(change.old), _major(change.new)} - {None}) == 2
    return change.group in _TOLD


def _major(value: str | None) -> int | None:
    """The first number of the lowest version that it allows, such as 7 for `<9,>=7.4`. A commit's id is no version."""
    lower = re.sub(r"(?:<=?|!=) ?[\w.*-]+|\([^()]*\)$", "", value or "")  # the scope is in brackets
    return int(found[1]) if (found := re.search(r"(?<![\w.+-])v?(\d{1,9}+)(?![\da-f]{2})", lower)) else None
