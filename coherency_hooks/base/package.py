"""Facts about this installation: its version, its data files and its revision."""

import json
import os
import sys
from functools import cache
from typing import Any

from coherency_hooks.base.digests import digest

__version__ = "0.2.0"

ROOT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_INTERFACES = ("agents", "cli", "doctor", "githooks", "mcp")


def shipped(folder: str, name: str = "") -> str:
    """The path of a file in `hooks/` or `schemas/`: inside a wheel's package, beside a checkout's."""
    inside = os.path.join(ROOT, folder)
    return os.path.join(inside if os.path.isdir(inside) else os.path.join(os.path.dirname(ROOT), folder), name)


@cache
def shipped_schema(name: str) -> Any:
    with open(shipped("schemas", f"{name}.schema.json"), "rb") as stream:
        return json.load(stream)


def sources(folder: str, skip: tuple[str, ...] = ()) -> list[os.DirEntry[str]]:
    """Every file below a folder of the package, in a fixed order."""
    found = []
    for name, entry in sorted((entry.name, entry) for entry in os.scandir(folder)):
        if name[0] != "." and name != "__pycache__" and name not in skip:  # macOS adds a .DS_Store
            found += sources(entry.path) if entry.is_dir() else [entry]
    return found


@cache
def revision() -> str:
    """Changes whenever an installed file below the interfaces does, so only the code that wrote a cache reads it.

    Caches hold paths as text, so it also changes with the locale's encoding.
    """
    found = [*sources(ROOT, skip=_INTERFACES), *sources(shipped("schemas"))]
    stats = [(entry.name, (status := entry.stat()).st_mtime_ns, status.st_size) for entry in found]
    return digest(repr((__version__, sys.getfilesystemencoding(), stats)).encode())[:12]
