"""The built-in sets: what the data in `tables/` says about a path.

A table's patterns are gitignore-style with braces, and match files (never a folder by itself) in any
letter case and at any depth, unless they start with `/`.

    [[recognise]]
    files = ["jsr.json"]
    feeds = ["stack", "dependencies"]   # sets that take the file's content
    lists = ["topology"]                # sets that take only its existence
    fact = "api:grpc"                   # with `lists`: all such files count as this one fact
    references = "npm"                  # the finder of what it pulls in
    fallback = true                     # yields to any other rule that feeds a set

    [linters]                           # a role from roles.toml, which gives defaults for the keys above
    ESLint = { files = [".eslintrc"], packages = ["eslint"] }

    [languages]
    Python = [".py", ".pyi"]            # ordinary source: inert, but part of the shape

    [known]
    inert = ["*.png"]                   # other files whose content feeds nothing, unless recognised
    state = [".claude/todos/**"]        # what tools write as they run: inert whatever its name
    output = ["dist"]                   # names of build output, folders or files, where it is ignored
    auxiliary = ["tests"]               # folders whose source does not say what the project is written in
"""

import os
import re
from collections.abc import Iterator
from fnmatch import translate
from functools import cache
from typing import Any, NamedTuple

from coherency_hooks.base import formats, package
from coherency_hooks.schema import patterns

UNKNOWN_FEEDS = frozenset({"stack", "dependencies", "topology", "conventions"})
_WILD = re.compile(r"[*?\[\\]")


class Kind(NamedTuple):
    """What the tables make of one file."""

    rule: str  # recognised, inert or unknown
    feeds: frozenset[str]
    lists: frozenset[str]
    facts: tuple[tuple[str, str], ...]  # (set, fact)
    readers: tuple[str, ...]
    language: str
    because: str  # the tables and patterns that matched
    tools: tuple[int, ...] = ()  # the rules with a role that matched, as indexes into `Rules.entries`


class Rules:
    def __init__(self, tables: dict[str, Any]) -> None:
        """`tables` comes from `compile_tables`; it is plain data so that it can be cached."""
        self._index: dict[str, list[tuple[str, int, str]]] = tables["index"]
        self.entries: list[dict[str, Any]] = tables["rules"]
        self._languages: dict[str, str] = tables["languages"]
        self._doors: dict[str, list[list[str]]] = tables["doors"]
        self._output, self._auxiliary = tables["output"], tables["auxiliary"]
        self._kinds: dict[object, Kind] = {}
        self._folder = cache(self._about_folder)

    def kind(self, path: str) -> Kind:
        path = path.lower()
        folder, _, name = path.rpartition("/")
        suffix = name[name.rfind(".") :] if "." in name else ""
        get = self._index.get
        candidates = (*get("=" + name, ()), *get("$" + suffix, ()), *get("^" + name[:3], ()), *get("", ()))
        matched = tuple(
            (rule, pattern)
            for regex, rule, pattern in candidates + self._folder(folder)[0]
            if not regex or patterns.compiled(regex).fullmatch(path)
        )
        key = (matched, self._languages.get(suffix, ""))
        return self._kinds.get(key) or self._kinds.setdefault(key, self._combine(*key))

    def shape(self, path: str, kind: Kind) -> list[tuple[str, str]]:
        """The (set, fact) pairs of a file that Git does not ignore. More files of a kind add none."""
        folder = path.rpartition("/")[0]
        facts = list(kind.facts)
        if folder and not folder.startswith("."):
            facts.append(("topology", "top:" + folder.partition("/")[0]))
        if kind.language and kind.rule == "inert":
            facts.append(("stack", "language:" + kind.language))
            if not self._folder(folder.lower())[1]:
                facts.append(("stack", "core-language:" + kind.language))
            if folder:
                facts.append(("topology", "source:" + folder))
        return facts

    def is_output(self, name: str) -> bool:
        return _among(name.lower(), self._output)

    def is_auxiliary(self, path: str) -> bool:
        """Whether a file lies among tests, fixtures, examples or helper scripts."""
        return self._folder(path.rpartition("/")[0].lower())[1]

    def enters(self, folder: list[str], named: int) -> bool:
        """Whether a table names the ignored folder `folder[named]`, and leads on to `folder`."""
        parts = [part.lower() for part in folder]
        return any(patterns.reaches(door, parts, named) for door in self._doors.get(parts[named], ()))

    def _about_folder(self, folder: str) -> tuple[tuple[tuple[str, int, str], ...], bool]:
        parts = folder.split("/")
        candidates = tuple(each for part in dict.fromkeys(parts) for each in self._index.get("/" + part, ()))
        # Below src/main the folders spell a package name, such as com/example.
        outer = f"/{folder}/".partition("/src/main/")[0].split("/")
        return candidates, any(_among(part, self._auxiliary) for part in outer)

    def _combine(self, matched: tuple[tuple[int, str], ...], language: str) -> Kind:
        if state := tuple(each for each in matched if "state" in self.entries[each[0]]):
            matched, language = state, ""
        firm = tuple(each for each in matched if not self.entries[each[0]].get("fallback"))
        if any(self.entries[number].get("feeds") for number, _ in firm):
            matched = firm
        rules = [self.entries[number] for number, _ in matched]
        feeds = frozenset(name for rule in rules for name in rule.get("feeds", ()))
        inert = language or any("inert" in rule or "state" in rule for rule in rules)
        lists = [(name, rule.get("fact", "")) for rule in rules for name in rule.get("lists", ())]
        because = [f"{self.entries[number]['table']}: {pattern}" for number, pattern in matched]
        return Kind(
            "recognised" if feeds else "inert" if inert else "unknown",
            feeds if feeds or inert else UNKNOWN_FEEDS,
            frozenset(name for name, fact in lists if not fact),
            tuple(sorted({pair for pair in lists if pair[1]})),
            tuple(sorted({rule["references"] for rule in rules if "references" in rule})),
            language,
            ", ".join(because) or (language and f"{language} source"),
            tuple(sorted({number for number, _ in matched if "role" in self.entries[number]})),
        )


