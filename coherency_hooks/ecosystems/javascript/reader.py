"""JavaScript: package.json, pnpm workspaces and Deno's configuration."""

import re

from coherency_hooks.ecosystems.document import Document, Node

_SCOPES = {"dependencies": "", "peerDependencies": "peer", "optionalDependencies": "optional", "devDependencies": "dev"}
_ENGINES = {"node": "Node.js", "bun": "Bun", "deno": "Deno"}
_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_MANAGERS = {"npm": "npm", "pnpm": "pnpm", "yarn": "Yarn", "bun": "Bun"}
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
    else:
        if manager:
            file.problem("packageManager names no known package manager")
        manager = next((name for lock, name in _LOCKS.items() if file.has_above(lock)), "npm")
    optional = {name for name, _ in data["peerDependenciesMeta"].items()}
    for key, scope in _SCOPES.items():
        for name, specifier in data[key].items():
            file.depends(name, specifier.text(), "optional" if scope == "peer" and name in optional else scope)
    _members(file, data["workspaces"], "packages")
    for name, script in data["scripts"].items():
        file.command(name, script.text(), f"{manager} run {name}")
        if re.search(r"\bnode\b[^&|;]{0,200} --test\b", script.text()):
            file.uses("node:test")
    for key, name in _SETTINGS.items():
        if data[key]:
            file.uses(name)


def pnpm_workspace(file: Document) -> None:
    data = file.data()
    _members(file, data, "packages")
    for catalog in (data["catalog"], *(each for _, each in data["catalogs"].items())):
        for name, specifier in catalog.items():
            file.depends(name, specifier.text(), "catalog")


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
    for name, task in data["tasks"].items():
        file.command(name, task.text_or("command"), f"deno task {name}")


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
