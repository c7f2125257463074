"""Replays the last commits of real clones under a scripted agent, and checks what its hooks tell it.

python benchmarks/agent_replay.py CLONE:PACKAGE... [--commits 300] [--peer 'NAME=COMMAND'] [--install] [--log FILE]

The agent reads files in one package. Somebody else then pulls each commit, and the agent makes one tool call. An
oracle that shares no code with the package lists what has changed of all that the agent holds, and looks for each
change in the answer. A peer is a command that takes Claude Code's payloads. With --install the agent runs each
install command that it is told of, without lifecycle scripts. The log has every notice, for labelling.
"""

import argparse
import json
import os
import random
import re
import shlex
import statistics
import subprocess
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from timing import COHERENCY, command, isolate, table
from trees import git

FIRST_READS, READ_EVERY = 12, 10
SOURCE = (".py", ".ts", ".tsx", ".js", ".mjs", ".rb", ".go", ".rs", ".php", ".java", ".svelte", ".vue")
KINDS = ("changed", "renamed", "deleted", "instructions", "script", "dependency", "migration")


class Hook:
    def __init__(self, root, line):
        self._root, self._line, self.seconds = root, line, []

    def send(self, event, **more):
        payload = {"session_id": "replay", "cwd": str(self._root), "hook_event_name": event, **more}
        began = time.perf_counter()
        answer = command(self._root, *self._line, stdin=json.dumps(payload).encode())()
        self.seconds.append(time.perf_counter() - began)
        return json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def call(self, tool, given, response):
        self.send("PreToolUse", tool_name=tool, tool_input=given)
        return self.send("PostToolUse", tool_name=tool, tool_input=given, tool_response=response)


class Oracle:
    """What the agent holds: the texts that it read, and what the manifests of the root and of its package say."""

    def __init__(self, root, package):
        self._root, self._package, self.files = root, package, {}
        self._folders = [Path(package), *Path(package).parents]
        self._facts, self._migrations = self._read_facts(), self._read_migrations()

    def changes(self, old_commit):
        """Each as its kind, and the words of which a notice must have all."""
        listing = git(self._root, "diff", "--name-status", "-M", "--diff-filter=R", old_commit, "HEAD")
        renamed = dict(line.split("\t")[1:] for line in listing.splitlines())
        for path, old in list(self.files.items()):
            if (new := self.text(path)) == old:
                continue
            self.files[path] = new
            if new is None and path in renamed:
                self.files[renamed[path]] = self.text(renamed[path])
                yield "renamed", [Path(path).name, renamed[path]]
            else:
                yield "deleted" if new is None else "changed", [Path(path).name]
        before, self._facts = self._facts, self._read_facts()
        for kind, name, file in dict(before.items() ^ self._facts.items()):
            sides = {each.get((kind, name, file)) for each in (before, self._facts)}
            if kind == "dependency" and "" in sides and None not in sides:
                continue  # one side has no number, as with `catalog:`
            yield kind, [name if kind != "instructions" else Path(file).name]
        for path in self._read_migrations() - self._migrations:
            self._migrations.add(path)
            yield "migration", [Path(path).name]

    def text(self, path):
        return (self._root / path).read_text(errors="replace").rstrip("\n") if (self._root / path).is_file() else None

    def _read_facts(self):
        facts = {}
        for folder in self._folders:
            for path in (folder / "AGENTS.md", folder / "CLAUDE.md"):
                if (text := self.text(path)) is not None and not (self._root / path).is_symlink():
                    facts["instructions", "", str(path)] = text
            manifest = json.loads(self.text(folder / "package.json") or "{}")
            facts |= {("script", name, str(folder)): run for name, run in manifest.get("scripts", {}).items()}
            needs = manifest.get("dependencies", {}) | manifest.get("devDependencies", {})
            for line in (
                tomllib.loads(self.text(folder / "pyproject.toml") or "").get("project", {}).get("dependencies", ())
            ):
                name, specifier = re.match(r"([\w.-]+)(?:\[.*?\])?([^;]*)", line).groups()
                needs[re.sub(r"[_.]", "-", name).lower()] = specifier
            for name, specifier in needs.items():
                facts["dependency", name, str(folder)] = "".join(
                    re.findall(r"\d+", re.sub(r"<[^, ]*", "", specifier))[:1]
                )
        return facts

    def _read_migrations(self):
        paths = git(self._root, "ls-files", "*migrate/*", "*migrations/*", "*alembic/versions/*").splitlines()
        return {
            path for path in paths if re.search(r"/(\d|versions/\w)[^/]*\.(rb|py|sql)$", path) and "test" not in path
        }


