"""Which fields a path feeds. Fields are bits of a mask, in the order of the definitions."""

from collections.abc import Callable, Iterable
from functools import cache

from coherency_hooks.manifest.view import Inputs
from coherency_hooks.schema import Field, Selector, patterns
from coherency_hooks.tree import nodes
lazy from coherency_hooks.manifest.rules import UNKNOWN_FEEDS, FileKind, Rules
lazy from coherency_hooks.schema import selectors_of

type Sets = frozenset[str]
_NONE: Sets = frozenset()


class Matcher:
    def __init__(self, fields: Iterable[Field], load_rules: Callable[[], Rules]) -> None:
        self.rules, self.fields = cache(load_rules), list(fields)
        self.bits = {field.key: 1 << number for number, field in enumerate(self.fields)}
        self.derived_from_content = sum(self.bits[field.key] for field in self.fields if field.shipped or field.file)
        """The fields whose values this package makes from the content of their inputs."""
        own = [each for field in self.fields for each in field.inputs + field.listing if each.regex]
        self._included = [each.segments for each in own if each.include]
        # Most paths match no pattern at all, and one expression checks that for all the fields.
        self._any = "|".join(each.regex.replace("?P<ps_d>", "?:") for each in own)
        self._by_sets: dict[tuple[Sets, Sets], tuple[int, int]] = {}

    def sets(self, kind: FileKind, flags: int) -> tuple[Sets, Sets]:
        """The built-in sets that take a file's content, and those that take its existence."""
        if flags & nodes.IS_SUBMODULE:
            return UNKNOWN_FEEDS, _NONE
        if flags & nodes.IS_PATTERN_ONLY or (flags & nodes.IS_IGNORED and kind.category != "recognised"):
            return _NONE, _NONE
        return kind.feeds, kind.lists

    def masks(self, path: str, kind: FileKind, flags: int) -> tuple[int, int]:
        """The fields that take a file's content, and those that take its existence."""
        sets = self.sets(kind, flags)
        if self._any and patterns.compiled(self._any).match(path):
            return self._masks(path, *sets)
        if sets not in self._by_sets:
            self._by_sets[sets] = self._masks("", *sets)
        return self._by_sets[sets]

    def using_set(self, name: str) -> int:
        """The fields that name a set, and so take its facts about the tree."""
        _, listed = self._masks("", frozenset([name]), frozenset([name]))
        return listed

    def reaching(self, folder: str) -> int:
        """The fields that could have an input in this folder."""
        parts = folder.split("/") if folder else []
        return sum(
            self.bits[field.key]
            for field in self.fields
            if any(each.set_name or patterns.reaches(each.segments, parts) for each in field.included)
        )

    def enter(self, folder: str, ignored_at: int) -> int:
        """The flags of the files in an ignored folder, or 0 if no pattern names it."""
        parts = folder.split("/")
        output = [depth for depth in range(ignored_at, len(parts)) if self.rules().is_output(parts[depth])]
        if not output and self.rules().enters(parts, ignored_at):
            return nodes.IS_IGNORED
        for segments in self._included:
            if all(patterns.reaches(segments, parts, named) for named in {ignored_at, *output}):
                return nodes.IS_IGNORED | nodes.IS_PATTERN_ONLY
        return 0

    def _masks(self, path: str, feeds: Sets, lists: Sets) -> tuple[int, int]:
        content = listed = 0
        for field in self.fields:
            if selects(field.inputs, path, feeds):
                content |= self.bits[field.key]
            if selects(field.listing, path, feeds | lists) or (lists and _by_set(field.inputs, path, lists)):
                listed |= self.bits[field.key]
        return content, listed


def selects(selectors: list[Selector], path: str, sets: Sets) -> Selector | None:
    """The pattern that makes a path an input. As in a .gitignore, the last one that matches decides."""
    for selector in reversed(selectors):
        include, name, regex, _ = selector
        if name in sets if name else path and patterns.compiled(regex).match(path):
            return selector if include else None
    return None


def _by_set(selectors: list[Selector], path: str, sets: Sets) -> bool:
    return bool(selects([each for each in selectors if each.set_name or not each.include], path, sets))


def matches_nothing(written: str, inputs: Inputs) -> bool:
    """Whether a pattern that includes files selects none of a field's inputs."""
    if written.startswith("!"):
        return False
    selectors = selectors_of([written])
    is_set = any(each.set_name for each in selectors)
    return not is_set and not any(selects(selectors, path, frozenset()) for path in inputs)
