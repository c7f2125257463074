"""Elixir: mix.exs, read as text because it is a program."""

import re

from coherency_hooks.ecosystems.document import Document

_TUPLE = re.compile(r"\{\s*:(\w+)\s*,\s*([^{}]*+)\}")
_VERSION = re.compile(r'"([~<>=\d][^"]*)"')
_ORIGIN = re.compile(r'\b(?:git|github|path):\s*"([^"]*)"|\b(in_umbrella):')
_ONLY = re.compile(r"\bonly:\s*(\[[^\]]{0,200}\]|:\w+)")


def mix(file: Document) -> None:
    code = file.code("#")
    attributes = dict(re.findall(r'^[ \t]*@(\w+) +(".{0,1000}")$', code, re.M))
    code = re.sub(r"@(\w+)", lambda match: attributes.get(match[1], match[0]), code)
    file.package(_first(r"\bapp:\s*:(\w+)", code))
    file.runtime("Elixir", _first(r'\belixir:\s*"([^"]*)"', code))
    file.licence(" OR ".join(re.findall(r'"([^"]+)"', _first(r"licenses:\s*\[(.*)", code))))
    if apps := _first(r'\bapps_path:\s*"([^"]*)"', code):
        file.add("workspaces", apps + "/*")
    for name, arguments in _TUPLE.findall(code):
        if found := _VERSION.match(arguments) or _ORIGIN.search(arguments):
            only = re.findall(r":(\w+)", _first(_ONLY.pattern, arguments))
            scope = "optional" if "optional: true" in arguments else ""
            file.depends(name, found[found.lastindex or 0], scope if "prod" in only else " ".join(only) or scope)


def _first(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else ""
