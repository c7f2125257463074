"""All that differs between operating systems."""

import os
from functools import cache
from typing import NamedTuple
lazy import fcntl
lazy import re
lazy import subprocess


class Process(NamedTuple):
    pid: int
    parent: int
    session: int
    started: str
    """Distinguishes it from an earlier process with the same pid."""


def process(pid: int) -> Process | None:
    """None if it has ended, or cannot be seen."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as stream:
            state, parent, _, session, *rest = stream.read().rpartition(b")")[2].decode().split()
        started = f"{boot()} {os.readlink('/proc/self/ns/pid')} {rest[15]}"
    except OSError:
        return None if os.path.exists("/proc/self/stat") else process_by_ps(pid)
    return None if state == "Z" else Process(pid, int(parent), int(session), started)


def process_by_ps(pid: int) -> Process | None:
    """For systems without /proc, such as macOS."""
    command = ["/bin/ps", "-o", "ppid=", "-o", "lstart=", "-p", str(pid)]
    try:
        parent, started = subprocess.check_output(command, env={"TZ": "UTC"}, text=True).split(None, 1)
        return Process(pid, int(parent), os.getsid(pid), started)
    except OSError, ValueError, subprocess.CalledProcessError:
        return None


def oldest_in_session() -> Process | None:
    """The leader of this process's session or, once that is gone, this process's oldest ancestor in the session."""
    session = os.getsid(0)
    if session and (leader := process(session)):
        return leader
    oldest = process(os.getpid())
    while oldest and oldest.parent and (parent := process(oldest.parent)) and parent.session == oldest.session:
        oldest = parent
    return oldest


def processes_in(folder: str, command: re.Pattern[str]) -> dict[int, dict[str, str]] | None:
    """The environment of each process that runs in a folder and whose command line matches. None without /proc."""
    if not os.path.exists("/proc/self/cwd"):
        return None
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.readlink(f"/proc/{pid}/cwd") == folder and command.search(_proc(pid, "cmdline")):
                found[int(pid)] = dict(each.partition("=")[::2] for each in _proc(pid, "environ").split("\0"))
        except OSError:
            pass  # it has ended, or is another user's
    return found


def _proc(pid: str, name: str) -> str:
    with open(f"/proc/{pid}/{name}", "rb") as stream:
        return os.fsdecode(stream.read())


@cache
def boot() -> str:
    """The id of the machine's current boot, or "" if the system has none."""
    try:
        with open("/proc/sys/kernel/random/boot_id", "rb", buffering=0) as stream:
            return stream.read(8).decode()
    except OSError:
        return ""


def flush_to_disk(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache, where a power cut loses it."""
    try:
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # type: ignore[attr-defined, unused-ignore]
    except AttributeError, OSError:  # another system, or a file system that lacks it
        os.fsync(descriptor)