def _among(name: str, names: tuple[frozenset[str], str]) -> bool:
    return name in names[0] or patterns.compiled(names[1]).match(name) is not None


@cache
def compile_tables() -> dict[str, Any]:
    """Index every pattern by a literal that its matches must hold, so a path meets only a few."""
    tables: dict[str, Any] = {"index": {}, "rules": [], "languages": {}, "doors": {}}
    names: dict[str, list[str]] = {"output": [], "auxiliary": []}
    sources = _read_tables()
    roles = sources.pop("roles")
    for source, table in sources.items():
        for language, suffixes in table.get("languages", {}).items():
            tables["languages"].update(dict.fromkeys(map(str.lower, suffixes), language))
        for key, found in names.items():
            found += [name.lower() for name in table.get("known", {}).get(key, ())]
        for rule in _rules_of(table, roles):
            for written in rule.pop("files", ()):
                for pattern in patterns.alternatives(written) if "{" in written else [written]:
                    _add_pattern(tables, pattern.lower(), bool(rule.get("feeds")))
            tables["rules"].append({**rule, "table": source})
    for key, found in names.items():
        tables[key] = (frozenset(found), "|".join(map(translate, filter(_WILD.search, found))) or "(?!)")
    return tables


def _read_tables() -> dict[str, Any]:
    tables = {}
    for file in package.sources(os.path.join(package.ROOT, "manifest", "tables")):
        with open(file, "rb") as stream:
            tables[file.name.removesuffix(".toml")] = formats.parse(file.name, stream.read())
    return tables


def _rules_of(table: dict[str, Any], roles: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for section, content in table.items():
        if section == "recognise":
            yield from content
        elif section == "known":
            yield from ({"files": content[key], key: True} for key in ("inert", "state") if key in content)
        elif section != "languages":
            for name, rule in content.items():
                yield {**roles[section], "role": section, "name": name, **rule}


def _add_pattern(tables: dict[str, Any], pattern: str, opens_doors: bool) -> None:
    whole = pattern if pattern.startswith("/") else "**/" + pattern
    whole += "/*" if whole.endswith("/**") else ""
    *folders, name = parts = patterns.segments(whole)
    literal = [folder for folder in folders if not _WILD.search(folder)]
    suffix = name[name.rfind(".") :] if "." in name else "*"
    if not _WILD.search(name):
        key = "=" + name
    elif literal:
        key = "/" + literal[-1]
    elif name[0] != "." and len(name) > 3 and not _WILD.search(name[:3]):
        key = "^" + name[:3]
    elif not _WILD.search(suffix) and "]" not in suffix:
        key = "$" + suffix
    else:
        key = "" if _WILD.search(name[:3]) else "^" + name[:3]
    proved = folders == ["**"] and (key[:1] == "=" or name == "*" + key[1:]) and key != ""
    regex = "" if proved else patterns.translate(whole, check=False)
    tables["index"].setdefault(key, []).append((regex, len(tables["rules"]), pattern))
    for folder in literal if opens_doors else ():
        # The closing "" lets a door lead to the pattern's folder and no further.
        tables["doors"].setdefault(folder, []).append([*parts[:-1], ""])


@cache
def builtin() -> Rules:
    return Rules(compile_tables())
