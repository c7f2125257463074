"""Runs the `git` program on one repository, whatever the environment says."""

import os
import signal
import subprocess
from collections.abc import Container, Mapping
from contextlib import suppress
lazy import re

from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.base.text import plain
from coherency_hooks.git.repo import Repo

# Hooks inherit these, and they would point Git at another repository or index, or change what a path means.
_INHERITED = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_CONFIG"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}
_ALWAYS = {
    "GIT_OPTIONAL_LOCKS": "0",  # never take the index lock
    "GIT_NO_REPLACE_OBJECTS": "1",  # pygit2 does not follow them, and both must see one commit
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
# A partial clone would otherwise fetch what it lacks, from any command.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class GitFailed(Unverifiable):
    def __init__(self, message: str, stderr: str = "") -> None:
        super().__init__(message)
        self.stderr = stderr


def start(
    repo: Repo, *args: str, online: bool = False, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    variables = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    variables |= _ALWAYS | ({} if online else _OFFLINE) | dict(env or {})
    # The user's own askpass helper may answer. Without one, ssh would open the system's dialog.
    if not variables.get("SSH_ASKPASS"):
        variables["SSH_ASKPASS_REQUIRE"] = "never"
    # Set GIT_DIR only where Git cannot find the repository, since it turns off Git's check of the owner.
    if repo.bare:
        variables["GIT_DIR"] = repo.git_dir
    elif not os.path.lexists(repo.root + "/.git"):
        variables |= {"GIT_DIR": repo.git_dir, "GIT_WORK_TREE": repo.root}
    # A graphical client may start hooks with no Git on PATH, but it does set GIT_EXEC_PATH.
    if helpers := variables.get("GIT_EXEC_PATH"):
        variables["PATH"] = os.pathsep.join([helpers, variables.get("PATH", os.defpath)])
    # A relative entry would find a program named git inside the repository.
    folders = [folder for folder in os.get_exec_path(variables) if os.path.isabs(folder)]
    variables["PATH"] = os.pathsep.join(folders) or os.defpath
    command, pipe = ["git", "-c", "core.fsmonitor=false", *args], subprocess.PIPE
    try:
        # In a session of its own, ssh or an askpass helper finds no terminal to prompt on.
        return subprocess.Popen(
            command, cwd=repo.root, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=online
        )
    except OSError as error:
        raise GitFailed(f"cannot start git ({error.strerror}); install it, or put it on PATH") from None


def run(
    repo: Repo,
    *args: str,
    stdin: bytes = b"",
    ok: Container[int] = (0,),
    timeout: float | None = None,
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Git's output. Only a call with a `timeout` may use the network."""
    name = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
    with start(repo, *args, online=timeout is not None, env=env) as process:
        try:
            out, err = process.communicate(stdin, timeout)
        except BaseException as error:
            if timeout is not None:
                _end_session(process)
            if isinstance(error, subprocess.TimeoutExpired):
                raise GitFailed(f"git {name} gave no answer within {timeout:.3g} s") from None
            raise
    if process.returncode not in ok:
        raise GitFailed(f"git {name} failed: {cause(os.fsdecode(err))}", os.fsdecode(err))
    return out


def text(repo: Repo, *args: str, stdin: bytes = b"", ok: Container[int] = (0,)) -> str:
    return os.fsdecode(run(repo, *args, stdin=stdin, ok=ok)).removesuffix("\n")


def fields(output: bytes) -> list[str]:
    """The records of a command run with -z."""
    return os.fsdecode(output).split("\0")[:-1]


def _end_session(process: subprocess.Popen[bytes]) -> None:
    """Ends Git and all that it started, such as ssh or an askpass helper."""
    with suppress(ProcessLookupError, PermissionError):  # they have all ended
        os.killpg(process.pid, signal.SIGTERM)  # Git removes its lock files on this signal
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        os.killpg(process.pid, signal.SIGKILL)


def cause(stderr: str) -> str:
    """The start of Git's message, as one line and without the credentials in URLs."""
    lines = [line.strip() for line in stderr.splitlines() if line and not line.startswith("hint:")]
    return plain(re.sub(r"(?<=://)[^/\s]*@", "", " ".join(lines[:3])), 400) or "no message"
