"""A symlink to a folder gives every file below it a second path, and paths decide what is an input."""

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import word
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.tree import nodes
from coherency_hooks.tree.nodes import IS_FOLDER, IS_IGNORED, IS_LINK, IS_PATTERN_ONLY, Tree

MAX_ALIASES = 200_000


def expand(tree: Tree, matcher: Matcher, link: str, flags: int) -> tuple[set[str], dict[str, int]]:
    """What the answer depends on, and the files reached through a link, with their flags."""
    hops: set[str] = set()
    aliases: dict[str, int] = {}
    above = {"/".join(link.split("/")[:depth]) for depth in range(link.count("/") + 1)}
    pending, steps = [(link, link, IS_LINK, above)], 0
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
            # node_modules linked in from another worktree, say. Only a schema that names it looks inside.
            if _is_output(matcher, alias, real) and not (inherited := matcher.enter(alias, alias.count("/"))):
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


def _is_output(matcher: Matcher, alias: str, real: str) -> bool:
    names = [alias.rpartition("/")[2], *([] if real.startswith("/") else real.split("/"))]
    return any(map(matcher.rules.is_output, names))
