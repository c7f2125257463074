"""Finds the files that an input refers to, with the finder that its table names.

A finder is a function in an ecosystem's `references.py`, from a file's text to the names that it mentions. Finders
run in Git hooks, so they search the text without parsing it, and every pattern must take linear time.
"""

import posixpath
import re
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Literal, NamedTuple

from coherency_hooks.base import formats
from coherency_hooks.base.files import folders_above, leads_outside

STRING = r"""["']([^"'\n]+)["']"""
_UNRESOLVABLE = re.compile(r"[$`<>|{}\x00-\x1f]|%[\w(]|://|^[\w+]{2,}:|^~[^/]")

type Mentions = Iterable[Mention]
type Finder = Callable[[str], Mentions]
type Start = Literal["here", "root", "either", "above"]
"""Where a name is looked up: in the file's folder, at the root, in both, or in both and every folder between."""


class Mention(NamedTuple):
    name: str
    """As the file writes it."""
    finder: str = ""
    """`ECOSYSTEM.FUNCTION`, to find the references of that file in turn."""
    start: Start = "here"


def find_references(finder: str, path: str, data: bytes) -> set[tuple[str, str]]:
    """Each target, with the finder for its own references. A malformed file is no error.

    A target is relative to the root; `../x`, `~/x` and `/x` are outside it. It need not exist, and may be a glob.
    """
    ecosystem, _, function = finder.partition(".")
    find: Finder = getattr(import_module(f"{__package__}.{ecosystem}.references"), function)
    # A name in UTF-8 keeps its bytes, as the file system's names do.
    encoding = formats.encoding(data)
    text = data.decode(encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    found, here = set(), posixpath.dirname(path)
    folders = {"here": [here], "root": [""], "either": [here, ""], "above": [here, *folders_above(here)]}
    for mention in find(text.replace("\r\n", "\n").replace("\r", "\n")):
        for folder in folders[mention.start]:
            if (target := _resolve(folder, mention.name.strip())) not in ("", path):
                found.add((target, mention.finder))
    return found


def only_with(*words: str) -> Callable[[Finder], Finder]:
    """Makes a finder skip a text that has none of these words, which is much faster than a search."""
    return lambda finder: lambda text: finder(text) if any(word in text for word in words) else ()


def matches(pattern: str, text: str) -> list[str]:
    return re.findall(pattern, text, re.M)


def mentions(names: Iterable[str], finder: str = "", start: Start = "here") -> Mentions:
    return (Mention(name, finder, start) for name in names)


def strings_after(key: str, text: str) -> list[str]:
    """The strings in each JSON or TOML value that follows the pattern `key`: one string, or a list of them."""
    values = matches(key + r"""("[^"\n]*"|'[^'\n]*'|\[[^\[\]]*+\])""", text)
    return [*matches(STRING, value) for value in values]


def paths_among(names: list[str]) -> list[str]:
    """Those that look like a path, and not like the name of a package or a preset."""
    return [name for name in names if re.search(r"^\.\.?/|\.[a-zA-Z]\w{0,9}$", name) and name[0] != "@"]


def yaml_values(keys: str, text: str) -> list[str]:
    """Every word in the value of these keys, on the same line or in the block below."""
    words, indent = [], None
    start = re.compile(rf"""([ -]*+)["']?(?:{keys})["']?:(.*)""")
    for line in text.splitlines():
        depth = len(line) - len(line.lstrip(" "))
        if indent is not None and (not line.strip() or depth > indent or line[indent : indent + 2] == "- "):
            value = line
        elif match := start.match(line):
            indent, value = len(match[1]), match[2]
        else:
            indent = None
            continue
        words += re.findall(r"""[^\s,"'\[\]]+""", f" {value}".partition(" #")[0])
    return [word.rstrip("}") if "{" not in word else word for word in words]


def _resolve(folder: str, written: str) -> str:
    written = written.replace("\\", "/")
    if not written or len(written) > 400 or _UNRESOLVABLE.search(written):
        return ""
    target = posixpath.normpath(written if written.startswith("~/") else posixpath.join(folder, written))
    name = posixpath.basename(target)
    if name in ("", ".", "..", "~") or written.endswith("/"):
        return ""
    # A glob must stay inside the repository, and must not match every name in a folder.
    if "*" in target and (leads_outside(target) or not name.strip("*.") or target.count("*") > 5):
        return ""
    return target
