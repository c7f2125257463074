"""Times every interface on generated trees and on real clones, and prints Markdown tables.

python benchmarks/run.py [CLONE...] [--sizes 200 3000] [--peer NAME=COMMAND] [--plot FILE]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import interfaces
import trees
from timing import isolate, table

BASELINES = {"python": "`python -c pass`", "status": "`git status -uall`", "pre-commit": "A no-op pre-commit hook"}
# What was timed, how it is called, and the cost that it is divided by.
ROWS = [
    ("library", "`Verifier.verify` / `git status`", lambda m: m["status"]),
    ("verify", "`coherency verify` / Python's start", lambda m: m["python"]),
    ("verify", "`coherency verify` / `git status`", lambda m: m["status"]),
    ("get", "`coherency get` / Python's start", lambda m: m["python"]),
    ("get", "`coherency get` / `git status`", lambda m: m["status"]),
    ("agent hook", "Silent agent hook / `coherency verify`", lambda m: m["verify"]),
    ("mcp", "MCP `verify` / `git status`", lambda m: m["status"]),
    (
        "verify rename",
        "Command after a save by rename / (2 warm + `git status`)",
        lambda m: 2 * m["verify"] + m["status"],
    ),
    ("verify edit", "Command after an input edit / (2 warm + `git status`)", lambda m: 2 * m["verify"] + m["status"]),
    ("verify comment", "Command after an edit that changes no value / Python's start", lambda m: m["python"]),
    (
        "library rename",
        "Library after a save by rename / (2 warm + `git status`)",
        lambda m: 2 * m["library"] + m["status"],
    ),
    ("library edit", "Library after an input edit / (2 warm + `git status`)", lambda m: 2 * m["library"] + m["status"]),
    ("hook, no input", "Git hook, no input changed / pre-commit", lambda m: m["pre-commit"]),
    ("hook, input", "Git hook, an input changed / pre-commit", lambda m: m["pre-commit"]),
    ("first", "First `init` and `get` / `git status`", lambda m: m["status"]),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="*", type=Path, help="real clones; they are copied, and never changed")
    parser.add_argument("--sizes", nargs="*", type=int, default=[200, 3000, 80_000])
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND", help="run in each tree")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    peers, results = dict(peer.split("=", 1) for peer in args.peer), {}
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        for source in [*args.sizes, *args.clones]:
            root = Path(scratch, "tree")
            trees.generate(root, source) if isinstance(source, int) else trees.copy(source.resolve(), root)
            measured = interfaces.measure(root, args.rounds, peers)
            results[f"{getattr(source, 'name', 'generated')}, {measured['files']:,}"] = measured
            shutil.rmtree(root)

    every = results.values()
    rows = [[label, *(f"{m[name]:.1f}" for m in every)] for name, label in BASELINES.items()]
    rows += [[label, *(f"{m[name]:.1f} ({m[name] / base(m):.2f})" for m in every)] for name, label, base in ROWS]
    rows += [["First `init` and `get`, peak MB", *(f"{m['first MB']:.0f}" for m in every)]]
    for name in peers:
        rows += [
            [
                f"{name} / `coherency get`",
                *(f"{m['peer ' + name]:.1f} ({m['peer ' + name] / m['get']:.2f})" for m in every),
            ]
        ]
    table(["Milliseconds (ratio); tree, files:", *results], rows)
    if args.plot:
        plot(args.plot, sorted(every, key=lambda m: m["files"]), peers)


def plot(path, results, peers):
    from matplotlib.figure import Figure

    lines = {"library": "Verifier.verify", "verify": "coherency verify", "status": "git status -uall"}
    lines |= {"python": "python -c pass"} | {f"peer {name}": name for name in peers}
    axes = Figure(figsize=(7, 4), layout="constrained").subplots()
    for name, label in lines.items():
        style = "o-" if name in ("library", "verify") else ".--"
        axes.loglog([m["files"] for m in results], [m[name] for m in results], style, label=label)
    axes.set(xlabel="files in the tree", ylabel="milliseconds, warm")
    axes.grid(alpha=0.3)
    axes.legend()
    axes.figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main()
