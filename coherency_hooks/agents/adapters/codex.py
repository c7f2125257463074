"""Codex CLI, which has Claude Code's formats.

Its PostToolUse also follows a command that failed, and a subagent reads the instruction files for itself.
"""

from functools import partial

from coherency_hooks.agents.adapters import claude, protocol

EVENTS = {event: occasion for event, occasion in claude.EVENTS.items() if event != "PostToolUseFailure"}

ADAPTER = claude.ADAPTER._replace(
    settings=".codex/hooks.json",
    events=EVENTS,
    read=partial(protocol.read_session, EVENTS),
    folder_variable="CODEX_HOME",
    next_step="Codex skips hooks until you trust them: start `codex` once and accept them, or use /hooks.",
)
