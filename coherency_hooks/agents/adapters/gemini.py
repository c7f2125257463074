"""Gemini CLI."""

from functools import partial

from coherency_hooks.agents.adapters import protocol
from coherency_hooks.agents.adapters.protocol import Json, Occasion

EVENTS: dict[str, Occasion] = {
    "SessionStart": "start",
    "BeforeAgent": "turn",
    "BeforeTool": "gate",
    "AfterTool": "turn",
}


def _entry(command: str) -> Json:
    milliseconds = protocol.TIMEOUT_SECONDS * 1000
    return {"hooks": [{"name": "coherency", "type": "command", "command": command, "timeout": milliseconds}]}


def _context(event: str, said: str) -> Json:
    # Gemini turns < and > into HTML entities, which would pass for part of a command or a version.
    # Inside our quotes a backslash always starts an escape, so these cannot.
    said = said.replace('" -> "', '" → "').replace("<", r"\u003c").replace(">", r"\u003e")
    return protocol.additional_context(event, said)


def _denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


ADAPTER = protocol.Adapter(
    ".gemini/settings.json", EVENTS, _entry, partial(protocol.read_session, EVENTS), _context, _denial
)
