"""What is kept for an agent's session outside any repository: the worktrees that its conversations have touched.

It is a folder of small files, so that hooks which run side by side need no lock. The launcher starts Python for any
call of a session that has one.
"""

import json
import os
import re
from contextlib import suppress

from coherency_hooks.agents import clones
from coherency_hooks.agents.adapters.protocol import NO_TRANSCRIPT, Call, ConversationId
from coherency_hooks.base import files
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.store import private_temporary_folder
from coherency_hooks.tree import stats
lazy from coherency_hooks.verifier import KEEP_SECONDS

FOLDER = "sessions-v1"
MOST_WORKTREES = 20
"""For one conversation. Past this, the one that it came to first is no longer followed."""
_MOST_STARTS = 20
_LOCK_SECONDS = 20
_DAY = 86400


class Session:
    def __init__(self, who: ConversationId) -> None:
        name = who.session if re.fullmatch(r"[A-Za-z0-9_-]{1,100}", who.session) else _name(who.session)
        self._prefix, self._folder = _name(who.subagent), f"{clones.user_folder()}/{FOLDER}/{name}"
        above = files.nearest_folder(self._folder)
        if not os.access(above, os.W_OK) and (temporary := private_temporary_folder()):
            self._folder = f"{temporary}/{FOLDER}/{name}"
        if files.is_older(self._folder, _DAY):
            with suppress(OSError):
                os.utime(self._folder)

    @property
    def home(self) -> str:
        """The worktree that was last the conversation's working directory."""
        return self._read(f"{self._prefix}-home")

    @home.setter
    def home(self, root: str) -> None:
        self._write(f"{self._prefix}-home", root)

    def followed(self) -> list[str]:
        """The worktrees whose changes it is told of."""
        names = [name for name in clones.names_in(self._folder) if name.startswith(f"{self._prefix}-in-")]
        if names[1:]:
            names = list(map(os.path.basename, files.newest_first(f"{self._folder}/{name}" for name in names)))
        return list(filter(None, map(self._read, names)))

    def follow(self, root: str) -> None:
        self._write(f"{self._prefix}-in-{_name(root)}", root)

    def unfollow(self, root: str) -> bool:
        """Returns whether this call did it, so that of several one says so."""
        try:
            os.unlink(f"{self._folder}/{self._prefix}-in-{_name(root)}")
        except OSError:
            return False
        return True

    def start_of(self, command: str) -> tuple[str, float]:
        """In which folder and when a command started. Empty and 0 unless that was recorded."""
        name = f"starts/{self._prefix}-{_name(command)}"
        return self._read(name), stats.ctime(stats.signature(f"{self._folder}/{name}")) / 1e9

    def record_start(self, command: str, folder: str) -> None:
        self._write(f"starts/{self._prefix}-{_name(command)}", folder)
        files.keep_newest(f"{self._folder}/starts", _MOST_STARTS)

    def attribute_to_subagent(self, call: Call) -> Call:
        """For an agent whose subagents' calls carry their parent's id, as in Gemini CLI. Gives a call its holder.

        A tool call between the start and the end of a delegation is taken to be the subagent's. It may be the
        parent's, if the user refused the delegation. So the subagent's record starts as a copy of the parent's, and
        whoever makes the call misses no change.
        """
        subagent, *running = self._read("delegations").split() or [""]
        if running and call.tool_call and not call.delegation:
            own = call.conversation._replace(subagent=subagent)
            return call._replace(conversation=own, parent=call.conversation, inherits="all", transcript=NO_TRANSCRIPT)
        if running or call.delegation:
            with files.locked_if_writable(f"{self._folder}/lock", _LOCK_SECONDS):
                subagent, *running = self._read("delegations").split() or [""]
                others = [each for each in running if each != call.delegation]
                if not call.delegation:
                    others = []  # a prompt ends the delegations that were cancelled
                elif call.occasion == "gate":
                    subagent, others = subagent if running else os.urandom(8).hex(), [*others, call.delegation]
                self._write("delegations", " ".join([subagent, *others]))
        return call

    def _read(self, name: str) -> str:
        try:
            return os.fsdecode(files.read(f"{self._folder}/{name}") or b"")
        except OSError:
            return ""

    def _write(self, name: str, text: str) -> None:
        with suppress(OSError, Unverifiable):
            if not os.path.isdir(self._folder):
                os.makedirs(self._folder, 0o700, exist_ok=True)
                files.remove_older(os.path.dirname(self._folder), KEEP_SECONDS)
            files.write(f"{self._folder}/{name}", os.fsencode(text), mode=0o600)


def _name(text: str) -> str:
    return digest(json.dumps(text).encode())[:16]
