"""Replays the last commits of real clones: how many lookups miss, and is each verdict that of a fresh derivation?

python benchmarks/replay.py CLONE... [--commits 100]
"""

import argparse
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from timing import isolate, table
from trees import git

from coherency_hooks import Verifier


def replay(source, scratch, count):
    """One checkout keeps its store. The other forgets all before each commit, and so derives afresh."""
    kept, fresh, counts = scratch / "kept", scratch / "fresh", Counter()
    commits = git(source, "rev-list", "--first-parent", "--reverse", f"-{count + 1}", "HEAD").split()
    for root in (kept, fresh):
        git(scratch, "clone", "-q", "--shared", "--no-checkout", source, root)
    verifier, held = Verifier(kept), None
    for commit in commits:
        for root in (kept, fresh):
            git(root, "checkout", "-qf", commit)
        shutil.rmtree(fresh / ".git/coherency", ignore_errors=True)
        truth = Verifier(fresh).get().values
        for name, field in verifier.verify(ticket=held.ticket).fields.items() if held else ():
            counts["lookups"] += 1
            counts["misses"] += not field.verdict.proceed
            counts["needless"] += not field.verdict.proceed and held.values[name] == truth[name]
            counts[name] += not field.verdict.proceed
            counts["wrong"] += field.verdict.proceed and held.values[name] != truth[name]
        held = verifier.get()
        counts["wrong"] += held.values != truth
    for root in (kept, fresh):
        shutil.rmtree(root)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        found = {clone.name: replay(clone.resolve(), Path(scratch), args.commits) for clone in args.clones}
    found["All"] = sum(found.values(), Counter())
    rows = [
        [name, each["lookups"], f"{each['misses'] / each['lookups']:.1%}", each["needless"], each["wrong"]]
        for name, each in found.items()
    ]
    table(["Repository", "Lookups", "Misses", "Misses with the same value", "Wrong values"], rows)
    fields = ["stack", "dependencies", "topology", "conventions", "vocabulary"]
    table(["Misses of", *fields], [[name, *(counts[each] for each in fields)] for name, counts in found.items()])
    return bool(found["All"]["wrong"] or found["All"]["needless"])


if __name__ == "__main__":
    raise SystemExit(main())
