"""The MCP servers, skills, subagents and commands that a repository declares for agents."""

from coherency_hooks.derive.document import Document
from coherency_hooks.derive.findings import Derived, Findings
from coherency_hooks.derive.inventory import files, is_auxiliary
from coherency_hooks.derive.readers import agents
from coherency_hooks.manifest.view import View


def mcp_servers(view: View) -> Derived:
    return _declared(view, "mcp_servers", "mcp_servers")


def skills(view: View) -> Derived:
    return _declared(view, "skills", "skills")


def subagents(view: View) -> Derived:
    return _declared(view, "subagents", "subagents")


def commands(view: View) -> Derived:
    return _declared(view, "commands", "slash_commands")


def _declared(view: View, field: str, role: str) -> Derived:
    found = Findings(view)
    for tool, path in files(view):
        if path not in view or is_auxiliary(_home(path)):
            continue
        with found.reading(path):
            if tool["role"] == "agent_settings":
                agents.settings(Document(view, path, found), role)
            elif tool["role"] == role:
                agents.definition(Document(view, path, found), role)
    return found.derived(f"capabilities.{field}", "declared")


def _home(path: str) -> str:
    """The folder that the agent is started in. Below it, `test` is only the name of a skill."""
    for marker in ("/.", "/skills/"):
        path = f"/{path}".partition(marker)[0].lstrip("/")
    return path + "/"