def replay(source, package, scratch, args, log):
    commits = git(source, "rev-list", "--first-parent", "--reverse", f"-{args.commits + 1}", "HEAD").split()
    git(scratch, "clone", "-q", "--shared", "--no-checkout", source, root := scratch / source.name)
    git(root, "checkout", "-qB", "work", commits[0])
    # The other refs have the commits to come, and would be reported as the main branch.
    git(root, "remote", "remove", "origin")
    for branch in set(git(root, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()) - {"work"}:
        git(root, "branch", "-qD", branch)
    lines = {"ours": [COHERENCY, "agent-hook", "claude"]} | {name: shlex.split(line) for name, line in args.peer}
    hooks, oracle = {name: Hook(root, line) for name, line in lines.items()}, Oracle(root, package)
    counts, sizes, chance = defaultdict(Counter), defaultdict(list), random.Random(source.name)

    def hear(answers, commit, changes=()):
        for name, said in answers.items():
            for kind, words in changes:
                is_told = all(word in said for word in words)
                counts[name].update({kind: 1, f"{kind} told": int(is_told)})
                if name == "ours" and not is_told:
                    print(f"not told in {source.name} {commit[:10]}: {kind} {words}", flush=True)
            if said:
                sizes[name].append(len(said))
                print(json.dumps({"hook": name, "clone": source.name, "commit": commit[:10], "said": said}), file=log)
        if args.install:
            install(root, answers["ours"], counts["ours"])

    def read(commit):
        """Files that are being worked on are the likelier, as for a real agent."""
        listed = git(root, "log", "-200", "--format=", "--name-only", "--", package).splitlines()
        tracked = set(git(root, "ls-files", package).splitlines())
        path = chance.choice([each for each in listed if each.endswith(SOURCE) and each in tracked])
        oracle.files[path] = oracle.text(path)
        if chance.random() < 0.5:
            call = "Read", {"file_path": str(root / path)}, {"file": {"content": (root / path).read_text()}}
        else:
            call = "Bash", {"command": f"cat {shlex.quote(path)}"}, {"stdout": (root / path).read_text(), "stderr": ""}
        hear({name: hook.call(*call) for name, hook in hooks.items()}, commit)

    greetings = {name: hook.send("SessionStart", source="startup") for name, hook in hooks.items()}
    if args.install:
        install(root, greetings["ours"], Counter())
    for _ in range(FIRST_READS):
        read(commits[0])
    for number, (old, commit) in enumerate(pairwise(commits), 1):
        git(root, "merge", "-q", "--ff-only", commit)
        call = "Bash", {"command": "git status --short"}, {"stdout": "", "stderr": ""}
        hear({name: hook.call(*call) for name, hook in hooks.items()}, commit, list(oracle.changes(old)))
        if number % READ_EVERY == 0:
            read(commit)
    return [row(source.name, name, counts[name], sizes[name], hook.seconds) for name, hook in hooks.items()]


def install(root, said, counts):
    for line, folder in re.findall(r"`([^`]+)`(?: in (\S+))? (?:installs|updates) it\.", said):
        settings = {"npm_config_ignore_scripts": "true", "pnpm_config_ignore_scripts": "true", "CI": "1"}
        done = subprocess.run(shlex.split(line), cwd=root / folder, env=os.environ | settings, capture_output=True)
        counts["installs"] += 1
        if done.returncode:
            print(f"failed in {root.name}: {line}: {done.stderr[-300:].decode()}", flush=True)
        counts["failed installs"] += bool(done.returncode)
        git(root, "checkout", "-q", ".")


def row(clone, name, counts, sizes, seconds):
    told = [f"{counts[f'{kind} told']} of {counts[kind]}" if counts[kind] else "" for kind in KINDS]
    median, installs = (
        round(statistics.median(sizes or [0])),
        f"{counts['installs']} ({counts['failed installs']} failed)",
    )
    return [clone, name, *told, len(sizes), median, sum(sizes), installs, round(statistics.mean(seconds) * 1000)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", nargs="+", type=lambda text: text.rsplit(":", 1))
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--peer", action="append", default=[], type=lambda text: text.split("=", 1))
    parser.add_argument("--install", action="store_true")
    parser.add_argument("--log", default=os.devnull)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, open(args.log, "w", buffering=1) as log:
        isolate(Path(scratch))
        found = [replay(Path(clone).resolve(), package, Path(scratch), args, log) for clone, package in args.clones]
    headers = ["Repository", "Hook", *KINDS, "Notices", "Median length", "Characters", "Installs", "Mean ms"]
    table(headers, [each for rows in found for each in rows])


if __name__ == "__main__":
    main()
