"""Rust: Cargo.toml and the toolchain file."""

import posixpath
from fnmatch import fnmatchcase

from coherency_hooks.ecosystems.document import Document
from coherency_hooks.ecosystems.node import Node

_SCOPES = {"dependencies": "", "dev-dependencies": "dev", "build-dependencies": "build"}
_SCOPES |= {"dev_dependencies": "dev", "build_dependencies": "build"}  # until the edition of 2024


def cargo(file: Document) -> None:
    if not (data := file.shared(Document.data)):
        return
    package, own, workspace = data["package"] or data["project"], data["workspace"], _workspace(file, data)
    if package:
        file.package(package["name"].text())

    def about(key: str) -> str:
        # A table here is `workspace = true`.
        return (workspace["package"][key] if package[key].is_table else package[key] or own["package"][key]).text()

    file.runtime("Rust", about("rust-version"))
    file.runtime("Rust edition", about("edition"))
    file.licence(about("license"))
    file.workspaces([*own["members"].texts(), *("!" + folder for folder in own["exclude"].texts())])
    for owner in (data, *(target for _, target in data["target"].items())):
        for key, scope in _SCOPES.items():
            for name, need in owner[key].items():
                inherits = need.is_table and need["workspace"].value is True
                if inherits and not workspace["dependencies"][name]:
                    file.unresolved()
                optional = "optional" if need.is_table and need["optional"].value is True else ""
                _depends(file, name, (inherits and workspace["dependencies"][name]) or need, scope or optional)
                if own.is_table and need.is_table:
                    _member(file, need)
    for name, need in own["dependencies"].items():
        _depends(file, name, need, "catalog")
        if need.is_table:
            _member(file, need)


def toolchain(file: Document) -> None:
    words = file.code("#").split()
    bare = len(words) == 1 and file.name == "rust-toolchain"
    file.runtime("Rust", words[0] if bare else file.data("toml")["toolchain"]["channel"].text())


def _workspace(file: Document, data: Node) -> Node:
    """The `[workspace]` that the crate inherits from."""
    if data["workspace"].is_table:
        return data["workspace"]
    named = data["package"]["workspace"].text()
    for root in [file.settings_at(f"{named}/Cargo.toml")] if named else file.above("Cargo.toml"):
        if root and (found := root.shared(Document.data)) and found["workspace"]:
            return found["workspace"]
    return file.node(None)


def _member(file: Document, need: Node) -> None:
    """A crate below the workspace's folder is a member if the root depends on it."""
    folder = posixpath.normpath(need["path"].text())
    listed = (data := file.shared(Document.data)) and data["workspace"]["members"].texts()
    if not folder.startswith((".", "/")) and not any(
        fnmatchcase(folder, posixpath.normpath(each)) for each in listed or ()
    ):
        file.workspaces([folder])


def _depends(file: Document, name: str, need: Node, scope: str) -> None:
    if not need.is_table:
        specifier = need.text()
    elif need["git"]:
        specifier = f"{need['git'].text()} {need.text_or('rev', 'tag', 'branch')}"
    else:
        specifier = "workspace" if need["workspace"] else need.text_or("version", "path")
    file.depends((need.is_table and need["package"].text()) or name, specifier, scope)
