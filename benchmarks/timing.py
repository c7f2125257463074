"""Interleaved medians: every contender runs once in each round, so that a busy moment hits them all alike."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
COHERENCY = str(BIN / "coherency")


def isolate(folder):
    """Keep the user's key and Git settings out of it."""
    settings = "[user]\nname = bench\nemail = bench@localhost\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    (folder / ".gitconfig").write_text(settings + "[init]\ndefaultBranch = main\n")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.environ["TMPDIR"] = str(folder)
    os.environ.update(HOME=str(folder), XDG_CONFIG_HOME=str(folder / "config"), PATH=path, COHERENCY_HOLDER="bench")


def command(root, *args, status=0, stdin=b""):
    """A contender that starts a process. A wrong exit status stops the benchmark."""

    def run():
        done = subprocess.run(args, cwd=root, input=stdin, capture_output=True)
        assert status is None or done.returncode == status, (args, done.stdout, done.stderr)
        return done.stdout

    return run


def medians(contenders, rounds):
    """In milliseconds. A contender is a function, or a pair whose first function prepares and is not timed."""
    times = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            prepare, run = contender if isinstance(contender, tuple) else (bool, contender)
            prepare()
            began = time.perf_counter()
            run()
            times[name].append((time.perf_counter() - began) * 1000)
    return {name: statistics.median(found[1:]) for name, found in times.items()}


def peak_megabytes(root, *args):
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    script += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return int(command(root, sys.executable, "-c", script, *args)()) / (
        1 << 20 if sys.platform == "darwin" else 1 << 10
    )


def table(headers, rows):
    for row in (headers, ["---"] * len(headers), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
