"""Times each interface on one repository."""

import itertools
import json
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from timing import COHERENCY, command, medians, peak_megabytes
from trees import git

from coherency_hooks import Verifier

NO_OP = """repos:
- repo: local
  hooks:
  - {id: none, name: none, entry: "true", language: system, always_run: true, stages: [post-commit]}
"""
_numbers = itertools.count()


def measure(root, rounds, peers):
    files = git(root, "ls-files", "-z").split("\0")[:-1]
    source = next(root / name for name in files[len(files) // 2 :] + files if feeds_nothing(root, name))
    (root / ".pre-commit-config.yaml").write_text(NO_OP)
    (root / "requirements.txt").write_text("first\n")
    _commit(root)
    found = {"files": len(files)} | first_use(root)
    return found | warm(root, rounds, peers) | after_edits(root, source, rounds) | hooks(root, source, rounds)


def feeds_nothing(root, name):
    return (
        name.endswith((".c", ".ts", ".py", ".rs", ".go"))
        and b'"inert"' in command(root, COHERENCY, "explain", "--json", name)()
    )


def _commit(root):
    git(root, "add", "-A")
    git(root, "-c", "core.hooksPath=/dev/null", "commit", "-qm", "step")


def settle(root):
    """A file written in the last two seconds is read again on every call, which is not the warm case."""
    time.sleep(2.1)
    git(root, "status")
    command(root, COHERENCY, "get")()
    time.sleep(2.1)
    command(root, COHERENCY, "get")()


def first_use(root):
    def forget():
        shutil.rmtree(root / ".git/coherency")

    settle(root)
    both = ["sh", "-c", '"$0" init && "$0" get', COHERENCY]
    found = medians({"first": (forget, command(root, *both))}, 3)
    forget()
    return found | {"first MB": peak_megabytes(root, *both)}


def warm(root, rounds, peers):
    def agent(event):
        payload = {"session_id": "bench", "cwd": str(root), "hook_event_name": event, "tool_name": "Bash"}
        return command(root, COHERENCY, "agent-hook", "claude", stdin=json.dumps(payload).encode())

    def library():
        assert verifier.verify().proceed

    verifier = Verifier(root)
    settle(root)
    verifier.get()
    agent("SessionStart")()
    assert not agent("PostToolUse")().strip(b"{}\n")
    with mcp_server(root) as call:
        call("get")
        contenders = {
            "python": command(root, sys.executable, "-c", "pass"),
            "status": command(root, "git", "status", "--porcelain", "-uall"),
            "library": library,
            "verify": command(root, COHERENCY, "verify"),
            "get": command(root, COHERENCY, "get"),
            "agent hook": agent("PostToolUse"),
            "mcp": lambda: call("verify"),
        }
        contenders |= {f"peer {name}": command(root, *shlex.split(line)) for name, line in peers.items()}
        return medians(contenders, rounds)


@contextmanager
def mcp_server(root):
    """Speaks JSON-RPC itself, so that only the server's time is counted."""
    with subprocess.Popen(
        [COHERENCY, "mcp"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=next(_numbers), method=method, params=params)
            assert not json.loads(server.stdout.readline())["result"].get("isError")

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        send(method="notifications/initialized")
        yield lambda tool, **arguments: ask("tools/call", name=tool, arguments=arguments)


def after_edits(root, source, rounds):
    def save_by_rename():
        temporary = source.with_name(source.name + ".saving")
        temporary.write_bytes(source.read_bytes() + b"\n")
        temporary.rename(source)

    def edit_input():
        (root / "requirements.txt").write_text(f"package{next(_numbers)}\n")

    def edit_comment():
        """It moves the inputs of four fields, and no value."""
        with open(root / "requirements.txt", "a") as stream:
            stream.write(f"# {next(_numbers)}\n")

    verifier, found = Verifier(root), {}
    for case, prepare, status in (("rename", save_by_rename, 0), ("edit", edit_input, 1), ("comment", edit_comment, 0)):
        verifier.get()
        command(root, COHERENCY, "get")()
        found |= medians({f"verify {case}": (prepare, command(root, COHERENCY, "verify", status=status))}, rounds)
        found |= medians({f"library {case}": (prepare, verifier.verify)}, rounds)
    return found


def hooks(root, source, rounds):
    """Git runs the hook alone, after a commit that ran none: a commit's own time would drown the difference."""
    ours, theirs = root / ".git/hooks", root / ".git/pre-commit-hooks"
    ours.rename(aside := root / ".git/our-hooks")
    command(root, "pre-commit", "install", "-t", "post-commit")()
    ours.rename(theirs)
    aside.rename(ours)

    def change(path):
        with open(path, "a") as stream:
            stream.write(f"# {next(_numbers)}\n")
        git(root, "-c", "core.hooksPath=/dev/null", "commit", "-qam", "step")

    def hook(folder):
        return command(root, "git", "-c", f"core.hooksPath={folder}", "hook", "run", "post-commit")

    before = len(json.loads(command(root, COHERENCY, "log", "--json")()))
    found = medians(
        {
            "hook, no input": (lambda: change(source), hook(ours)),
            "hook, input": (lambda: change(root / "requirements.txt"), hook(ours)),
            "pre-commit": hook(theirs),
        },
        rounds,
    )
    assert len(json.loads(command(root, COHERENCY, "log", "--json")())) >= before + 2 * (rounds + 1)
    return found
