"""Finds the files that an input pulls in. This runs in Git hooks, so it reads text and parses little."""

import posixpath
import re
from typing import NamedTuple

from coherency_hooks.base import formats
lazy from coherency_hooks.manifest.references.finders import FINDERS


class Reference(NamedTuple):
    target: str
    """From the root, normalised; `../x`, `~/x` and `/x` lie outside. It need not exist, and may be a glob."""
    reader: str
    """How to read the target for its own references, or ""."""


_UNRESOLVABLE = re.compile(r"[$`<>|{}\x00-\x1f]|%[\w(]|://|^[\w+]{2,}:|^~[^/]")


def find(reader: str, path: str, data: bytes) -> list[Reference]:
    """What the file at `path` refers to. Never raises: a malformed file gives what can be made out."""
    hints, finder = FINDERS[reader]
    # A name in UTF-8 keeps its bytes, as the file system's names do.
    encoding = formats.encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    if not any(hint in text for hint in hints):
        return []
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    folder = posixpath.dirname(path)
    found: dict[Reference, None] = {}
    for written, next_reader, bases in finder(text):
        for base in _folders(folder, bases):
            target = _resolve(base, written.strip())
            if target and target != path:
                found[Reference(target, next_reader)] = None
    return list(found)


def _folders(folder: str, bases: str) -> list[str]:
    """Where a name is looked up: beside the file, at the root, at either, or in any folder between."""
    if bases == "above":
        parts = folder.split("/")
        return ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]
    return {"here": [folder], "root": [""], "either": [folder, ""]}[bases]


def _resolve(folder: str, written: str) -> str:
    written = written.replace("\\", "/")
    if not written or len(written) > 400 or _UNRESOLVABLE.search(written):
        return ""
    target = posixpath.normpath(written if written.startswith("~/") else posixpath.join(folder, written))
    name = posixpath.basename(target)
    if name in ("", ".", "..", "~") or written.endswith("/"):
        return ""
    # A glob must stay inside, and say more than "everything here".
    if "*" in target and (target.startswith(("../", "~/", "/")) or not name.strip("*.") or target.count("*") > 5):
        return ""
    return target
