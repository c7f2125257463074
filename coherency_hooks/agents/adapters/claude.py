"""Claude Code."""

from functools import partial

from coherency_hooks.agents.adapters import protocol
from coherency_hooks.agents.adapters.protocol import Json, Occasion

EVENTS: dict[str, Occasion] = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "turn",
    "PreToolUse": "gate",
    "PostToolUse": "turn",
    "PostToolUseFailure": "turn",  # a merge that ends in a conflict has changed files too
}


def _entry(command: str) -> Json:
    return {"hooks": [{"type": "command", "command": command, "timeout": protocol.TIMEOUT_SECONDS}]}


def _denial(reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


ADAPTER = protocol.Adapter(
    ".claude/settings.json",
    EVENTS,
    _entry,
    partial(protocol.read_session, EVENTS),
    protocol.additional_context,
    _denial,
)
