"""The built-in sets: what the ecosystems' tables say about a path."""

import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import translate
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, TypedDict

from coherency_hooks.ecosystems import Rule, read_tables
from coherency_hooks.schema import patterns

UNKNOWN_FEEDS = frozenset({"stack", "dependencies", "topology", "conventions"})
SUPPORTING = frozenset({"Batch", "CSS", "Device Tree", "HTML", "Lex", "PowerShell", "SQL", "Shell", "Yacc"})
"""These are a project's main language only if it has no other."""
_MANY_FILES = 10
_PACKAGE_NAME = re.compile(r"/src/(?:main|\w+/(?:java|kotlin|scala))/")
_WILD = re.compile(r"[*?\[\\]")

type _Pattern = tuple[str, int, str, str, str]
"""Its regular expression, or "" if its key in the index is enough for a match; its rule's number; its text;
and two literals that every match has, which save compiling most expressions."""
type _Names = tuple[frozenset[str], str]
"""Plain names, and one regular expression for those with wildcards."""


class FileKind(NamedTuple):
    """How the tables classify one file."""

    category: Literal["recognised", "inert", "unknown"]
    feeds: frozenset[str]
    lists: frozenset[str]
    facts: tuple[tuple[str, str], ...]  # (set, fact)
    finders: tuple[str, ...]
    language: str
    because: str  # the tables and patterns that matched
    tools: tuple[Rule, ...]  # the rules with a role that matched


class _Folder(NamedTuple):
    patterns: tuple[_Pattern, ...]
    """Those that are indexed by a part of its path."""
    is_auxiliary: bool


class Compiled(TypedDict):
    """All the tables, as plain data that can be cached."""

    rules: list[tuple[Any, ...]]
    index: dict[str, list[_Pattern]]
    """By a literal that every match has: `=name`, `^its start`, `$its suffix`, `/a folder`, or "" for none."""
    languages: dict[str, str]
    folders: dict[str, list[list[str]]]
    """By a folder's name, the segments of the patterns that contain it. Such a folder is read even if ignored."""
    output: _Names
    auxiliary: _Names


class Rules:
    def __init__(self, compiled: Compiled) -> None:
        self.compiled, self._index = compiled, compiled["index"]
        self.rules = list(map(Rule._make, compiled["rules"]))
        self._languages = compiled["languages"]
        self._kinds: dict[object, FileKind] = {}
        self._folder = cache(self._about_folder)

    def kind(self, path: str) -> FileKind:
        path = path.lower()
        folder, _, name = path.rpartition("/")
        suffix = name[name.rfind(".") :] if "." in name else ""
        get = self._index.get
        candidates = (*get("=" + name, ()), *get("$" + suffix, ()), *get("^" + name[:3], ()), *get("", ()))
        matched = tuple(
            (rule, pattern)
            for regex, rule, pattern, one, other in candidates + self._folder(folder).patterns
            if not regex or (one in path and other in path and patterns.compiled(regex).fullmatch(path))
        )
        key = (matched, self._languages.get(suffix, ""))
        return self._kinds.get(key) or self._kinds.setdefault(key, self._combine(*key))

    def shape(self, path: str, kind: FileKind) -> list[tuple[str, str]]:
        """The (set, fact) pairs of a file that Git does not ignore. Files of one kind in a folder share them."""
        folder, _, name = path.rpartition("/")
        facts = list(kind.facts)
        if folder and not folder.startswith("."):
            facts.append(("topology", "top:" + folder.partition("/")[0]))
        if kind.language and kind.category == "inert":
            facts.append(("stack", "language:" + kind.language))
            # A second suffix may mark a declaration, a bundle or a test, as in `index.d.ts`.
            is_marked = name.count(".") > 1 and _among(name.lower(), self.compiled["auxiliary"])
            if not (is_marked or self._folder(folder.lower()).is_auxiliary):
                facts.append(("stack", "core-language:" + kind.language))
            if folder:
                facts.append(("topology", f"source:{folder} ({kind.language})"))
        return facts

    def ranking(self, counts: Mapping[tuple[str, str], int]) -> list[tuple[str, str]]:
        """The fact that orders the most used languages, from the number of files that show each other fact.

        It changes seldom: it has only those with many files and a quarter of the first one's, and no lone language.
        """
        names = set(self._languages.values()) - SUPPORTING
        files = {name: count for name in names if (count := counts.get(("stack", "core-language:" + name)))}
        least = max(_MANY_FILES, max(files.values(), default=0) / 4)
        used = sorted((name for name in files if files[name] >= least), key=lambda name: (-files[name], name))
        return [(each, "most-used:" + ", ".join(used)) for each in ("stack", "topology") if used and len(files) > 1]

    def is_output(self, name: str) -> bool:
        return _among(name.lower(), self.compiled["output"])

    def is_auxiliary(self, path: str) -> bool:
        """Whether a file is among tests, fixtures, examples or helper scripts."""
        return self._folder(path.rpartition("/")[0].lower()).is_auxiliary

    def enters(self, folder: list[str], named: int) -> bool:
        """Whether a table's pattern names the ignored folder `folder[named]`, and can match inside `folder`."""
        parts = [part.lower() for part in folder]
        return any(patterns.reaches(each, parts, named) for each in self.compiled["folders"].get(parts[named], ()))

    def may_have_role(self, paths: Iterable[str]) -> Iterator[str]:
        """A fast filter, by the literals that the patterns with a role are indexed by."""
        names, starts, ends, folders = (self._keys_with_role[kind] for kind in "=^$/")
        suffixes, by_folder = tuple(ends), cache(lambda folder: not folders.isdisjoint(folder.split("/")))
        for path in paths:
            folder, _, name = path.lower().rpartition("/")
            if name in names or name[:3] in starts or name.endswith(suffixes) or by_folder(folder):
                yield path

    @cached_property
    def _keys_with_role(self) -> dict[str, set[str]]:
        keys = [key for key, found in self._index.items() if any(self.rules[number].role for _, number, *_ in found)]
        # A pattern that is indexed by nothing can match any name, and every name ends in "".
        return {kind: {key[1:] for key in keys if (key[:1] or "$") == kind} for kind in "=^$/"}

    def _about_folder(self, folder: str) -> _Folder:
        parts = folder.split("/")
        candidates = tuple(each for part in dict.fromkeys(parts) for each in self._index.get("/" + part, ()))
        # Below src/main the folders are a package name, such as com/example.
        outer = (_PACKAGE_NAME.split(f"/{folder}/", maxsplit=1)[0] if "src" in parts else folder).split("/")
        return _Folder(candidates, any(_among(part, self.compiled["auxiliary"]) for part in outer))

    def _combine(self, matched: tuple[tuple[int, str], ...], language: str) -> FileKind:
        found = {number: self.rules[number] for number, _ in sorted(matched)}
        if state := {number: rule for number, rule in found.items() if rule.state}:
            found, language = state, ""
        if any(rule.feeds and not rule.fallback for rule in found.values()):
            found = {number: rule for number, rule in found.items() if not rule.fallback}
        rules = found.values()
        because = ", ".join(f"{found[number].ecosystem}: {pattern}" for number, pattern in matched if number in found)
        feeds = frozenset(name for rule in rules for name in rule.feeds)
        inert = language or any(rule.inert or rule.state for rule in rules)
        return FileKind(
            "recognised" if feeds else "inert" if inert else "unknown",
            feeds if feeds or inert else UNKNOWN_FEEDS,
            frozenset(name for rule in rules for name in rule.lists if not rule.fact),
            tuple(sorted({(name, rule.fact) for rule in rules for name in rule.lists if rule.fact})),
            tuple(sorted({rule.references for rule in rules if rule.references})),
            language,
            because or (language and f"{language} source"),
            tuple(rule for rule in rules if rule.role),
        )


