"""The MCP servers, skills, subagents and commands that a repository declares for agents."""

from typing import Any

from coherency_hooks.derive.document import Document
from coherency_hooks.derive.findings import Findings
from coherency_hooks.derive.inventory import files, is_auxiliary
from coherency_hooks.derive.readers import agents
from coherency_hooks.manifest.view import View

_MOST = 150


def mcp_servers(view: View) -> dict[str, Any]:
    return _declared(view, "mcp_servers")


def skills(view: View) -> dict[str, Any]:
    return _declared(view, "skills")


def subagents(view: View) -> dict[str, Any]:
    return _declared(view, "subagents")


def commands(view: View) -> dict[str, Any]:
    return _declared(view, "slash_commands")


def _declared(view: View, role: str) -> dict[str, Any]:
    found = Findings()
    for tool, path in files(view):
        if path not in view or is_auxiliary(_home(path)):
            continue
        with found.reading(path):
            if tool["role"] == "agent_settings":
                agents.settings(Document(view, path, found), role)
            elif tool["role"] == role and len(found.groups["declared"]) < _MOST:
                agents.definition(Document(view, path, found), role)
            elif tool["role"] == role:
                found.omitted["declared"] += 1
    return found.value(declared=_MOST)


def _home(path: str) -> str:
    """The folder that the agent is started in. Below it, `test` is only the name of a skill."""
    for marker in ("/.", "/skills/"):
        path = f"/{path}".partition(marker)[0].lstrip("/")
    return path + "/"
