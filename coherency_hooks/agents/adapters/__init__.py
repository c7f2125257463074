"""One adapter for each agent: where its hooks are declared, what it sends, and how it is answered."""

from coherency_hooks.agents.adapters import claude, cursor, gemini
from coherency_hooks.agents.adapters.protocol import Adapter
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted
lazy from coherency_hooks.base.formats import Json

ADAPTERS = {
    "claude": claude.CLAUDE,
    "codex": claude.CODEX,
    "gemini": gemini.GEMINI,
    "cursor": cursor.CURSOR,
    "copilot": claude.COPILOT,
}


def adapter_named(name: str) -> Adapter:
    if name not in ADAPTERS:
        raise BadInput(f"there is no agent {quoted(name)}; use one of {', '.join(ADAPTERS)}")
    return ADAPTERS[name]


def of_sender(name: str, payload: Json) -> Adapter:
    """Other agents also run the hooks that they find in Claude Code's settings."""
    if "cursor_version" in payload:
        return cursor.CURSOR
    return claude.COPILOT if name == "claude" and claude.is_from_copilot(payload) else adapter_named(name)
