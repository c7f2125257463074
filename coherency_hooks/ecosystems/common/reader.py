"""Licence files and glossaries."""

import re
from collections.abc import Iterator

from coherency_hooks.ecosystems import licences
from coherency_hooks.ecosystems.document import Document, without_conflict

_HEADING = re.compile(r"(#{1,6}|={1,6}) +(.+)")
_UNDERLINE = re.compile(r"([=~^-])\1{2,}")
_BOLD = re.compile(r"(?:[-*+] +|\d+\. +)?(?:\*\*|__)([^*_][^*]{0,80}?)(?:\*\*|__)(.*)")
_LISTED = re.compile(r"[-*+] +([^:.*]{1,50}?)(?::| [-\u2013\u2014]) +(.+)")
_SENTENCE_LINES = 50  # only a definition's first sentence is taken
_SEPARATORS = " :-\u2013\u2014"
_NOT_TERMS = re.compile(
    r"glossary|concepts|terms|terminology|(table of )?contents|introduction|overview|references|see also"
    r"|relationships|flagged ambiguities|example dialogue|avoid|examples?|notes?|aliases|related|[a-z]",
    re.I,
)


def licence_file(file: Document) -> None:
    text = file.text()
    tag = re.search(r"SPDX-License-Identifier: *([\w .+()-]+)", text[:1000])
    file.add("licenses", (tag and licences.from_expression(tag[1])) or licences.from_text(text))


def glossary(file: Document) -> None:
    """Terms that are defined as headings, bold or listed entries, table rows or definition lists."""
    text = re.sub(r"\A---\n.*?\n---\n", "", file.prose(), flags=re.S)
    lines = without_conflict("".join(re.split(r"^(?:```|~~~).*\n", text, flags=re.M)[::2])).splitlines()
    headings, entries = list(_headings(lines)), list(_entries(lines))
    # Where entries outnumber them, headings are only the titles of sections.
    for term, definition in entries if len(entries) >= len(headings) else headings:
        summary = re.split(r"(?<=[a-z)`]{2}\.) (?=[A-Z])", definition, maxsplit=1)[0]
        file.add("terms", term, definition=summary)


def _headings(lines: list[str]) -> Iterator[tuple[str, str]]:
    found = []
    for number, line in enumerate(lines):
        below = "".join(lines[number + 1 : number + 2])
        if match := _HEADING.match(line):
            found.append((len(match[1]), match[2], _paragraph(lines, number + 1)))
        elif line.strip() and _UNDERLINE.fullmatch(below):
            found.append(("=-~^".index(below[0]) + 1, line, _paragraph(lines, number + 2)))
    for index, (level, title, text) in enumerate(found):
        is_section = any(later > level for later, _, _ in found[index + 1 : index + 2])
        if not is_section and (index or level > 1):
            yield from _term(title, text)


def _entries(lines: list[str]) -> Iterator[tuple[str, str]]:
    in_table = False
    for number, line in enumerate(lines):
        below = "".join(lines[number + 1 : number + 2])
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip("| ").split("|")]
            if in_table and len(cells) > 1:
                yield from _term(cells[0], cells[1])
            in_table = in_table or set(line) <= set("|-: ")
            continue
        in_table = False
        if match := _BOLD.match(line) or _LISTED.match(line):
            rest = _paragraph([match[2].lstrip(_SEPARATORS), *lines[number + 1 : number + _SENTENCE_LINES]], 0)
            yield from _term(match[1], rest)
        elif line.endswith("::") and not line.startswith(".."):
            yield from _term(re.sub(r"^\[\[[^\]]*\]\]", "", line), _paragraph(lines, number + 1))
        elif _is_defined_below(line, below):
            yield from _term(line, _paragraph(lines, number + 1).lstrip(": "))


def _is_defined_below(line: str, below: str) -> bool:
    """Markdown's `: definition`, or reStructuredText's indented one."""
    if not line.strip()[:1].isalnum() or line.endswith((".", ":", ",")) or len(line.split()) > 6:
        return False
    return below.startswith(": ") or (below.strip() != "" and _indent(below) > _indent(line))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _paragraph(lines: list[str], start: int) -> str:
    words: list[str] = []
    for line in map(str.strip, lines[start : start + _SENTENCE_LINES]):
        if (words and not line) or _HEADING.match(line) or _BOLD.match(line) or line.startswith(("- ", "* ", "|")):
            break
        words += line.split()
    return " ".join(words)


def _term(name: str, definition: str) -> Iterator[tuple[str, str]]:
    name = re.sub(r"\]\([^)]*\)|\{#[^}]*\}|<[^>]*>|[*`\[]", "", name[:300]).strip(_SEPARATORS + "#")
    if name and definition and len(name) <= 60 and not name.endswith("?") and not _NOT_TERMS.fullmatch(name):
        yield name, definition
