"""Gemini CLI."""

import json

from coherency_hooks.agents.adapters import protocol
from coherency_hooks.agents.adapters.protocol import Call, Occasion, Transcript, text
from coherency_hooks.base.digests import digest
lazy from coherency_hooks.base.formats import Json

EVENTS: dict[str, Occasion] = {
    "SessionStart": "start",
    "BeforeAgent": "turn",
    "BeforeTool": "gate",
    "AfterTool": "turn",
}


def _entry(command: str) -> Json:
    milliseconds = protocol.TIMEOUT_SECONDS * 1000
    return {"hooks": [{"name": "coherency", "type": "command", "command": command, "timeout": milliseconds}]}


def _read(payload: Json) -> Call | None:
    if not (call := protocol.read_session(EVENTS, payload)):
        return None
    delegates = text(payload, "tool_name") == "invoke_agent"
    return call._replace(
        # Gemini discards the answer to the start that follows /clear.
        occasion="compact" if call.occasion == "start" and payload.get("source") == "clear" else call.occasion,
        tool_call=call.event in ("BeforeTool", "AfterTool"),
        delegation=digest(json.dumps(payload.get("tool_input"), sort_keys=True).encode()) if delegates else "",
        # Its PreCompress event comes before every request, whether or not it then compresses.
        transcript=Transcript(text(payload, "transcript_path"), b'"removeIds":['),
    )


def _is_off(settings: Json) -> bool:
    config = settings.get("hooksConfig")
    return isinstance(config, dict) and config.get("enabled") is False


def _context(event: str, said: str) -> Json:
    # Gemini turns < and > into HTML entities, which would look like part of a command or a version.
    # Inside our quotes a backslash always starts an escape, so these escapes are unambiguous.
    said = said.replace('" -> "', '" → "').replace("<", r"\u003c").replace(">", r"\u003e")
    return protocol.additional_context(event, said)


def _denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


GEMINI = protocol.Adapter(
    ".gemini/settings.json",
    EVENTS,
    _entry,
    _read,
    _context,
    _denial,
    folder_variable="GEMINI_CLI_HOME",
    variable_is_home=True,
    is_off=_is_off,
    anonymous_subagents=True,
)
