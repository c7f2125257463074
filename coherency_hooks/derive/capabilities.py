"""The MCP servers, skills, subagents and commands that a repository declares for agents."""

from coherency_hooks.derive.derived import Derived, value_of
from coherency_hooks.derive.inventory import files_with_role, is_auxiliary
from coherency_hooks.ecosystems import Document, Findings, reader_named
from coherency_hooks.manifest import View


def mcp_servers(view: View) -> Derived:
    return _declared(view, "mcp_servers", "mcp_servers")


def skills(view: View) -> Derived:
    return _declared(view, "skills", "skills")


def subagents(view: View) -> Derived:
    return _declared(view, "subagents", "subagents")


def commands(view: View) -> Derived:
    return _declared(view, "commands", "slash_commands")


def _declared(view: View, field: str, role: str) -> Derived:
    found = Findings()
    for tool, path in files_with_role(view):
        if path not in view or is_auxiliary(_home(path)):
            continue
        with found.reading(path):
            if tool.role == "agent_settings":
                reader_named("agents.settings")(Document(view, path, found), role)
            elif tool.role == role:
                reader_named("agents.definition")(Document(view, path, found), role)
    return value_of(view, f"capabilities.{field}", {"declared": found.groups["declared"]}, found.problems)


def _home(path: str) -> str:
    """The folder that the agent is started in. Below it, `test` is only the name of a skill."""
    for marker in ("/.", "/skills/"):
        path = f"/{path}".partition(marker)[0].lstrip("/")
    return path + "/"
