"""Follows references from the inputs, through cycles and to targets that do not exist yet."""

from collections.abc import Callable, Iterable
from typing import TypedDict

from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.schema import patterns
from coherency_hooks.tree import nodes
from coherency_hooks.tree.nodes import Target, Tree
lazy from coherency_hooks.ecosystems import find_references

MAX_REFERENCES = 200_000


class ClosureState(TypedDict):
    found: dict[tuple[str, str], tuple[str, str, list[tuple[str, str]]]]
    """By referrer and finder: the node and real path that were read, and the targets with their finders."""
    globs: dict[str, tuple[str, set[str]]]
    """Each glob reference's regular expression and matches."""
    wanted: set[str]
    """Every path that was asked for, present or not."""
    unreadable: list[tuple[str, int, str]]
    """Referrers that could not be read, each with its fields and the reason."""


class Closure:
    def __init__(self, matcher: Matcher, state: ClosureState) -> None:
        self._matcher, self._found, self._globs = matcher, state["found"], state["globs"]
        self.wanted, self.unreadable = state["wanted"], state["unreadable"]

    def take_in(self, added: Iterable[str], removed: Iterable[str], touched: set[str]) -> bool:
        """Updates the matches of glob references. Returns whether `update` is needed."""
        moved = False
        for regex, matches in self._globs.values():
            before = set(matches)
            matches.difference_update(removed)
            matches.update(filter(patterns.compiled(regex).fullmatch, added))
            moved |= matches != before
        return moved or bool(self.unreadable) or not touched.isdisjoint(self.wanted)

    def update(
        self, tree: Tree, roots: list[tuple[str, int, tuple[str, ...]]], follow: Callable[[str], Target]
    ) -> dict[str, int]:
        """The fields that each target feeds. `roots` are inputs, with their masks and finders."""
        pulled: dict[str, int] = {}
        reached: dict[tuple[str, str], int] = {}
        self.wanted.clear()
        self.unreadable.clear()
        for field in self._matcher.fields:
            if field.file:
                self.wanted.add(field.file)
                if follow(field.file).node:
                    pulled[field.file] = pulled.get(field.file, 0) | self._matcher.bits[field.key]
        pending = [(path, finder, mask) for path, mask, finders in roots for finder in finders]
        while pending:
            path, finder, mask = pending.pop()
            if not mask & ~reached.get((path, finder), 0):
                continue
            reached[path, finder] = mask = mask | reached.get((path, finder), 0)
            self.wanted.add(path)
            for target, next_finder in self._targets(tree, path, finder, mask, follow):
                self.wanted.add(target)
                if not self._is_output(tree, target) and follow(target).node not in (
                    nodes.ABSENT,
                    nodes.DIRECTORY,
                ):
                    pulled[target] = pulled.get(target, 0) | mask
                    pending += [(target, next_finder, mask)] if next_finder else []
            if len(self.wanted) > MAX_REFERENCES:
                raise Unverifiable(f"the inputs refer to more than {MAX_REFERENCES:,} files; remove some references")
        for key in self._found.keys() - reached.keys():
            del self._found[key]
        for glob in self._globs.keys() - {t for _, _, targets in self._found.values() for t, _ in targets}:
            del self._globs[glob]
        return pulled

    def edges(self) -> dict[str, list[str]]:
        """What each referrer pulls in directly."""
        edges: dict[str, list[str]] = {}
        for (path, _), (_, _, targets) in self._found.items():
            for target, _ in targets:
                edges.setdefault(path, []).extend(self._globs[target][1] if target in self._globs else [target])
        return edges

    def written(self) -> Iterable[tuple[str, str]]:
        """Each referrer with each path or glob that it names, present or not."""
        return ((path, target) for (path, _), (_, _, targets) in self._found.items() for target, _ in targets)

    def _targets(
        self, tree: Tree, path: str, finder: str, mask: int, follow: Callable[[str], Target]
    ) -> Iterable[tuple[str, str]]:
        real, node, _ = follow(path)
        if self._found.get((path, finder), ())[:2] != (node, real):
            try:
                data = tree.read(real, node) if nodes.is_file(node) else b""
            except BadInput:
                data = b""  # past the size limit
            except Unverifiable as error:
                self.unreadable.append((path, mask, str(error)))
                self._found.pop((path, finder), None)
                return
            # Tools differ on whether a linked file's references start from the link or from its target.
            found = {each for base in {path, real} for each in find_references(finder, base, data)}
            self._found[path, finder] = (node, real, sorted(found))
        for target, next_finder in self._found[path, finder][2]:
            for each in self._matches(tree, target) if "*" in target else [target]:
                yield each, next_finder

    def _matches(self, tree: Tree, glob: str) -> set[str]:
        if glob not in self._globs:
            try:
                regex = patterns.translate("/" + glob + ("/*" if glob.endswith("**") else ""))
            except BadInput:
                return set()
            self._globs[glob] = (regex, set(filter(patterns.compiled(regex).fullmatch, tree.paths())))
        return self._globs[glob][1]

    def _is_output(self, tree: Tree, path: str) -> bool:
        """Build output is rewritten by every build, and says nothing that its sources do not."""
        inside = not path.startswith(("/", "~/"))
        return inside and any(map(self._matcher.rules.is_output, path.split("/"))) and not tree.lists(path)
