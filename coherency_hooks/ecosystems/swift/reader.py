"""Swift: Package.swift and Podfiles, read as text because they are programs."""

import re

from coherency_hooks.ecosystems.document import Document

_PACKAGE = re.compile(r"\.package\s*\(((?:[^()]|\([^()]*+\))*+)\)")
_PLACE = re.compile(r'\b(?:url|path|id)\s*:\s*"([^"]*)"\s*,?')


def package(file: Document) -> None:
    if tools := re.search(r"swift-tools-version: *([\d.]+)", file.text()):
        file.runtime("Swift", tools[1])
    code = file.code("//")
    name = re.search(r'Package\s*\(\s*name:\s*"([^"]*)"', code)
    file.package(name[1] if name else "")
    for arguments in _PACKAGE.findall(code):
        if place := _PLACE.search(arguments):
            name_in_url = place[1].partition("?")[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
            file.depends(name_in_url, arguments[place.end() :].replace('"', "").strip())
        else:
            file.computed("a dependency")


def podfile(file: Document) -> None:
    pods = re.findall(r"""^[ \t]*pod +["']([^"']+)["'](?:, *["']([^"']+))?""", file.code("#"), re.M)
    for name, specifier in pods:
        file.depends(name, specifier)
