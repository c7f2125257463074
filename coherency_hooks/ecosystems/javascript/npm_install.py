"""Compares npm's lock file with `node_modules/.package-lock.json`. Both list packages by the folder they lie in."""

import json
import posixpath
from collections.abc import Iterator

from coherency_hooks.base.files import folders_above
from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, reachable, read_text, short_commit

COMMAND = "npm ci"


def behind(folder: Folder, lock: str, is_absent: bool) -> list[Install]:
    locked: Json = folder.json(lock)["packages"]
    if is_absent:
        needed = any("node_modules/" in path and not each.get("optional") for path, each in locked.items())
        return folder.absent(lock, COMMAND) if needed else []
    installed: Json = folder.json("node_modules/.package-lock.json")["packages"]
    if any(path.startswith("node_modules/.store/") for path in installed):
        return []  # --install-strategy=linked puts packages in other folders than the lock names
    return folder.behind(lock, COMMAND, _lags(folder, locked, installed))


def _lags(folder: Folder, locked: Json, installed: Json) -> Iterator[Lag]:
    # npm does not record --omit or --workspace. A kind of package was left out if none of that kind is installed.
    omitted = [kind for kind in ("dev", "peer") if not any(each.get(kind) for each in installed.values())]
    members = [path for path in locked if path and "node_modules/" not in path]

    def needs(path: str) -> Iterator[str]:
        package = locked[path]
        if package.get("link"):
            yield from [package["resolved"]] if package.get("resolved") in locked else []
            return
        if path in installed and installed[path].get("link"):
            return  # `npm link` put a folder with dependencies of its own here
        optional = {*package.get("optionalDependencies", ()), *package.get("peerDependenciesMeta", ())}
        for kind in ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies"):
            for name in package.get(kind, ()):
                if not (found := _resolve(locked, path, name)):
                    continue
                is_left_out = any(map(locked[found].get, ("optional", *omitted))) or name in optional
                if found in installed or not (is_left_out or (kind == "devDependencies" and "dev" in omitted)):
                    yield found

    present = [path for path in members if path in installed]
    root_needs = [path for path in needs("") if not locked[path].get("link")]
    shared = set(reachable(present, needs))
    own = [path for path in root_needs if path not in shared]
    has_root = not present or any(path in installed for path in own)
    for path in reachable([*([""] if has_root else []), *present], needs):
        if "node_modules/" in path and (lag := _lag(folder, path, locked[path], installed)):
            yield lag


def _resolve(packages: Json, start: str, name: str) -> str:
    """Where Node.js would find a package from a folder."""
    paths = (posixpath.join(above, "node_modules", name) for above in (start, *folders_above(start)))
    return next((path for path in paths if path in packages), "")


def _lag(folder: Folder, path: str, wanted: Json, installed: Json) -> Lag | None:
    parent, _, name = path.rpartition("node_modules/")
    found = installed.get(_resolve(installed, parent.rstrip("/"), name), {})
    if found.get("link") or wanted.get("inBundle"):
        return None
    if wanted.get("link"):
        return Lag(name, "workspace", found.get("version", ""))
    if wanted.get("name", name) != found.get("name", name) and found:
        return Lag(name, wanted["name"], found.get("name", name))
    if (version := wanted.get("version", "")) == found.get("version", ""):
        commits = [short_commit(url) for each in (wanted, found) if (url := each.get("resolved", "")).startswith("git")]
        return Lag(name, *commits) if len(set(commits) - {""}) == 2 else None
    # Another program may have installed it without updating npm's record.
    if json.loads(read_text(folder.path(f"{path}/package.json")) or "{}").get("version") == version:
        return None
    return Lag(name, version, found.get("version", ""))
