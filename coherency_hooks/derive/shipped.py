"""The shipped derivers: one for each field of the profile, and one for all the fields of `capabilities`."""

from coherency_hooks.derive.conventions import conventions
from coherency_hooks.derive.dependencies import dependencies
from coherency_hooks.derive.facts import Derived
from coherency_hooks.derive.inventory import Groups, Inventory, files_with_role, is_auxiliary, take_inventory
from coherency_hooks.derive.shown import shown_value
from coherency_hooks.derive.stack import stack
from coherency_hooks.derive.topology import topology
from coherency_hooks.ecosystems import Document, Findings, reader_named
from coherency_hooks.manifest import View


def profile(view: View, field: str, package: str | None = None) -> Derived:
    """`package` is the folder of the one package that the value is for."""
    found = take_inventory(view, package, field)
    return shown_value(view, f"profile.{field}", _FIELDS[field](view, found), found.problems)


def vocabulary(view: View, found: Inventory) -> Groups:
    return found.chosen("terms")


_FIELDS = {field.__name__: field for field in (stack, dependencies, topology, conventions, vocabulary)}


def capabilities(view: View, field: str) -> Derived:
    """The MCP servers, skills, subagents or commands that a repository declares for agents."""
    found, role = Findings(), "slash_commands" if field == "commands" else field
    for tool, path in files_with_role(view):
        if tool.role in (role, "agent_settings") and path in view and not is_auxiliary(_agent_folder(path)):
            reader = reader_named("agents.definition" if tool.role == role else "agents.settings")
            with found.reading(path):
                reader(Document(view, path, found), role)
    return shown_value(view, f"capabilities.{field}", {"declared": found.groups["declared"]}, found.problems)


def _agent_folder(path: str) -> str:
    """The folder that the agent is started in. Below it, `test` is only the name of a skill."""
    for marker in ("/.", "/skills/"):
        path = f"/{path}".partition(marker)[0].lstrip("/")
    return path + "/"
