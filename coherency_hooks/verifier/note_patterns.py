"""Turns what the writer of a note names into patterns from the root."""

import os
import re

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted


def note_pattern(root: str, start: str, given: str) -> str:
    """A path that exists, seen from the folder `start`, means that file or folder. Anything else is a pattern."""
    negation = "!" if given.startswith("!") and not os.path.lexists(os.path.join(start, given)) else ""
    written = given.removeprefix(negation)
    full = os.path.abspath(os.path.join(os.path.realpath(start), written))
    exists = bool(written) and os.path.lexists(full)
    if not exists and not written.startswith(("/", "./", "../")):
        return given
    if (inside := _from_root(root, full)) is None:
        if written.startswith("/"):
            return given  # as in a .gitignore, `/Makefile` and `/lib` start at the root
        raise BadInput(f"{quoted(given)} lies outside the repository; name a file or a folder in it")
    if not exists:
        return f"{negation}/{inside}{'/' * written.endswith('/')}"
    escaped = re.sub(r"[][*?{}\\]| $", lambda found: "\\" + found[0], inside)
    is_folder = os.path.isdir(full)
    return f"{negation}/{escaped}{'/' * is_folder}" if inside else negation + "/**"


def _from_root(root: str, full: str) -> str | None:
    """The root may be reached through a symlink. Those inside the repository are kept, as they are inputs too."""
    parts = full.split("/")
    for depth in range(1, len(parts) + 1):
        real = os.path.realpath("/".join(parts[:depth]) or "/")
        if real == root or real.startswith(root + "/"):
            return "/".join(filter(None, [real[len(root) + 1 :], *parts[depth:]]))
    return None
