"""Tells a running coding agent, through its hooks, what has stopped being true."""

lazy from .adapters import adapter_named
lazy from .checks import check_agents
lazy from .entry import answer, read_payload
lazy from .install.installing import check_settings, install_agents, uninstall_agents