def _among(name: str, names: _Names) -> bool:
    plain, regex = names
    return name in plain or patterns.compiled(regex).match(name) is not None


_builtin: Rules | None = None


def builtin_rules(cached: Compiled | None = None) -> Rules:
    """The same for the whole process. With a `cached` copy, the tables need not be read."""
    global _builtin
    _builtin = _builtin or Rules(cached or _compile_tables())
    return _builtin


def _compile_tables() -> Compiled:
    """Indexes every pattern by a literal, so that a path is matched against only a few."""
    tables = list(read_tables())
    compiled = Compiled(
        rules=[],
        index={},
        languages={end.lower(): name for table in tables for name, ends in table.languages.items() for end in ends},
        folders={},
        output=_names([name.lower() for table in tables for name in table.output]),
        auxiliary=_names([name.lower() for table in tables for name in table.auxiliary]),
    )
    for rule in (rule for table in tables for rule in table.rules):
        for written in rule.files:
            for pattern in patterns.alternatives(written) if "{" in written else [written]:
                _add_pattern(compiled, pattern.lower(), rule)
        compiled["rules"].append(tuple(rule._replace(files=())))
    return compiled


def _names(names: list[str]) -> _Names:
    return frozenset(names), "|".join(map(translate, filter(_WILD.search, names))) or "(?!)"


def _add_pattern(compiled: Compiled, pattern: str, rule: Rule) -> None:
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
    key_is_enough = folders == ["**"] and (key[:1] == "=" or name == "*" + key[1:]) and key != ""
    regex = "" if key_is_enough else patterns.translate(whole, check=False)
    literals = [] if re.search(r"[\[\\]", pattern) else re.split(r"[*?/]+", pattern)
    one, other, *_ = sorted([*(text for text in literals if text != key[1:]), "", ""], key=len, reverse=True)
    compiled["index"].setdefault(key, []).append((regex, len(compiled["rules"]), pattern, one, other))
    for folder in literal if rule.feeds else ():
        # The closing "" matches no name, so the folders below the pattern's own are not read.
        compiled["folders"].setdefault(folder, []).append([*parts[:-1], ""])
