"""Where Git looks for hooks: in one folder, and since version 2.54 in its configuration."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from coherency_hooks.git import program
from coherency_hooks.git.repo import Repo

WORKTREE_EVENTS = ("post-checkout", "post-merge", "post-commit", "post-rewrite")
RECEIVE = "post-receive"
EVENTS = (*WORKTREE_EVENTS, RECEIVE)
INDEX_CHANGE = "post-index-change"
"""A commit, checkout or merge fires this first, when it writes the index."""


class Folder(NamedTuple):
    path: str
    foreign: str
    """Why others may share or track it; "" if it is this repository's alone."""


def events(repo: Repo) -> tuple[str, ...]:
    return (RECEIVE,) if repo.bare else WORKTREE_EVENTS


def default_folder(repo: Repo) -> Folder:
    """The folder that Git uses unless `core.hooksPath` is set."""
    path = repo.common_dir + "/hooks"
    return Folder(path, "the hooks folder is a symlink" if os.path.islink(path) else "")


def folder(repo: Repo) -> Folder:
    """The folder that Git uses in this worktree."""
    args = ("config", "-z", "--show-scope", "--type=path", "--get", "core.hooksPath")
    if not (found := program.fields(program.run(repo, *args, ok=(0, 1)))):
        return default_folder(repo)
    scope, value = found
    path = os.path.normpath(os.path.join(repo.root, value or os.devnull))
    if scope not in ("local", "worktree") and os.path.isabs(value):
        return Folder(path, f"core.hooksPath is set in the {scope} configuration")
    if os.path.islink(path) or not os.path.realpath(path).startswith(os.path.realpath(repo.common_dir) + "/"):
        return Folder(path, "core.hooksPath is outside the Git directory")
    return Folder(path, "")


def is_executable(path: str) -> bool:
    """Whether Git would run this file."""
    return os.path.isfile(path) and os.access(path, os.X_OK)


def reads_configured(repo: Repo) -> bool:
    """Whether the Git on PATH runs config-based hooks. An older one skips them silently."""
    trial = ("-c", "hook.coherency-trial.command=true", "-c", "hook.coherency-trial.event=post-commit")
    return "coherency-trial" in program.text(repo, *trial, "hook", "list", "post-commit", ok=range(256))


def configured(repo: Repo) -> dict[str, list[str]]:
    """The events of each config-based hook, by its name."""
    found: dict[str, list[str]] = {}
    output = program.run(repo, "config", "-z", "--get-regexp", r"^hook\..*\.event$", ok=(0, 1))
    for record in program.fields(output):
        key, _, event = record.partition("\n")
        found.setdefault(key.removeprefix("hook.").removesuffix(".event"), []).append(event)
    return found


def configure(repo: Repo, name: str, event: str, command: str) -> None:
    """Git appends its arguments to the command."""
    # In this order: while a hook has an event and no command, `git commit` fails.
    for key, value in (("command", command), ("event", event)):
        program.run(repo, "config", "--local", "--replace-all", f"hook.{name}.{key}", value)


def unconfigure(repo: Repo, name: str) -> None:
    program.run(repo, "config", "--local", "--remove-section", f"hook.{name}", ok=(0, 128))


def dispatch(repo: Repo, event: str, only: str | None, env: Mapping[str, str], seconds: float) -> str | None:
    """Have Git run one hook of an event: the config-based one named, or else the folder's.

    Returns what it printed, or None if Git is older than 2.36 and has no `git hook`.
    """
    # Unlike -c, --config-env takes a name with "=" in it.
    options = [f"--config-env=hook.{name}.enabled=COHERENCY_OFF" for name in configured(repo) if name != only]
    options += ["-c", f"core.hooksPath={os.devnull}"] if only else []
    if "git hook" not in program.text(repo, "hook", "-h", ok=range(256)):
        return None
    with program.start(repo, *options, "hook", "run", event, env={**env, "COHERENCY_OFF": "false"}) as process:
        try:
            return b"".join(process.communicate(b"", seconds)).decode(errors="replace")
        finally:
            process.kill()
