"""Reads the schemas and settings out of any tree."""

from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.git.repo import Repo
from coherency_hooks.schema import FOLDER, Definitions, NotePatterns, loading
from coherency_hooks.tree import Checkouts, LiveTree, Watch, nodes


def definitions_on_disk(repo: Repo) -> Definitions:
    """Reads `.coherency` and nothing else, starts no program, and writes nothing."""
    return read_definitions(LiveTree(Watch(repo.root, "sha1"), Checkouts(repo)), {})[0]


def read_definitions(tree: nodes.Tree, notes: NotePatterns) -> tuple[Definitions, set[str]]:
    """The definitions, and the nodes and listings that they depend on."""
    folder = nodes.follow(tree, FOLDER)
    hops, names = set(folder.hops), list[str]()

    def content(path: str) -> bytes:
        target = nodes.follow(tree, path)
        hops.update(target.hops)
        if not nodes.is_file(target.node):
            raise BadInput(f"{word(path)} cannot be read ({target.node.strip(':') or 'absent'}); fix or remove it")
        return tree.read(target.path, target.node)

    if folder.node == nodes.DIRECTORY:
        hops.add(nodes.listing_key(folder.path))
        names = list(tree.children(folder.path))
    return loading.load(names, content, notes), hops
