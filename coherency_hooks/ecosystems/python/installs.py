"""Finds a project's virtual environment, and chooses the lock file that it was installed from."""

import os

from coherency_hooks.ecosystems.installs import Folder, Install
lazy from coherency_hooks.ecosystems.python import pip_install, poetry_install, uv_install
lazy from coherency_hooks.ecosystems.python.environment import Environment


def behind(folder: Folder, names: list[str]) -> list[Install]:
    for_uv = os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv"
    places = [for_uv] if "uv.lock" in names else []
    found = next((place for place in (*places, ".venv", "venv") if folder.has(place)), "")
    if "poetry.lock" in names and found != ".venv":
        found = poetry_install.cached_environment(folder) or found
    if not found:
        return uv_install.absent(folder) if places and "poetry.lock" not in names else []
    environment = Environment(folder, found)
    installer = environment.installer
    if installer in ("uv", "") and found in places:
        return uv_install.behind(folder, environment)
    if installer in ("poetry", "") and "poetry.lock" in names and found != "venv":
        return poetry_install.behind(folder, environment)
    if installer in ("pip", "uv") and found in (".venv", "venv"):
        return pip_install.behind(folder, environment, [name for name in names if "requirements" in name])
    return []
