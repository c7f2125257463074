"""Compares `composer.lock` with `vendor/composer/installed.json`."""

import os

from coherency_hooks.base.formats import Json
from coherency_hooks.ecosystems.installs import Folder, Install, Lag, short_commit

COMMAND = "composer install"


def behind(folder: Folder, names: list[str]) -> list[Install]:
    manifest, lock = folder.json("composer.json"), folder.json(names[0])
    vendor = os.environ.get("COMPOSER_VENDOR_DIR") or (manifest.get("config") or {}).get("vendor-dir", "vendor")
    if not manifest or any(sign in vendor for sign in "$~%"):  # Composer expands these
        return []
    record = folder.json(f"{vendor}/composer/installed.json")
    has_dev = record.get("dev", True)
    locked = [*lock["packages"], *((has_dev and lock.get("packages-dev")) or ())]
    if not record:
        return folder.absent(names[0], COMMAND) if locked and not folder.has(f"{vendor}/autoload.php") else []
    installed = {package["name"]: package for package in record["packages"]}
    direct = {name.lower() for kind in ("require", "require-dev") for name in manifest.get(kind) or ()}
    locked.sort(key=lambda package: package["name"] not in direct)
    lags = (_lag(package, installed.get(package["name"], {})) for package in locked)
    return folder.behind(names[0], COMMAND if has_dev else f"{COMMAND} --no-dev", filter(None, lags))


def _lag(wanted: Json, found: Json) -> Lag | None:
    if wanted["version"].removeprefix("v") != found.get("version", "").removeprefix("v"):
        return Lag(wanted["name"], wanted["version"], found.get("version", ""))
    commits = [short_commit(each.get("source", {}).get("reference") or "") for each in (wanted, found)]
    return Lag(wanted["name"], *commits) if len(set(commits) - {""}) == 2 else None
