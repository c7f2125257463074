"""Chooses the package manager whose install in a folder is to be judged."""

from coherency_hooks.ecosystems.installs import Folder, Install
lazy from coherency_hooks.ecosystems.javascript import npm_install


def behind(folder: Folder, locks: list[str]) -> list[Install]:
    if locks != ["package-lock.json"]:
        return []
    return npm_install.behind(folder, locks[0], not folder.has("node_modules"))
