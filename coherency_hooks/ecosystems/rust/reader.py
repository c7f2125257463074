"""Rust: Cargo.toml and the toolchain file."""

from coherency_hooks.ecosystems.document import Document, Node

_SCOPES = {"dependencies": "", "dev-dependencies": "dev", "build-dependencies": "build"}


def cargo(file: Document) -> None:
    data = file.data()
    workspace = data["workspace"]
    if data["package"]:
        file.package(data["package"]["name"].text())
    for about in (data["package"], workspace["package"]):
        # A table here is `workspace = true`, and the root's manifest has the value.
        file.runtime("Rust", about["rust-version"].text_or())
        file.runtime("Rust edition", about["edition"].text_or())
        file.licence(about["license"].text_or())
    file.workspaces(workspace["members"].texts())
    file.workspaces("!" + folder for folder in workspace["exclude"].texts())
    for owner in (data, workspace, *(target for _, target in data["target"].items())):
        for key, scope in _SCOPES.items():
            for name, need in owner[key].items():
                real_name = need["package"].text() if need.is_table else ""
                file.depends(real_name or name, _specifier(need), scope)


def toolchain(file: Document) -> None:
    words = file.code("#").split()
    bare = len(words) == 1 and file.name == "rust-toolchain"
    file.runtime("Rust", words[0] if bare else file.data("toml")["toolchain"]["channel"].text())


def _specifier(need: Node) -> str:
    if not need.is_table:
        return need.text()
    if need["git"]:
        return f"{need['git'].text()} {need.text_or('rev', 'tag', 'branch')}"
    return "workspace" if need["workspace"] else need.text_or("version", "path")
