"""Ruby: Gemfiles, gemspecs and Rakefiles, read as text because they are programs."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems.document import Document

_STRING = re.compile(r"""["']([^"'\n]*)["']""")
_OPENS = re.compile(r"(?:if|unless|case|begin|def|while)\b|.*\bdo(?: *\|[^|]*\|)?$")
_ADD = re.compile(r"\.add_(runtime_|development_)?dependency\b(.*)")


def gemfile(file: Document) -> None:
    file.read_with_includes(_gems)


def _gems(file: Document) -> Iterator[Document]:
    """Reads one file, and yields those that it includes."""
    blocks: list[str] = []  # for each open block, its groups
    for line in map(str.strip, re.sub(r",[ \t]*+\n", ",", file.code("#")).splitlines()):
        verb, strings = re.split(r"\W", line, maxsplit=1)[0], _STRING.findall(line)
        if verb == "gem":
            inline = re.search(r"\bgroups?(?::| *=>) *(\[[^\]]{0,200}\]|\S+)", line)
            scope = _groups(inline[1]) if inline else " ".join(filter(None, blocks))
            _depends(file, line, scope)
        elif verb == "ruby" and strings and "file" not in line.lower():
            file.runtime("Ruby", ", ".join(strings))
        elif verb == "eval_gemfile":
            if strings and (other := file.input_at(strings[0])):
                yield other
            else:
                file.problem("a file that it includes is computed, or is not in the repository")
        elif verb == "end":
            del blocks[-1:]
        elif _OPENS.match(line) and not line.endswith(" end"):
            blocks.append(_groups(line[5:]) if verb == "group" else "")


def gemspec(file: Document) -> None:
    code = file.code("#")
    file.package(" ".join(_assigned(code, "name")) or file.name.removesuffix(".gemspec"))
    file.runtime("Ruby", ", ".join(_assigned(code, "required_ruby_version")))
    file.licence(" OR ".join(_assigned(code, "licenses?")))
    for kind, arguments in _ADD.findall(code):
        _depends(file, re.sub(r"%q<([\w.-]+)>", r'"\1"', arguments), "dev" if kind == "development_" else "")


def rakefile(file: Document) -> None:
    code = file.code("#")
    # Indented tasks are mostly in a namespace, which is part of their name.
    names = re.findall(r"""^task[ (]+[:"']?(\w+)""", code, re.M)
    for kind, default in (("TestTask", "test"), ("RSpec::Core::RakeTask", "spec")):
        names += [name or default for name in re.findall(rf"^\S{{0,20}}{kind}\b(?:\.\w+[ (]:(\w+))?", code, re.M)]
    for name in names:
        file.command(name, f"bundle exec rake {name}" if file.has_above("Gemfile") else f"rake {name}")


def _depends(file: Document, arguments: str, scope: str) -> None:
    name, *rest = _STRING.findall(arguments) or [""]
    versions = [text for text in rest if re.match(r"[~<>=!]|\d+(\.|$)", text)]
    origin = re.search(r"""\b(?:git|github|path)(?::| *=>) *["']([^"']+)""", arguments)
    if "#{" in name or not re.match(r"[\w.-]*[a-zA-Z]", name):
        file.computed("a dependency")
    else:
        file.depends(name, ", ".join(versions) or (origin[1] if origin else ""), scope)


def _groups(text: str) -> str:
    names = re.findall(r"""[:"'](\w+)""", text) or re.findall(r"\w\w+", text)
    return "" if {"default", "production"} & set(names) else " ".join(names)


def _assigned(code: str, attribute: str) -> list[str]:
    match = re.search(rf"\.{attribute}\s*=(.*)", code)
    return _STRING.findall(match[1]) if match else []
