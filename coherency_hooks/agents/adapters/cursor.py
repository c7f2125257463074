"""Cursor. Its editor reads the user's hooks from the home folder, whatever CURSOR_CONFIG_DIR says."""

from coherency_hooks.agents.adapters import protocol
from coherency_hooks.agents.adapters.protocol import Call, ConversationId, Occasion, text
lazy from coherency_hooks.base.formats import Json

EVENTS: dict[str, Occasion] = {
    "sessionStart": "open",
    "beforeSubmitPrompt": "turn",
    "preToolUse": "gate",
    "postToolUse": "turn",
    "postToolUseFailure": "turn",
    "preCompact": "compact",
}


def _entry(command: str) -> Json:
    return {"command": command, "timeout": protocol.TIMEOUT_SECONDS}


def _read(payload: Json) -> Call | None:
    event, conversation = text(payload, "hook_event_name"), text(payload, "conversation_id", "session_id")
    event = event[:1].lower() + event[1:]
    if event not in EVENTS or not conversation:
        return None
    roots = payload.get("workspace_roots")
    named = [text(payload, "cwd"), *(roots if isinstance(roots, list) else ())]
    directories = [each for each in named if each and isinstance(each, str)]
    return Call(event, EVENTS[event], ConversationId(conversation), directories or ["."])


def _context(event: str, said: str) -> Json:
    return {"additional_context": said}


def _denial(reason: str) -> Json:
    return {"permission": "deny", "agent_message": reason, "user_message": reason}


CURSOR = protocol.Adapter(".cursor/hooks.json", EVENTS, _entry, _read, _context, _denial, {"version": 1})
