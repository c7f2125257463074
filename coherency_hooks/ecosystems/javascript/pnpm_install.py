"""Compares pnpm's lock file with the copy in `node_modules/.pnpm`, which has the part of it that was installed."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

lazy import pyjson5

from coherency_hooks.base.formats import MAX_DEPTH, Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, reachable, short_commit
from coherency_hooks.ecosystems.javascript import indented

COMMAND = "pnpm install --frozen-lockfile"
_OPTIONS = {"dependencies": " --dev", "devDependencies": " --prod", "optionalDependencies": " --no-optional"}
"""What leaves out each kind of dependency. Before version 12, pnpm asks for confirmation if these options change."""
_LINK = "link"
_RESOLVED = {"specifier", "version"}
"""The keys of a peer in format 13 that the package declares itself, and that has one version in all its copies."""


class _Need(NamedTuple):
    parent: str
    name: str
    target: str
    """`NAME@VERSION` with any peers in brackets, or `_LINK`."""
    is_optional: bool


def behind(folder: Folder, lock: str, record: str) -> list[Install]:
    text = _last_document(folder.text(lock))
    if not record:
        needed = any(each.get("dependencies") or each.get("devDependencies") for each in _read(text)[0].values())
        return folder.absent(lock, COMMAND) if needed else []
    state = folder.text(record)
    modules = json.loads(state) if state.startswith("{") else indented.read(state)
    copy = folder.text("node_modules/.pnpm/lock.yaml") or folder.text(
        f"node_modules/{modules['virtualStoreDir']}/lock.yaml"
    )
    if text == (copy := _last_document(copy)):
        return []
    kinds = [kind for kind in _OPTIONS if modules["included"][kind] in (True, "true")]
    options = "".join(option for kind, option in _OPTIONS.items() if kind not in kinds)
    is_filtered = folder.json("node_modules/.pnpm-workspace-state-v1.json").get("filteredInstall", False)
    return folder.behind(lock, COMMAND + options, _lags(text, copy, kinds, is_filtered))


def _lags(lock: str, copy: str, kinds: list[str], is_filtered: bool) -> Iterator[Lag]:
    (projects, packages), (installed_projects, installed_packages) = _read(lock), _read(copy)
    # For each installed project and package, what each of its names leads to. Peers give one package several copies.
    linked: dict[str, dict[str, set[str]]] = {}
    for parent, entry in (installed_projects | installed_packages).items():
        names = linked.setdefault(_without_peers(parent), {})
        for need in _needs(parent, entry, list(_OPTIONS)):
            names.setdefault(need.name, set()).add(_without_peers(need.target))
    by_name = {_split(package)[0]: package for package in linked if package not in installed_projects}

    def was_selected(path: str) -> bool:
        """After --filter, the copy lacks either the other projects or their packages."""
        if path not in installed_projects:
            return not is_filtered
        needs = _needs(path, installed_projects[path], kinds)
        return all(need.target in installed_packages or need.target == _LINK or need.is_optional for need in needs)

    def needs(need: _Need) -> Iterator[_Need]:
        if need.target in packages and not (need.is_optional and _without_peers(need.target) not in linked):
            yield from _needs(need.target, packages[need.target], ["dependencies", "optionalDependencies", "peers"])

    direct = [need for path, each in projects.items() if was_selected(path) for need in _needs(path, each, kinds)]
    for need in reachable(direct, needs):
        parent, target = _without_peers(need.parent), _without_peers(need.target)
        if need.target not in packages and target != _LINK:
            continue
        if parent in linked or parent in projects:
            found = linked.get(parent, {}).get(need.name, set())
            if (found and target == _LINK) or (need.is_optional and not found and parent not in projects):
                continue
        elif need.is_optional or target == _LINK:
            continue
        else:
            found = {target} if target in linked else {by_name.get(_split(target)[0], "")}
        if target not in found:
            yield Lag(need.name, _version(target), _version(min(found, default="")))


def _last_document(text: str) -> str:
    """An earlier one locks pnpm itself."""
    return text.rpartition("\n---\n")[2].strip()


def _read(text: str) -> tuple[Json, Json]:
    """The projects and the packages, of format 9 or 13. Raises KeyError for any other."""
    if not text.startswith("{"):
        # The section `packages` is most of the file, and has no dependencies.
        before, found, after = text.partition("\npackages:\n")
        lock = indented.read(before + after[after.index("\nsnapshots:") :] if found else text)
        if float(lock["lockfileVersion"]) < 9:
            raise KeyError("lockfileVersion")
        return lock["importers"], lock.get("snapshots", {})
    lock = {}
    with suppress(pyjson5.Json5Exception):
        lock = pyjson5.decode(text, maxdepth=MAX_DEPTH)
    for project in lock["projects"].values():
        for needs in (project.get(kind, {}) for kind in _OPTIONS):
            for name, need in needs.items():
                if isinstance(need, str) and need.startswith("catalog:"):
                    needs[name] = lock["catalogs"][need.removeprefix("catalog:") or "default"][name]
    for package in lock.get("packages", {}).values():
        peers = package.get("peerDependencies", {}).items()
        package["peers"] = {name: peer for name, peer in peers if type(peer) is dict and peer.keys() >= _RESOLVED}
    return lock["projects"], lock.get("packages", {})


def _needs(parent: str, entry: Json, kinds: list[str]) -> Iterator[_Need]:
    for kind in kinds:
        for name, need in entry.get(kind, {}).items():
            # Format 13 gives only the specifier where the version follows from it.
            version = (need if isinstance(need, str) else need["version"]).removeprefix("npm:")
            if version.startswith(("link:", "workspace:", "runtime:", "tool:")):
                target = _LINK
            else:
                target = version if re.match(r"@?[^@:(]++@", version) else f"{name}@{version}"
            if kind == "peers":  # it need only be installed somewhere
                yield _Need("", name, target, need.get("optional", False))
            else:
                yield _Need(parent, name, target, kind == "optionalDependencies")


def _without_peers(target: str) -> str:
    return target.partition("(")[0] if "@" in target else target


def _split(target: str) -> tuple[str, str]:
    name, _, version = target[1:].partition("@")
    return target[:1] + name, version


def _version(target: str) -> str:
    version = _split(target)[1] or target
    return _LINK if version.startswith("file:") else short_commit(version) or version
