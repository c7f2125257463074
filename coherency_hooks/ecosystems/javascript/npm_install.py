"""Compares npm's lock file with `node_modules/.package-lock.json`. Both list packages by the folder they lie in."""

import os
from collections.abc import Iterator

from coherency_hooks.base.files import folders_above
from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, reachable, read_json, short_commit
from coherency_hooks.ecosystems.javascript import workspaces

COMMAND = "npm ci"


def behind(folder: Folder, lock: str, record: str) -> list[Install]:
    locked: Json = folder.json(lock)["packages"]
    if not record:
        needed = any("node_modules/" in path and not each.get("optional") for path, each in locked.items())
        return folder.absent(lock, COMMAND) if needed else []
    installed: Json = folder.json(record)["packages"]
    if folder.has("node_modules/.store"):
        return []  # --install-strategy=linked puts packages in other folders than the lock names
    # npm does not record --omit. A kind of package was left out if none of that kind is installed.
    kinds = {kind for kind in ("dev", "peer") for each in installed.values() if each.get(kind)}
    omitted = {"optional", "dev", "peer"} - kinds

    def needs(path: str) -> Iterator[str]:
        package = locked[path]
        if package.get("link"):
            yield from {package.get("resolved")} & installed.keys() & locked.keys()
        elif not installed.get(path, {}).get("link"):  # `npm link` puts a folder with dependencies of its own there
            optional = {*package.get("optionalDependencies", ())}
            optional |= {name for name, meta in package.get("peerDependenciesMeta", {}).items() if meta.get("optional")}
            for kind in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
                for name in package.get(kind, ()):
                    found = _resolve(locked, path, name)
                    is_spare = name in optional or kind.removesuffix("Dependencies") in omitted
                    if found and (found in installed or not (is_spare or any(map(locked[found].get, omitted)))):
                        yield found

    links = {each.get("resolved"): path for path, each in locked.items() if each.get("link")}
    members = {path: path for path in links if path and path in locked and not path.startswith("../")}
    starts = workspaces.selected(folder, record, "", members, needs, installed.__contains__)
    paths = reachable([*starts, *(links[path] for path in starts if path in members)], needs)
    lags = (_lag(folder, path, locked[path], installed) for path in paths if "node_modules/" in path)
    return folder.behind(lock, COMMAND, filter(None, lags))


def _resolve(packages: Json, start: str, name: str) -> str:
    """Where Node.js would find a package from a folder."""
    paths = (f"{above}/node_modules/{name}".lstrip("/") for above in (start, *folders_above(start)))
    return next((path for path in paths if path in packages), "")


def _lag(folder: Folder, path: str, wanted: Json, installed: Json) -> Lag | None:
    parent, _, name = path.rpartition("node_modules/")
    found = installed.get(_resolve(installed, parent.rstrip("/"), name), {})
    if found.get("link") or wanted.get("inBundle"):
        return None
    if wanted.get("link"):
        return None if os.path.lexists(folder.path(path)) and not found else Lag(name, "link", found.get("version", ""))
    if "name" in wanted and found.get("name", wanted["name"]) != wanted["name"]:  # an alias for another package
        return Lag(name, wanted["name"], found["name"])
    if (version := wanted.get("version", "")) == found.get("version", ""):
        commits = [short_commit(url) for each in (wanted, found) if (url := each.get("resolved", "")).startswith("git")]
        return Lag(name, *commits) if len(set(commits) - {""}) == 2 else None
    # Another program may have installed it without updating npm's record.
    if read_json(folder.path(f"{path}/package.json")).get("version") == version:
        return None
    return Lag(name, version, found.get("version", ""))
