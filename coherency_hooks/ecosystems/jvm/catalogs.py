"""What Gradle's scripts take from other files: version catalogs and properties."""

import re

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.jvm.expressions import Variables, alias, each
from coherency_hooks.ecosystems.node import Node


def catalog(file: Document) -> None:
    for key, value in (file.shared(_entries) or {}).items():
        if isinstance(value, str) and not key.startswith("versions."):
            *name, version = value.split(":", 1 if key.startswith("plugins.") else 2)
            if "$" in version:
                file.unresolved()
            file.depends(":".join(name), version, "catalog")


def catalog_variables(file: Document | None, name: str) -> Variables:
    """A library is `group:name:version`, and a plugin is `id:version`."""
    return {f"{name}.{key}": value for key, value in ((file and file.shared(_entries)) or {}).items()}


def properties(file: Document) -> Variables:
    pairs = re.findall(r"^[ \t]*+([\w.-]++)[ \t]*+[=:](.*)", file.text(), re.M)
    return {name: value.strip() for name, value in pairs}


def _entries(file: Document) -> Variables:
    data = file.data("toml")
    versions = {name: _version(node, {}) for name, node in _flat(data["versions"], "strictly", "require", "prefer")}
    found: Variables = {f"versions.{name}": version for name, version in versions.items()}
    for section, prefix, colons in (("libraries", "", 2), ("plugins", "plugins.", 1)):
        for key, entry in _flat(data[section], "module", "group", "id"):
            if entry.is_table:
                name = entry.text_or("module", "id") or f"{entry['group'].text()}:{entry['name'].text()}"
                written = f"{name}:{_version(entry['version'], versions)}"
            else:
                written = entry.text() + ":" * (entry.text().count(":") < colons)
            if written.count(":") >= colons and all(written.split(":")[:colons]):
                found[prefix + key] = written
            else:
                file.problem("an entry of the catalog is not valid")
    for key, bundle in _flat(data["bundles"]):
        found[f"bundles.{key}"] = tuple(each(found.get(alias(name)))[0] for name in bundle.texts())
    return found


def _flat(table: Node, *keys: str) -> list[tuple[str, Node]]:
    """An alias with dots is a nested table in TOML. `keys` are those of an entry."""
    found = []
    for name, node in table.items():
        if node.is_table and not any(node[key] for key in keys):
            found += [(f"{alias(name)}.{inner}", entry) for inner, entry in _flat(node, *keys)]
        else:
            found.append((alias(name), node))
    return found


def _version(version: Node, versions: dict[str, str]) -> str:
    if version.is_table and (name := version["ref"].text()):
        return versions.get(alias(name), "${" + name + "}")
    return version.text_or("strictly", "require", "prefer")
