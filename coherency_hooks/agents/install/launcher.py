"""The script that the hooks in the user's settings run, and the choice of the interpreter that it starts."""

import os
import re
import shlex
import subprocess
import sys
from enum import IntEnum
from pathlib import Path

from coherency_hooks.agents import clones, session
from coherency_hooks.base import files, package

_ENTRY = "coherency_hooks.agents.entry"
_IMPORT_SECONDS = 30


class Risk(IntEnum):
    """Why a Python environment may be deleted, from the least likely to the most."""

    NONE = 0
    TEMPORARY_FOLDER = 1
    WORKTREE = 2
    CACHE = 3


def path() -> str:
    return clones.user_folder() + "/agent-hook"


def command(name: str) -> str:
    """Never change this: Codex ties a user's trust to it, and `uninstall` finds our hooks by it.

    It is one simple command, so that any shell runs it and Cursor can append a here-document. If the
    script is missing or broken, cat reads the payload, so that the agent sees no broken pipe.
    """
    return shlex.join(["/bin/sh", "-c", '(. "$0") 2>/dev/null || command -p cat >/dev/null; exit 0', path(), name])


def write(pythons: list[str]) -> None:
    """The script tries the interpreters in turn."""
    code = f'from coherency_hooks.base.process import run_and_exit as run; run("{_ENTRY}")'
    words = {"MARKERS": [clones.MARKERS], "HOME": [os.path.expanduser("~")], "PYTHONS": pythons, "CODE": [code]}
    words["SESSIONS"] = [f"{clones.user_folder()}/{session.FOLDER}"]
    template = Path(package.shipped("hooks", "agent.sh")).read_text("utf-8")
    script = re.sub(r"@([A-Z]+)@", lambda found: shlex.join(words[found[1]]), template)
    files.write(path(), os.fsencode(script), durable=True, mode=0o700)


def interpreters(known: list[str]) -> list[str]:
    """Of this interpreter, those on PATH and the `known` ones, those of lowest risk that have the package."""
    folders = [*filter(os.path.isabs, os.get_exec_path()), os.path.expanduser("~/.local/bin")]
    on_path = [_interpreter_of(folder + "/coherency") for folder in folders] if risk(sys.executable) else []
    found: list[str] = []
    for python in sorted(filter(None, dict.fromkeys([sys.executable, *on_path, *known])), key=risk):
        if (not found or risk(python) == risk(found[0])) and (python == sys.executable or _has_package(python)):
            found.append(python)
    return found


def risk(python: str) -> Risk:
    environment = Path(python).parent.parent.resolve()
    if not (environment / "pyvenv.cfg").exists():
        return Risk.NONE
    home, cache = Path.home().resolve(), os.environ.get("XDG_CACHE_HOME")
    for folder in environment.parents:
        if folder == home:
            return Risk.NONE  # also where the home folder is a repository of dotfiles
        # uvx, `pipx run` and pre-commit build their environments in caches.
        if folder.name in (".cache", "Caches") or str(folder) == cache or os.path.exists(folder / "CACHEDIR.TAG"):
            return Risk.CACHE
        if os.path.exists(folder / ".git") and not folder.name.startswith("."):  # ~/.pyenv is a clone too
            return Risk.WORKTREE
    temporary = Path(os.environ.get("TMPDIR") or "/tmp").resolve()
    return Risk.TEMPORARY_FOLDER if environment.is_relative_to(temporary) else Risk.NONE


def _interpreter_of(program: str) -> str:
    """The interpreter of an installed script, or "". If its path is long, the #! line names sh instead."""
    if not (os.path.isfile(program) and os.access(program, os.R_OK | os.X_OK)):
        return ""
    named = re.match(rb"#!(/\S*/python[\d.]*)\s", files.read(program) or b"")
    return os.fsdecode(named[1]) if named else os.path.dirname(os.path.realpath(program)) + "/python"


def _has_package(python: str) -> bool:
    """An older release lacks the module, and does not count."""
    quiet, command = subprocess.DEVNULL, [python, "-E", "-P", "-c", f"import {_ENTRY}"]
    try:
        done = subprocess.run(command, cwd="/", stdin=quiet, stdout=quiet, stderr=quiet, timeout=_IMPORT_SECONDS)
    except OSError, subprocess.TimeoutExpired:
        return False
    return done.returncode == 0
