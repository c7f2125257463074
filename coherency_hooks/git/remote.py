"""Talks to a configured remote, within a time limit and with no prompt on a terminal.

Only refs under `refs/coherency/` are ever written: no branch, remote-tracking ref or FETCH_HEAD moves.
"""

import os
import re
import time
from collections.abc import Iterable

from coherency_hooks.base.text import word
from coherency_hooks.git import program
from coherency_hooks.git.program import GitFailed
from coherency_hooks.git.repo import Repo

HERE = "."
"""The remote that is this repository itself."""

_REJECTED = r"! \[remote rejected\] .*"
# What Git's own server says when it allows the ref, and could not write it.
_NOT_WRITTEN = r"lock|failed to (update|write)|unpack|old value|already exists|refname conflict|missing necessary"
_NO_CREDENTIALS = r"terminal prompts disabled|Permission denied \(.*(publickey|password)"


def url(repo: Repo, name: str) -> str:
    """Empty unless the user has configured this remote."""
    return name if name == HERE else program.text(repo, "config", "--get", f"remote.{name}.url", ok=(0, 1))


class Remote:
    def __init__(self, repo: Repo, name: str, seconds: float) -> None:
        """All calls together get `seconds`. An unknown name raises GitFailed, since Git would read it as a path."""
        self.repo, self.name, self._deadline = repo, name, time.monotonic() + seconds
        if name.startswith("-") or not url(repo, name):
            raise GitFailed(f"no remote is named {word(name)}; add it with `git remote add`")

    @property
    def seconds_left(self) -> float:
        return max(0.05, self._deadline - time.monotonic())

    def refs(self, *patterns: str) -> dict[str, str]:
        """What the remote has now. A pattern also matches at the end of a longer name."""
        only = ["--heads"] if all(pattern.startswith("refs/heads/") for pattern in patterns) else []
        output = self._run("ls-remote", *only, self.name, *patterns)
        return {ref: oid for oid, ref in (line.split("\t", 1) for line in os.fsdecode(output).splitlines())}

    def fetch(self, refs: dict[str, str], *, whole: bool = False) -> None:
        """From each remote ref into a local one. `whole` overrides a partial clone's filter."""
        assert all(local.startswith("refs/coherency/") for local in refs.values())
        quiet = ("--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-auto-gc")
        options = (*quiet, "--no-write-fetch-head", "--refmap=", *(["--no-filter"] if whole else []))
        stdin = os.fsencode("".join(f"+{ref}:{local}\n" for ref, local in refs.items()))
        command = ("-c", "fetch.writeCommitGraph=false", "fetch", *options, "--stdin", self.name)
        self._run(*command, stdin=stdin)

    def push(self, commit: str, ref: str, expected: str) -> None:
        """Moves the ref only if it is at `expected`, or is absent and `expected` is ""."""
        if self.name == HERE:  # a push would start the post-receive hook that this may be running in
            program.run(self.repo, "update-ref", ref, commit, expected)
            return
        # A pre-push hook is meant for code, and may run a whole test suite.
        options = ("--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        command = ("-c", f"remote.{self.name}.mirror=false", "push", *options)
        try:
            self._run(*command, f"--force-with-lease={ref}:{expected}", self.name, f"{commit}:{ref}")
        except GitFailed as error:
            rejected = re.search(_REJECTED, error.stderr)
            reason = rejected[0].partition(ref)[2] if rejected else ""
            if not rejected or re.search(rf"\b({_NOT_WRITTEN})", reason):
                raise
            said = [reason, *re.findall(r"^remote: (.*)", error.stderr, re.MULTILINE)]
            raise GitFailed(
                f"{word(self.name)} refused a ref under refs/coherency/: {program.cause('\n'.join(said))}. "
                "Some remotes accept only refs/heads and refs/tags. Ask its administrator to allow refs/coherency/*; "
                "or `git remote add` one that does, push your branch there, and pass its name to this command"
            ) from None

    def _run(self, *args: str, stdin: bytes = b"") -> bytes:
        try:
            return program.run(self.repo, *args, stdin=stdin, timeout=self.seconds_left)
        except GitFailed as error:
            if re.search(_NO_CREDENTIALS, error.stderr):
                remedy = "coherency never prompts, so set up a credential helper, an askpass helper or an SSH agent"
                raise GitFailed(f"{error}; {remedy}") from None
            raise


def pushed(repo: Repo, name: str, heads: Iterable[str], commits: set[str]) -> set[str]:
    """Those of `commits` that were pushed, and the pushed commits that the others branch off from."""
    names = "".join(f"{commit}^{{commit}}\n" for commit in commits)
    found = program.text(repo, "cat-file", "--batch-check", stdin=names.encode(), ok=(0, 128)).split("\n")
    here = {line.split()[0] for line in found if " commit " in line}
    stdin = "".join(f"{line}\n" for line in [*here, *("^" + head for head in heads)]).encode()
    args = ("rev-list", "--ignore-missing", "--boundary", "--stdin", "--not", f"--remotes={name}")
    lines = program.text(repo, *args, stdin=stdin).split() if here else []
    return (here - set(lines)) | {line[1:] for line in lines if line[0] == "-"}
