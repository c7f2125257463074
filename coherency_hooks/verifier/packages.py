"""Finds the package that a caller names, and gives the profile's fields for that package alone."""

import os
import posixpath
from collections.abc import Mapping
lazy import difflib

from coherency_hooks.base import files
from coherency_hooks.base.cache import CacheFile
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.text import quoted, some
from coherency_hooks.verifier.derived import TOPOLOGY
from coherency_hooks.verifier.live import Chosen, LiveField, package_id
from coherency_hooks.verifier.look import Look
lazy from coherency_hooks.derive import packages_of

_FILES: CacheFile[list[tuple[str, str]]] = CacheFile("packages", format=1)
"""By the version of `topology`: each package's name and folder."""
_MOST_KEPT, _MOST_NEAR = 20, 5


def named(look: Look, text: str, start: str) -> Chosen:
    """The package with this name or path. A path starts from `start`, or else from the root."""
    known = _listed(look, name_all=False)
    folders = {"", *(folder for _, folder in known)}
    found = {folder for name, folder in known if name == text != "."}
    at, is_exact = _at_path(text, folders, [start, look.store.repo.root])
    found |= {at} if at is not None and (is_exact or not found) else set()
    if not found:  # the names of examples and fixtures are read only now, since there may be hundreds
        found = {folder for name, folder in _listed(look, name_all=True) if name == text}
    if len(found) > 1:
        paths = [f"./{folder}".rstrip("/") for folder in sorted(found)]
        raise BadInput(f"{quoted(text)} names several packages; pass one of {some(paths, _MOST_NEAR)}")
    if not found:
        raise BadInput(f"there is no package {quoted(text)}; {_near(text, known)}")
    return Chosen(found.pop(), folders)


def with_id(look: Look, wanted: str) -> Chosen | None:
    """The package that a ticket is for. None if there is no such package any more."""
    known = all_folders(look)
    return next((each for each in (Chosen(folder, known) for folder in known) if package_id(each) == wanted), None)


def all_folders(look: Look) -> set[str]:
    """Those of the root and of every package. Raises InputChanged."""
    return {"", *(folder for _, folder in _listed(look, name_all=False))}


def narrowed(fields: Mapping[str, LiveField], package: Chosen) -> dict[str, LiveField]:
    """One package's values are always derived, and never stored as entries."""
    found = {}
    for name, live in fields.items():
        parts = (live.version, live.versions.fields.get(TOPOLOGY, ""), package_id(package))
        found[name] = live._replace(
            field=live.field._replace(cache=False),
            version=live.version and digest(" ".join(parts).encode())[:40],
            problem=live.problem or live.versions.problems.get(TOPOLOGY, ""),
            package=package,
        )
    return found


def _at_path(text: str, folders: set[str], starts: list[str]) -> tuple[str | None, bool]:
    """The folder of the package at or around a path, and whether the path is that one. The last start is the root."""
    root = os.path.realpath(starts[-1])
    for start in starts if text and "\0" not in text else ():
        path = os.path.relpath(absolute := os.path.realpath(os.path.join(start, text)), root)
        if (path := "" if path == "." else path) in folders:
            return path, True
        around = next(each for each in files.folders_above(path) if each in folders)
        # Every path is inside the root's package, so only `.` names that one in this way.
        if (around or text == ".") and not files.leads_outside(path + "/") and os.path.lexists(absolute):
            return around, False
    return None, False


def _listed(look: Look, *, name_all: bool) -> list[tuple[str, str]]:
    """Raises InputChanged."""
    field, store = look.definitions.of("profile").get("topology"), look.store
    if not (field and field.shipped):
        raise BadInput("this repository has a profile schema of its own, which has no packages; leave out the package")
    if problem := look.versions.problems.get(TOPOLOGY):
        raise Unverifiable(problem)
    cache, file = store.shared_or_local, _FILES / (look.versions.fields[TOPOLOGY] + "-all" * name_all)
    if (known := cache.get(file)) is None:
        known = [(each.name, each.folder) for each in packages_of(look.versions.view(TOPOLOGY), name_all=name_all)]
        if cache.save(file, known):
            files.keep_newest(cache.folder(_FILES), _MOST_KEPT)
    return known


def _near(text: str, known: list[tuple[str, str]]) -> str:
    """Compares names, paths and the last part of each, so that `ui` finds `@shop/ui`."""
    by_spelling: dict[str, list[str]] = {}
    for name, folder in known:
        for spelling in filter(None, (name, folder, posixpath.basename(name), posixpath.basename(folder))):
            by_spelling.setdefault(spelling.lower(), []).append(name or folder)
    wanted = text[:200].lower()
    close = difflib.get_close_matches(wanted, by_spelling, _MOST_NEAR)
    close += [spelling for spelling in by_spelling if wanted in spelling]
    if near := list(dict.fromkeys(name for spelling in close for name in by_spelling[spelling])):
        return f"the nearest are {some(near[:_MOST_NEAR], _MOST_NEAR)}"
    names = [name or folder or "." for name, folder in known] or ["."]
    return f"use one of {some(names, _MOST_NEAR)}, which `coherency get topology` lists"
