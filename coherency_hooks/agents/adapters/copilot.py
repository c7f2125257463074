"""Copilot CLI, which runs the hooks that it finds in a project's settings for Claude Code."""

import os

from coherency_hooks.agents.adapters import claude, protocol
from coherency_hooks.agents.adapters.protocol import Call, ConversationId, text
from coherency_hooks.base.formats import Json


def is_sender(payload: Json) -> bool:
    """Claude Code may inherit the variable, so this adapter must serve Claude Code as well."""
    return "timestamp" in payload or "COPILOT_CLI" in os.environ


def _read(payload: Json) -> Call | None:
    if not (parent := text(payload, "parent_agent_id")) or "transcript_path" in payload:
        return claude.ADAPTER.read(payload)
    # A subagent is a session of its own. The payload of its start names no event.
    own = {"hook_event_name": "SubagentStart", **payload, "session_id": text(payload, "agent_id"), "agent_id": ""}
    call = claude.ADAPTER.read(own)
    return call and call._replace(parent=ConversationId(parent), inherits="instructions")


def _context(event: str, said: str) -> Json:
    return {"additionalContext": said, **protocol.additional_context(event, said)}


ADAPTER = claude.ADAPTER._replace(read=_read, context=_context)
