"""Tells a running coding agent, through its hooks, what has stopped being true."""

lazy from coherency_hooks.agents.adapters import adapter_named
lazy from coherency_hooks.agents.checks import check_agents
lazy from coherency_hooks.agents.entry import answer, read_payload
lazy from coherency_hooks.agents.install.installing import check_settings, install_agents, uninstall_agents

__all__ = [
    "adapter_named",
    "answer",
    "check_agents",
    "check_settings",
    "install_agents",
    "read_payload",
    "uninstall_agents",
]
