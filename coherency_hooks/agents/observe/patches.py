"""The patches of the `apply_patch` tool, which Codex and Copilot CLI have."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial

from coherency_hooks.changes import Write

_SECTION = re.compile(r"^ *\*\*\* (Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?", re.M)


def writes(patch: str, folder: str) -> list[Write]:
    _, *parts = _SECTION.split(patch.replace("\r\n", "\n").partition("\n*** End Patch")[0] + "\n")
    found = []
    for verb, name, new_name, body in zip(*[iter(parts)] * 4, strict=True):
        path, lines = os.path.join(folder, name.strip()), body.removesuffix("\n").split("\n") if body else []
        if verb == "Add":
            found.append(Write(path, "replace", "".join(line[1:] + "\n" for line in lines)))
        elif verb == "Delete":
            found.append(Write(path, "remove"))
        else:
            if new_name:
                found.append(Write(path, "remove", moved_to=(path := os.path.join(folder, new_name.strip()))))
            found.append(Write(path, "edit", apply=partial(_applied, lines)))
    return found


def _applied(patch: Sequence[str], text: str) -> str | None:
    """Each hunk is looked for after the one before it, and after the line that its `@@` quotes."""
    lines, position = text.removesuffix("\n").split("\n") if text else [], 0
    for hunk in re.split(r"(?m)^(?=@@)", "\n".join(patch) + "\n"):
        body = hunk.removesuffix("\n").split("\n") if hunk else []
        if body and body[0].startswith("@@") and (anchor := body.pop(0)[2:].strip()):
            if (found := _find(lines, [anchor], range(position, len(lines)))) is None:
                return None
            position = found + 1
        is_at_end = "*** End of File" in body
        old, new = ([line[1:] for line in body if line[:1] in ("", " ", sign)] for sign in "-+")
        starts = range(position, len(lines) - len(old) + 1)
        if (start := _find(lines, old, starts[::-1] if is_at_end or not old else starts)) is None:
            return None
        lines[start : start + len(old)] = new
        position = start + len(new) if old else position
    return "".join(line + "\n" for line in lines)


def _find(lines: list[str], wanted: list[str], starts: range) -> int | None:
    """Like the tool, it tries an exact match before one that disregards spaces."""
    forms: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)
    for form in forms:
        text, part = list(map(form, lines)), list(map(form, wanted))
        for start in starts:
            if (text[start : start + 1] == part[:1] and text[start : start + len(part)] == part) or not part:
                return start
    return None
