"""Claude Code."""

from coherency_hooks.agents.adapters import protocol
from coherency_hooks.agents.adapters.protocol import Call, ConversationId, Occasion
from coherency_hooks.base.formats import Json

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
    is_fork = payload.get("agent_type") == "fork"
    return call._replace(
        parent=ConversationId(call.conversation.session), inherits="all" if is_fork else "instructions"
    )


def _denial(reason: str) -> Json:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


ADAPTER = protocol.Adapter(
    ".claude/settings.json",
    EVENTS,
    _entry,
    _read,
    protocol.additional_context,
    _denial,
    folder_variable="CLAUDE_CONFIG_DIR",
    is_off=lambda settings: settings.get("disableAllHooks") is True,
)
