"""JavaScript: package.json, pnpm workspaces and Deno's configuration."""

import re
from itertools import chain

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node

_SCOPES = {"dependencies": "", "peerDependencies": "peer", "optionalDependencies": "optional", "devDependencies": "dev"}
_ENGINES = {"node": "Node.js", "bun": "Bun", "deno": "Deno"}
_MANAGERS = {"npm": "npm", "pnpm": "pnpm", "yarn": "Yarn", "bun": "Bun", "nub": "Nub"}
_SETTINGS = {"eslintConfig": "eslint", "prettier": "prettier", "jest": "jest", "ava": "ava", "xo": "xo"}


def package(file: Document) -> None:
    data = file.data("json")
    file.package(data["name"].text())
    file.licence(data["license"].text_or("type"))
    for key, name in _ENGINES.items():
        file.runtime(name, data["volta"][key].text() or data["engines"][key].text())
    manager, _, version = data["packageManager"].text().partition("@")
    if manager in _MANAGERS:
        file.add("package_managers", _MANAGERS[manager], version=version.partition("+")[0])
    elif manager:
        file.problem("packageManager names no known package manager")
    optional = {name for name, _ in data["peerDependenciesMeta"].items()}
    for key, scope in _SCOPES.items():
        for name, specifier in data[key].items():
            if not name.startswith(("//", "#", "_")):  # JSON has no comments, so people write them as keys
                version = _from_catalog(file, name, specifier.text())
                file.depends(name, version, "optional" if scope == "peer" and name in optional else scope)
    _list_catalogs(file)
    _members(file, data["workspaces"], "packages")
    if any(re.search(r"\bnode\b[^&|;]{0,200} --test\b", script.text()) for _, script in data["scripts"].items()):
        file.uses("node:test")
    for key, name in _SETTINGS.items():
        if data[key]:
            file.uses(name)


def pnpm_workspace(file: Document) -> None:
    if file.code("#").strip() and (data := file.shared(Document.data)):
        _members(file, data, "packages")
        _list_catalogs(file)


def lerna(file: Document) -> None:
    file.workspaces(file.data()["packages"].texts())


def deno(file: Document) -> None:
    data = file.data()
    file.package(data["name"].text())
    file.licence(data["license"].text())
    _members(file, data["workspace"], "members")
    if data["imports"]:
        _imports(file, data)
    elif other := file.input_at(data["importMap"].text()):
        with other.reading():
            _imports(other, other.data("json"))
    elif data["importMap"]:
        file.problem("the import map is not in the repository")


def _imports(file: Document, data: Node) -> None:
    for name, target in data["imports"].items():
        if not target.text().startswith((".", "/")):
            file.depends(name.rstrip("/"), target.text())


def deps_module(file: Document) -> None:
    """Deno's older convention: one module that re-exports every dependency."""
    scope = "" if file.name == "deps.ts" else "dev"
    package = r"(?:jsr:|npm:|https://(?:deno\.land/(?:x/)?|esm\.sh/))(@?[\w./-]+?)@([^/\"']+)"
    for name, specifier in re.findall(rf"""\bfrom +["']{package}""", file.code("//")):
        file.depends(name, specifier, scope)


def _members(file: Document, members: Node, key: str) -> None:
    file.workspaces((members[key] if members.is_table else members).texts())


def _catalogs(file: Document) -> dict[tuple[str, str], str]:
    """The versions by catalog and package, from the settings of pnpm or Yarn, or from Bun's package.json."""
    data = file.shared(Document.data) if "catalog" in file.text() else None
    if not data:
        return {}
    owners = [data, data["workspaces"]] if data["workspaces"].is_table else [data]
    catalogs = [each for owner in owners for each in (("default", owner["catalog"]), *owner["catalogs"].items())]
    return {(catalog, name): version.text() for catalog, table in catalogs for name, version in table.items()}


def _list_catalogs(file: Document) -> None:
    for (_, name), version in (file.shared(_catalogs) or {}).items():
        file.depends(name, version, "catalog")


def _from_catalog(file: Document, name: str, specifier: str) -> str:
    if not specifier.startswith("catalog:"):
        return specifier
    key = specifier.removeprefix("catalog:").strip() or "default", name
    for owner in chain([file], file.above("pnpm-workspace.yaml", ".yarnrc.yml", "package.json")):
        if version := (owner.shared(_catalogs) or {}).get(key):
            return version
    file.unresolved()
    return specifier
