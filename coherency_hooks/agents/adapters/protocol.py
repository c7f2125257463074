"""What the adapters have in common."""

import os
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

lazy from coherency_hooks.base.formats import Json

TIMEOUT_SECONDS = 60
MOST_CHARACTERS = 7000
"""Of an answer. It is below the smallest of the agents' limits, which is about 2,500 tokens."""

type Occasion = Literal["start", "open", "resume", "turn", "gate", "compact"]
"""
start: the model's context is new, or has lost what it was given.
open: a start that may be sent twice.
resume: the conversation continues with its earlier context.
turn: a prompt, or the end of a tool call.
gate: a tool call is about to run. The only answer is a denial.
compact: the context loses what it was given, and the agent accepts no answer to this event.
"""


class Transcript(NamedTuple):
    path: str
    compaction: bytes
    """What the agent writes there when it drops messages from its context."""

    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.isfile(self.path) else 0

    def shows_compaction(self, start: int, end: int) -> bool:
        if start >= end:
            return False
        try:
            with open(self.path, "rb") as stream:
                stream.seek(start)
                return self.compaction in stream.read(end - start)
        except OSError:
            return False


class ConversationId(NamedTuple):
    session: str
    subagent: str = ""


NO_TRANSCRIPT = Transcript("", b"")


class Call(NamedTuple):
    event: str
    """The agent's own name for it."""
    occasion: Occasion
    conversation: ConversationId
    directories: list[str]
    parent: ConversationId = ConversationId("")
    inherits: Literal["nothing", "instructions", "all"] = "nothing"
    """What a subagent gets from its parent: the instructions that the parent started with, or its values too."""
    tool_call: bool = False
    delegation: str = ""
    """Identifies a tool call that runs a subagent whose own calls carry no id."""
    transcript: Transcript = NO_TRANSCRIPT
    """Set only for an agent that has no event for a compaction."""
    is_blank: bool = False
    """The context is empty, as after /clear, so the conversation holds no file."""
    id: str = ""
    """A digest of the payload of a call that reads or writes."""
    entry: str = ""
    """The entry in the settings through which it came."""


class Adapter(NamedTuple):
    settings: str
    """The settings file, relative to the root of the worktree or to the home folder."""
    events: Mapping[str, Occasion]
    entry: Callable[[str], Json]
    """One element of `hooks[event]` in the settings, which runs the given command."""
    read: Callable[[Json], Call | None]
    context: Callable[[str, str], Json]
    """Given an event and a text, the answer that adds the text to the model's context."""
    denial: Callable[[str], Json]
    required: Mapping[str, object] = frozendict()
    """What the settings must hold beside `hooks`."""
    next_step: str = ""
    """What the user must still do before the hooks run."""
    folder_variable: str = ""
    """It names the folder of the user's settings or, with `variable_is_home`, the folder above that."""
    variable_is_home: bool = False
    is_off: Callable[[Json], bool] = lambda settings: False
    """Whether these settings turn all hooks off."""
    anonymous_subagents: bool = False
    cwd_follows_cd: bool = False
    """After a shell command, the payload's directory is where the command ended."""
    project_settings: str = ""
    """The project's file, if it is not where `settings` says."""

    def user_settings(self) -> str:
        moved = os.environ.get(self.folder_variable)
        inside = self.settings.partition("/")[2] if moved and not self.variable_is_home else self.settings
        return os.path.abspath(os.path.join(moved or os.path.expanduser("~"), inside))


def text(payload: Json, *names: str) -> str:
    """The first of these members that is a non-empty string."""
    return next((value for name in names if isinstance(value := payload.get(name), str) and value), "")


def read_session(events: Mapping[str, Occasion], payload: Json) -> Call | None:
    """Reads the payload that Claude Code, Codex and Gemini CLI share."""
    event, session = text(payload, "hook_event_name"), text(payload, "session_id")
    if event not in events or not session:
        return None
    resumes = events[event] == "start" and text(payload, "source") in ("resume", "fork")
    conversation = ConversationId(session, text(payload, "agent_id"))
    call = Call(event, "resume" if resumes else events[event], conversation, [text(payload, "cwd") or "."])
    return call._replace(is_blank=events[event] == "start" and payload.get("source") == "clear")


def additional_context(event: str, said: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": said}}
