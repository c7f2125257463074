"""A chain of documents as a line of commits, each of which holds one file."""

from collections.abc import Iterator

from coherency_hooks.git import program
from coherency_hooks.git.objects import Objects
from coherency_hooks.git.repo import Repo

FILE = "batch.json"
MAX_BYTES = 64 << 20

# The key identifies the writer. The user's name need not be published, and a container may have none.
_ANONYMOUS = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "coherency"), ("EMAIL", "coherency@localhost"))
}


def extend(repo: Repo, parent: str, document: bytes) -> str:
    blob = program.text(repo, "hash-object", "-w", "--stdin", stdin=document)
    tree = program.text(repo, "mktree", stdin=f"100644 blob {blob}\t{FILE}\n".encode())
    args = ("commit-tree", "--no-gpg-sign", "-m", "coherency", *(["-p", parent] if parent else []), tree)
    return program.run(repo, *args, env=_ANONYMOUS).decode().strip()


def backwards(objects: Objects, tip: str, stop: str) -> Iterator[bytes]:
    """Each commit's document, newest first, until `stop` or the root. It is b"" if missing or too large."""
    while tip and tip != stop:
        header = objects.read(tip).partition(b"\n\n")[0].decode(errors="replace").split("\n")
        blob = objects.tree(objects.root(tip)).get(FILE, (0, ""))[1] if header[0].startswith("tree ") else ""
        yield objects.read(blob) if blob and objects.size(blob) <= MAX_BYTES else b""
        tip = next((line.removeprefix("parent ") for line in header if line.startswith("parent ")), "")


def keep(repo: Repo, ref: str, commit: str) -> None:
    """Protect a commit from `git gc`."""
    program.run(repo, "update-ref", ref, commit)
