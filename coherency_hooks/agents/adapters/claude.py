"""Claude Code, and the two agents that use its formats: Codex CLI and Copilot CLI."""

from functools import partial

from coherency_hooks.agents.adapters import protocol
from coherency_hooks.agents.adapters.protocol import Call, ConversationId, Occasion, text
lazy from coherency_hooks.base.formats import Json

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


def _read(payload: Json) -> Call | None:
    call = protocol.read_session(EVENTS, payload)
    if not call or not call.conversation.subagent:
        return call
    parent, is_fork = ConversationId(call.conversation.session), payload.get("agent_type") == "fork"
    return call._replace(parent=parent, inherits="all" if is_fork else "instructions")


def _denial(reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


CLAUDE = protocol.Adapter(
    ".claude/settings.json",
    EVENTS,
    _entry,
    _read,
    protocol.additional_context,
    _denial,
    folder_variable="CLAUDE_CONFIG_DIR",
    is_off=lambda settings: settings.get("disableAllHooks") is True,
    cwd_follows_cd=True,
)

# Codex's PostToolUse also follows a command that failed, and its subagents read the instruction files themselves.
_CODEX_EVENTS = {event: occasion for event, occasion in EVENTS.items() if event != "PostToolUseFailure"}
CODEX = CLAUDE._replace(
    settings=".codex/hooks.json",
    events=_CODEX_EVENTS,
    read=partial(protocol.read_session, _CODEX_EVENTS),
    folder_variable="CODEX_HOME",
    cwd_follows_cd=False,
    next_step="Codex skips hooks until you trust them: start `codex` once and accept them, or use /hooks.",
)


def is_from_copilot(payload: Json) -> bool:
    """Its variable `COPILOT_CLI` would not show that, since a Claude Code that it starts inherits it."""
    return "timestamp" in payload


def _read_copilot(payload: Json) -> Call | None:
    if not (parent := text(payload, "parent_agent_id")) or "transcript_path" in payload:
        return _read(payload)
    # A subagent is a session of its own. The payload of its start names no event.
    own = {"hook_event_name": "SubagentStart", **payload, "session_id": text(payload, "agent_id"), "agent_id": ""}
    return (call := _read(own)) and call._replace(parent=ConversationId(parent), inherits="instructions")


def _copilot_context(event: str, said: str) -> Json:
    return {"additionalContext": said, **protocol.additional_context(event, said)}


def _copilot_entry(command: str) -> Json:
    return {"type": "command", "command": command, "timeoutSec": protocol.TIMEOUT_SECONDS}


def _copilot_denial(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason, **_denial(reason)}


# With these names for the events, Copilot sends payloads like Claude Code's. It also runs the hooks that it finds in
# a project's settings for Claude Code.
COPILOT = CLAUDE._replace(
    settings=".copilot/hooks/coherency.json",
    project_settings=".github/hooks/coherency.json",
    entry=_copilot_entry,
    read=_read_copilot,
    context=_copilot_context,
    denial=_copilot_denial,
    required={"version": 1},
    folder_variable="COPILOT_HOME",
    cwd_follows_cd=False,
)
