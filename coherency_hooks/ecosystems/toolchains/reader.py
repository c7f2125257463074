"""Files that pin the versions of runtimes and tools."""

import re

from coherency_hooks.ecosystems.document import Document
lazy from coherency_hooks.ecosystems.toolchains import ci

_NAMES = {"node": "Node.js", "nodejs": "Node.js", "nvmrc": "Node.js", "golang": "Go", "dotnet": ".NET"}
_NAMES |= {"php": "PHP", "ghc": "GHC"}
_RUNTIMES = "bun crystal dart deno elixir erlang flutter go java julia kotlin lua perl python ruby rust"
_NAMES |= {name: name.title() for name in f"{_RUNTIMES} scala swift terraform zig".split()}
_VERSION = re.compile(r"[\w.*/+@<>=^~:|,! -]+")  # the file could hold anything


def version_file(file: Document) -> None:
    """`.python-version`, `.nvmrc` and similar files."""
    _pin(file, file.name.lstrip(".").removesuffix("-version"), " ".join(file.code("#").split()))


def tool_versions(file: Document) -> None:
    """`.tool-versions` and `.sdkmanrc`: a tool and its version on each line."""
    for name, version in re.findall(r"^[ \t]*+([^\s=]+)[ \t=]*(.*)", file.code("#"), re.M):
        _pin(file, name, version.strip())


def mise(file: Document) -> None:
    for name, pin in file.data("toml")["tools"].items():
        pins = pin.each() if isinstance(pin.value, list) else [pin]
        _pin(file, name, " ".join(each.text_or("version") for each in pins))


def heroku(file: Document) -> None:
    """`runtime.txt`, such as `python-3.12.1`."""
    name, _, version = file.text().strip().partition("-")
    if name in _NAMES:
        _pin(file, name, version)


def terraform(file: Document) -> None:
    if "required_version" in file.view.text(file.path):
        for version in re.findall(
            r'^[ \t]*+(?:terraform *\{ *)?required_version *= *"([^"\n]*)"', file.code("//"), re.M
        ):
            _pin(file, "terraform", version)


def ci_pins(file: Document, wanted: list[str]) -> None:
    ci.pins(file, wanted)


def ci_manager(file: Document, usual: str) -> None:
    file.add("package_managers", ci.manager(file, usual))


def _pin(file: Document, name: str, version: str) -> None:
    if not _VERSION.fullmatch(version):
        file.problem("a version is missing or not understood")
    elif name in _NAMES:
        file.runtime(_NAMES[name], version)
    else:
        file.add("build_tools", name, version=version)


def pre_commit(file: Document) -> None:
    for repository in file.data()["repos"].each():
        for hook in repository["hooks"].each():
            file.uses(hook["id"].text())
