"""One adapter for each agent: where its hooks are declared, what it sends, and how it is answered."""

from coherency_hooks.agents.adapters import claude, codex, cursor, gemini
from coherency_hooks.agents.adapters.protocol import Adapter
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted

ADAPTERS = {
    "claude": claude.ADAPTER,
    "codex": codex.ADAPTER,
    "gemini": gemini.ADAPTER,
    "cursor": cursor.ADAPTER,
}


def named(name: str) -> Adapter:
    if name not in ADAPTERS:
        raise BadInput(f"there is no agent {quoted(name)}; use one of {', '.join(ADAPTERS)}")
    return ADAPTERS[name]
