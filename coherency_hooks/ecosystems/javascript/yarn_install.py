"""Compares `yarn.lock` with the record of Yarn 1, or with that of a later Yarn's node-modules or Plug'n'Play linker."""

import json
import re
from collections.abc import Iterator
from itertools import filterfalse
lazy import glob
lazy from urllib.parse import unquote

from coherency_hooks.base.files import leads_outside
from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, reachable, read_json, short_commit
from coherency_hooks.ecosystems.javascript import indented, workspaces


def behind(folder: Folder, lock: str, record: str) -> list[Install]:
    text = folder.text(lock)
    is_berry = "\n__metadata:" in f"\n{text}"
    command = "yarn install --immutable" if is_berry else "yarn install --frozen-lockfile"
    entries = indented.read(text, is_berry)
    entries.pop("__metadata", None)
    locked = {key.strip("\"' "): entry for keys, entry in entries.items() for key in keys.split(", ")}
    if not record:
        needed = any("resolved" in entry or entry.get("linkType") == "hard" for entry in entries.values())
        return folder.absent(lock, command) if needed else []
    if is_berry == record.endswith(".yarn-integrity"):
        return []  # another generation of Yarn made the install
    return folder.behind(lock, command, (_berry if is_berry else _classic)(folder, locked, record))


def _classic(folder: Folder, locked: Json, record: str) -> Iterator[Lag]:
    """The record maps each `NAME@RANGE` to an address. The lock file may have entries that nothing needs."""
    state, root = folder.json(record), folder.json("package.json")
    installed = {key: _archive(url) for key, url in state["lockfileEntries"].items()}
    archives = {(_name(key), archive) for key, archive in installed.items()}
    by_name = dict(sorted(archives))

    def needs(entry: Json) -> Iterator[str]:
        for kind in ("dependencies", "optionalDependencies", "devDependencies"):
            if kind != "devDependencies" or "production" not in state["flags"]:
                keys = (f"{name}@{wanted}" for name, wanted in entry.get(kind, {}).items())
                yield from (key for key in keys if key in locked and (kind[0] != "o" or key in installed))

    manifests = [root]
    for pattern in filterfalse(leads_outside, workspaces.patterns(root)):
        paths = glob.glob(f"{pattern}/package.json", root_dir=folder.path(""))
        manifests += [read_json(folder.path(path)) for path in sorted(paths) if "node_modules/" not in path]
    for key in reachable([key for each in manifests for key in needs(each)], lambda key: needs(locked[key])):
        name, wanted = _name(key), _archive(locked[key].get("resolved", ""))
        found = installed.get(key, wanted if (name, wanted) in archives else by_name.get(name, ""))
        if wanted and found != wanted:
            yield Lag(name, wanted, found)


def _archive(url: str) -> str:
    """The version or commit in an address. The rest of it differs between a registry and its mirrors."""
    version = re.search(r"[/-](\d++\.\d++\.\d[\w.+-]*?)(?:\.tgz|/\w++)(?:[#?]|$)", url[-300:])
    return version[1] if version else short_commit(url) or ("archive" if url else "")


def _berry(folder: Folder, locked: Json, record: str) -> Iterator[Lag]:
    locators = list(_plug_and_play(folder) if record == ".pnp.cjs" else indented.read(folder.text(record)))
    installed = {(_name(locator), _release(locator)) for locator in locators}
    # A patch of an alias is named for the alias, and stands for the package that it patches.
    installed |= {(_name(each.partition("patch:")[2]), _release(each)) for each in locators if "patch:" in each}
    entries = {entry["resolution"]: entry for entry in locked.values()}
    # Of several installed versions, the one that is no longer locked is shown.
    by_name = dict(sorted(installed)) | dict(sorted(installed - {(_name(each), _release(each)) for each in entries}))
    named: dict[str, list[str]] = {}
    for locator in entries:
        named.setdefault(_name(locator), []).append(locator)
    members = {locator: path for locator in entries if (path := locator.partition("@workspace:")[2])}
    # The lock file does not say which dependencies are for development, and `workspaces focus` can leave those out.
    manifests = {locator: read_json(folder.path(f"{path}/package.json")) for locator, path in members.items()}
    spare = {
        locator: {*each.get("devDependencies", ())} - {*each.get("dependencies", ())}
        for locator, each in manifests.items()
    }

    def needs(locator: str) -> Iterator[str]:
        entry = entries[locator]
        for name, wanted in entry.get("dependencies", {}).items():
            # `resolutions` and catalogs replace a range, and the lock file has only the new one.
            exact = locked.get(f"{name}@{wanted}") or locked.get(f"{name}@npm:{wanted}")
            found = [exact["resolution"]] if exact else sorted(named.get(name, ()), key=is_installed)[-1:]
            is_optional = entry.get("dependenciesMeta", {}).get(name, {}).get("optional") == "true"
            if not (
                (is_optional and name not in by_name)
                or (locator not in members and name in entry.get("peerDependencies", ()))
                or name in spare.get(locator, ())
            ):
                yield from (each for each in found if "conditions" not in entries[each])

    def is_installed(locator: str) -> bool:
        return (_name(locator), _release(locator)) in installed

    present = [locator for locator, path in members.items() if is_installed(locator) or path == "."]
    for_production = set(map(_name, reachable(present, needs)))
    if any(name in by_name and name not in for_production for locator in present for name in spare[locator]):
        spare.clear()
    root = next(iter([locator for locator, path in members.items() if path == "."]), "")
    others = {locator: path for locator, path in members.items() if locator != root}

    for_others = set(map(_name, reachable(filter(is_installed, others), needs)))

    def was_installed(locator: str) -> bool:
        """Another version counts too, unless a member accounts for it."""
        return is_installed(locator) or (_name(locator) in by_name and _name(locator) not in for_others)

    starts = workspaces.selected(folder, record, root, others, needs, was_installed)
    for locator in reachable(starts, needs):
        if locator not in members and _release(locator) and not is_installed(locator):
            yield Lag(_name(locator), _release(locator), by_name.get(_name(locator), ""))


def _plug_and_play(folder: Folder) -> Iterator[str]:
    """The installed packages. `workspaces focus` lists the other members too, but with no dependencies."""
    _, found, rest = folder.text(".pnp.cjs").partition("const RAW_RUNTIME_STATE =\n'")
    literal = rest.partition("';\n")[0].replace("\\\n", "").replace("\\'", "'").replace("\\\\", "\\")
    for name, copies in (json.loads(literal) if found else folder.json(".pnp.data.json"))["packageRegistryData"]:
        for reference, copy in copies:
            if name and ("workspace:" not in reference or len(copy["packageDependencies"]) > 1):
                yield f"{name}@{reference}"


def _name(key: str) -> str:
    return key[:1] + key[1:].partition("@")[0]


def _release(locator: str) -> str:
    """The version or commit in a locator, also under a patch. Empty for a local file or folder."""
    version = re.search(r"[@#]npm:(\d[\w.+-]*)", unquote(unquote(locator)))
    return version[1] if version else short_commit(locator.partition("commit=")[2])
