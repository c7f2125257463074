"""Chooses the package manager whose install in a folder is to be judged."""

import os
import re
lazy from pathlib import PurePosixPath

from coherency_hooks.ecosystems.installs import Folder, Install
lazy from coherency_hooks.base import formats, yaml_text
lazy from coherency_hooks.ecosystems.javascript import npm_install, pnpm_install, workspaces, yarn_install

# npm prefers a shrinkwrap file, so it comes later.
_LOCKS = {"package-lock.json": "npm", "npm-shrinkwrap.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
_RECORDS = {
    "node_modules/.package-lock.json": "npm",
    "node_modules/.modules.yaml": "pnpm",
    "node_modules/.yarn-integrity": "yarn",
    "node_modules/.yarn-state.yml": "yarn",
    ".pnp.cjs": "yarn",
}


def behind(folder: Folder, names: list[str]) -> list[Install]:
    locks, manifest = {_LOCKS[name]: name for name in names}, folder.json("package.json")
    engine = manifest.get("devEngines", {}).get("packageManager")
    named = manifest.get("packageManager", "").partition("@")[0] or (isinstance(engine, dict) and engine.get("name"))
    if not named and any(map(folder.has, ("bun.lock", "bun.lockb", "deno.lock"))):
        return []  # these managers leave the records of the others in place
    found = [path for path in _RECORDS if folder.has(path)]
    if "node_modules/.modules.yaml" in found and "yarn" not in locks:
        found = [path for path in found if path != ".pnp.cjs"]  # pnpm can write one too
    if records := [path for path in found if not named or _RECORDS[path] == named]:
        record = max(records, key=lambda path: os.stat(folder.path(path)).st_mtime_ns)
        manager = _RECORDS[record]
    elif found or not (named or len(locks) == 1):
        return []
    else:
        record, manager = "", named or next(iter(locks))
        if not (manifest or manager == "pnpm") or _may_be_installed(folder, manager):
            return []
    if manager not in locks:
        return []
    check = npm_install if manager == "npm" else pnpm_install if manager == "pnpm" else yarn_install
    installs: list[Install] = check.behind(folder, locks[manager], record)
    return installs


def _may_be_installed(folder: Folder, manager: str) -> bool:
    """Whether packages may lie here without a record, in another folder, or in a workspace above."""
    if folder.has(".pnp.js") or (
        folder.has("node_modules") and any(name[0] != "." for name in os.listdir(folder.path("node_modules")))
    ):
        return True
    settings = "".join(map(folder.text, (".npmrc", ".yarnrc", "pnpm-workspace.yaml")))
    if re.search(r"(?i)modules-?(?:dir|folder)\b", settings):
        return True
    for above, path in folder.above():
        patterns = workspaces.patterns(above.json("package.json"))
        if text := above.text("pnpm-workspace.yaml"):
            if manager == "pnpm" and not folder.has("pnpm-workspace.yaml"):
                return True  # `pnpm install` here would install that workspace
            patterns += yaml_text.load(text, formats.MAX_DEPTH).get("packages") or []
        if any(map(PurePosixPath(path).full_match, patterns)):
            return True
    return False
