"""Does a warm `verify` slow down with 100,000 receipts, 50 worktrees, or an origin that need not be asked?"""

import tempfile
from pathlib import Path

import trees
from interfaces import settle
from timing import COHERENCY, command, isolate, medians, table

from coherency_hooks import Verifier
from coherency_hooks.git.repo import locate
from coherency_hooks.store.store import Store

RECEIPTS, WORKTREES, ROUNDS = 100_000, 50, 101


def add_receipts(root):
    """Signs a real commit's receipts again and again."""
    (root / "requirements.txt").write_text("one\n")
    trees.git(root, "add", "-A")
    trees.git(root, "commit", "-qm", "input")
    store = Store(locate(str(root)))
    pair = [receipt.predicate for receipt in store.log.receipts(verify=True)][-2:]
    with store.writing():
        for _ in range(RECEIPTS // 1000):
            store.append(*pair * 500)


def add_worktrees(root):
    for number in range(WORKTREES):
        trees.git(root, "worktree", "add", "-q", other := root.with_name(f"worktree{number}"))
        (other / "requirements.txt").write_text(f"package{number}\n")
        trees.git(other, "add", "-A")
        trees.git(other, "commit", "-qm", "input")
        Verifier(other).get()


def scope_to_origin(root):
    (root / ".coherency").mkdir()
    settings = '[origin]\nremote = "."\nbranch = "main"\nscope = ["profile"]\n[tolerance]\nprofile = "1h"\n'
    (root / ".coherency/config.toml").write_text(settings)
    trees.git(root, "add", "-A")
    trees.git(root, "commit", "-qm", "origin")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        stores = {"A new store": bool, f"{RECEIPTS:,} receipts": add_receipts, f"{WORKTREES} worktrees": add_worktrees}
        stores["Origin-scoped, within the tolerance"] = scope_to_origin
        commands, calls = {}, {}
        for number, (name, grow) in enumerate(stores.items()):
            root = trees.generate(Path(scratch, f"tree{number}"), 200)
            command(root, COHERENCY, "init")()
            grow(root)
            settle(root)
            (verifier := Verifier(root)).get()
            assert verifier.verify().proceed
            commands[name], calls[name] = command(root, COHERENCY, "verify"), verifier.verify
        found = [medians(commands, ROUNDS), medians(calls, ROUNDS * 10)]
    rows = [[name, *(f"{m[name]:.2f} ({m[name] / m['A new store']:.2f})" for m in found)] for name in stores]
    table(["Milliseconds (ratio)", "`coherency verify`", "`Verifier.verify`"], rows)


if __name__ == "__main__":
    main()
