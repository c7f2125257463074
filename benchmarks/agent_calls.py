"""Times an agent's hooks with and without held files, and the same files through the library and MCP.

python benchmarks/agent_calls.py CLONE... [--rounds 41] [--peer 'NAME=COMMAND']

A peer is a command that takes Claude Code's payloads. Each time is that of one hook.
"""

import argparse
import itertools
import json
import shlex
import sys
import tempfile
import time
from pathlib import Path

from interfaces import feeds_nothing, mcp_server
from timing import COHERENCY, command, isolate, medians, table
from trees import copy, git

from coherency_hooks import Verifier

_numbers = itertools.count()


def send(root, line, session, event, tool="Bash", given=None, response=None):
    """Each clone has sessions of its own, since a session is told of every clone that it has been in."""
    payload = {"session_id": f"{root.name}-{session}", "cwd": str(root), "hook_event_name": event, "source": "startup"}
    payload |= {"tool_name": tool, "tool_input": given or {"command": "make test"}, "tool_response": response or {}}
    return command(root, *line, stdin=json.dumps(payload).encode())


def silent(run):
    def checked():
        assert not (said := run().strip(b"{}\n")), said

    return checked


def measure(root, rounds, lines):
    """The files are taken evenly from the whole tree, and so from many packages."""
    tracked = [name for name in git(root, "ls-files", "-z").split("\0")[:-1] if _is_source(root / name)]
    held = {count: tracked[:: len(tracked) // count][:count] if count else [] for count in (0, 500)}
    names = held[500]
    path = root / next(name for name in names if feeds_nothing(root, name))
    (verifier := Verifier(root)).hold(*names)
    for line, (count, some) in itertools.product(lines.values(), held.items()):
        send(root, line, str(count), "SessionStart")()
        for batch in itertools.batched(some, 25, strict=False):
            response = {"stdout": "".join((root / name).read_text(errors="replace") for name in batch)}
            send(root, line, str(count), "PostToolUse", "Bash", {"command": shlex.join(["cat", *batch])}, response)()
    time.sleep(2.1)
    contenders = {"python": command(root, sys.executable, "-c", "pass")}
    for (name, line), count in itertools.product(lines.items(), held):
        send(root, line, str(count), "PostToolUse")()
        contenders[f"{name}: before a call, {count} held"] = silent(send(root, line, str(count), "PreToolUse"))
        contenders[f"{name}: after a call, {count} held"] = silent(send(root, line, str(count), "PostToolUse"))
    with mcp_server(root) as call:
        call("hold", paths=names)
        contenders |= {"Verifier.changes, 500 held": verifier.changes, "MCP changes, 500 held": lambda: call("changes")}
        found = medians(contenders, rounds)

    def change():
        with open(path, "a") as stream:
            stream.write(f"// {next(_numbers)}\n")

    def read(line, tool):
        name = next(unread)
        text = (root / name).read_text(errors="replace")
        given = {"file_path": str(root / name)} if tool == "Read" else {"command": shlex.join(["cat", name])}
        send(root, line, "500", "PostToolUse", tool, given, {"file": {"content": text}, "stdout": text})()

    def told(line):
        assert path.name.encode() in send(root, line, "500", "PostToolUse")()

    unread, contenders = itertools.cycle(sorted(set(tracked) - set(names))), {}
    edit = {"file_path": str(path), "old_string": "e", "new_string": "E"}
    for name, line in lines.items():
        contenders[f"{name}: after a Read"] = lambda line=line: read(line, "Read")
        contenders[f"{name}: after a cat"] = lambda line=line: read(line, "Bash")
        contenders[f"{name}: before an Edit"] = send(root, line, "500", "PreToolUse", "Edit", edit)
    found |= medians(contenders, rounds)
    return found | medians(
        {f"{name}: a diff": (change, lambda line=line: told(line)) for name, line in lines.items()}, rounds
    )


def _is_source(path):
    return (
        path.suffix in (".c", ".h", ".ts", ".js", ".py", ".rs", ".go", ".rb")
        and path.is_file()
        and not path.is_symlink()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--peer", action="append", default=[], type=lambda text: text.split("=", 1))
    args = parser.parse_args()
    lines = {"ours": [COHERENCY, "agent-hook", "claude"]} | {name: shlex.split(line) for name, line in args.peer}
    with tempfile.TemporaryDirectory() as scratch:
        isolate(Path(scratch))
        roots = [copy(clone.resolve(), Path(scratch) / clone.name) for clone in args.clones]
        found = {root.name: measure(root, args.rounds, lines) for root in roots}
    rows = [[name, *(f"{each[name]:.1f}" for each in found.values())] for name in next(iter(found.values()))]
    extra = (each["ours: after a call, 500 held"] / each["ours: after a call, 0 held"] - 1 for each in found.values())
    table(["Milliseconds", *found], [*rows, ["500 files add", *(f"{share:.1%}" for share in extra)]])


if __name__ == "__main__":
    main()
