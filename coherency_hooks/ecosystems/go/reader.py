"""Go: go.mod and go.work."""

import re
from collections.abc import Iterator

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.files import folders_above
from coherency_hooks.ecosystems.document import Document


def module(file: Document) -> None:
    directives = list(_directives(file))
    required = {words[0]: words[-1] for verb, words, _ in directives if verb == "require" and words}
    for verb, words, indirect in directives:
        match verb, words:
            case "module", [name]:
                file.package(name)
            case "go", [version]:
                file.runtime("Go", version)
            case "toolchain", [version]:
                file.runtime("Go toolchain", version.removeprefix("go"))
            case "require", [name, version]:
                if not indirect:
                    file.depends(name, version)
            case "tool", [name]:
                modules = folders_above(name[:1000] + "/")  # a tool is a package of a module
                file.depends(name, next((required[each] for each in modules if each in required), ""), "tool")
            case "use", [folder]:
                file.workspaces([folder])
            case (("replace" | "exclude" | "retract" | "godebug" | "ignore"), _):
                pass
            case _:
                file.problem("a directive is not valid")


def _directives(file: Document) -> Iterator[tuple[str, list[str], bool]]:
    block: list[str] = []
    for line in file.text().splitlines():
        code, _, comment = line.partition("//")
        words = [word.strip('"`') for word in re.findall(r"[()]|[^\s()]+", code)]
        if words[1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif words and words[1:] != ["(", ")"]:
            verb, *rest = block + words
            yield verb, rest, comment.partition(";")[0].strip() == "indirect"
    if block:
        raise BadInput("not complete, as a block is not closed")
