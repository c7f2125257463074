"""One adapter for each agent: where its hooks are declared, what it sends, and how it is answered."""

from coherency_hooks.agents.adapters import claude, codex, cursor, gemini

ADAPTERS = {
    "claude": claude.ADAPTER,
    "codex": codex.ADAPTER,
    "gemini": gemini.ADAPTER,
    "cursor": cursor.ADAPTER,
}
