"""Finds the inputs that are reached indirectly: through a reference, or through a symlink to a folder."""

from collections.abc import Callable, Iterable
from typing import TypedDict

from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.base.files import folders_above
from coherency_hooks.base.text import word
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.schema import patterns
from coherency_hooks.tree import nodes
from coherency_hooks.tree.nodes import IS_FOLDER, IS_IGNORED, IS_LINK, IS_PATTERN_ONLY, Target, Tree
lazy from coherency_hooks.ecosystems import find_references

MAX_REFERENCES = 200_000
MAX_ALIASES = 200_000


class ClosureState(TypedDict):
    found: dict[tuple[str, str], tuple[str, str, list[tuple[str, str]]]]
    """By referrer and finder: the node and real path that were read, and the targets with their finders."""
    globs: dict[str, tuple[str, set[str]]]
    """Each glob reference's regular expression and matches."""
    wanted: set[str]
    """Every referrer and target, whether it exists or not."""
    unreadable: list[tuple[str, int, str]]
    """Referrers that could not be read, each with its fields and the reason."""


class Closure:
    """Follows references from the inputs, through cycles and to targets that do not exist yet."""

    def __init__(self, matcher: Matcher, state: ClosureState) -> None:
        self._matcher, self._found, self._globs = matcher, state["found"], state["globs"]
        self.wanted, self.unreadable = state["wanted"], state["unreadable"]

    def update_globs(self, added: Iterable[str], removed: Iterable[str], touched: set[str]) -> bool:
        """Updates the matches of glob references. Returns whether `update` is needed."""
        changed = False
        for regex, matches in self._globs.values():
            before = set(matches)
            matches.difference_update(removed)
            matches.update(filter(patterns.compiled(regex).fullmatch, added))
            changed |= matches != before
        return changed or bool(self.unreadable) or not touched.isdisjoint(self.wanted)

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
                if not self._is_output(tree, target) and follow(target).node not in (nodes.ABSENT, nodes.DIRECTORY):
                    pulled[target] = pulled.get(target, 0) | mask
                    pending += [(target, next_finder, mask)] if next_finder else []
            if len(self.wanted) > MAX_REFERENCES:
                raise Unverifiable(f"the inputs refer to more than {MAX_REFERENCES:,} files; remove some references")
        for key in self._found.keys() - reached.keys():
            del self._found[key]
        for glob in self._globs.keys() - {target for _, target in self.named_targets()}:
            del self._globs[glob]
        return pulled

    def edges(self) -> dict[str, list[str]]:
        """The direct targets of each referrer."""
        edges: dict[str, list[str]] = {}
        for path, target in self.named_targets():
            _, matches = self._globs.get(target, ("", {target}))
            edges.setdefault(path, []).extend(matches)
        return edges

    def named_targets(self) -> Iterable[tuple[str, str]]:
        """Each referrer with each path or glob that it names, whether it exists or not."""
        return ((path, target) for (path, _), (_, _, targets) in self._found.items() for target, _ in targets)

    def _targets(
        self, tree: Tree, path: str, finder: str, mask: int, follow: Callable[[str], Target]
    ) -> Iterable[tuple[str, str]]:
        real, node, _ = follow(path)
        old_node, old_real, targets = self._found.get((path, finder), (None, None, []))
        if (old_node, old_real) != (node, real):
            try:
                data = tree.read(real, node) if nodes.is_file(node) else b""
            except BadInput:
                data = b""  # it exceeds the size limit
            except Unverifiable as error:
                self.unreadable.append((path, mask, str(error)))
                self._found.pop((path, finder), None)
                return
            # Tools differ on whether a linked file's references start from the link or from its target.
            targets = sorted({*find_references(finder, base, data) for base in {path, real}})
            self._found[path, finder] = (node, real, targets)
        for target, next_finder in targets:
            for each in self._matches(tree, target) if "*" in target else [target]:
                yield each, next_finder

    def _matches(self, tree: Tree, glob: str) -> set[str]:
        if glob not in self._globs:
            try:
                regex = patterns.translate("/" + glob + ("/*" if glob.endswith("**") else ""))
            except BadInput:
                return set()
            self._globs[glob] = (regex, set(filter(patterns.compiled(regex).fullmatch, tree.paths())))
        _, matches = self._globs[glob]
        return matches

    def _is_output(self, tree: Tree, path: str) -> bool:
        """Build output is rewritten by every build, and adds nothing to its sources."""
        inside = not path.startswith(("/", "~/"))
        return inside and any(map(self._matcher.rules().is_output, path.split("/"))) and not tree.lists(path)


def linked_files(tree: Tree, matcher: Matcher, link: str, flags: int) -> tuple[set[str], dict[str, int]]:
    """Returns the nodes and listings that were read, and the files below a symlink, with their flags.

    The link gives each such file a second path, an alias, which may match other patterns than its real path.
    """
    hops: set[str] = set()
    aliases: dict[str, int] = {}
    pending, steps = [(link, link, IS_LINK, set(folders_above(link)))], 0
    while pending:
        alias, real, kind, above = pending.pop()
        inherited = 0
        if flags & IS_IGNORED:  # the link itself, or any folder above it, may be what Git ignores
            entered = [matcher.enter(alias, depth) for depth in range(link.count("/") + 1)]
            if not (inherited := min(filter(None, entered), default=0)):
                continue
        if kind & IS_LINK:
            target = nodes.follow(tree, real)
            hops.update(target.hops)
            real = target.path
            loops = real in above or (tree.root + "/").startswith(real.rstrip("/") + "/")
            if target.node != nodes.DIRECTORY or loops or ".git" in real.split("/"):
                continue
        if not inherited and not tree.lists(real):
            inherited = 0 if real.startswith("/") else IS_IGNORED
            # Such as node_modules, linked from another worktree. It is read only if a schema names it.
            if _links_to_output(matcher, alias, real) and not (inherited := matcher.enter(alias, alias.count("/"))):
                continue
        hops.add(nodes.listing_key(real))
        try:
            children = tree.children(real)
        except PermissionError:
            continue  # the tree reports it
        steps += len(children)
        if steps > MAX_ALIASES:
            raise Unverifiable(
                f"the symlink {word(link)} leads to more than {MAX_ALIASES:,} files; add it to .gitignore"
            )
        for name, child in children.items():
            if name != ".git" and child & (IS_FOLDER | IS_LINK):
                pending.append((f"{alias}/{name}", f"{real}/{name}", child, above | {real}))
            if name != ".git" and not child & IS_FOLDER:
                aliases[f"{alias}/{name}"] = IS_LINK | inherited | child & (IS_IGNORED | IS_PATTERN_ONLY)
    return hops, aliases


def _links_to_output(matcher: Matcher, alias: str, real: str) -> bool:
    names = [alias.rpartition("/")[2], *([] if real.startswith("/") else real.split("/"))]
    return any(map(matcher.rules().is_output, names))
