"""The MCP server. It has one client, and keeps that client's tickets."""

import os
from collections.abc import Callable
from functools import wraps
from threading import Lock
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from coherency_hooks.base.errors import BadInput, CoherencyError
from coherency_hooks.base.package import __version__
from coherency_hooks.base.text import plain, word
from coherency_hooks.git.repo import Repo, locate
from coherency_hooks.verdict import ticket as tickets
from coherency_hooks.verdict.ticket import Holding, Ticket
from coherency_hooks.verifier import differences, notes
from coherency_hooks.verifier.verifier import Verifier
from coherency_hooks.verifier.workspace import Workspace

Json = dict[str, Any]

_INSTRUCTIONS = (
    "Facts about this repository that are checked against its files. `get` gives them, and `verify` says "
    "whether those that you were given still hold. Every tool takes `directory`, to name another worktree."
)


class Tools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, directory: str, schema: str) -> None:
        self._directory, self._schema = directory, schema
        self._held: dict[tuple[Repo, str], dict[str, Holding]] = {}

    def get(self, fields: list[str] | None = None, schema: str = "", directory: str = "") -> Json:
        """The current values of these fields, or of all, and what differs from those you were given before.

        The default schema is the profile: stack, dependencies, topology, conventions and vocabulary.
        For a field with the verdict CACHE_MISS, read its inputs after this call and `put` the value.
        """
        verifier, held = self._open(schema, directory)
        report = verifier.get(*fields or (), since=Ticket(verifier.schema, held).encode() if held else None)
        _keep(held, report.ticket)
        return report.to_json(values=True)

    def verify(
        self,
        fields: list[str] | None = None,
        schema: str = "",
        directory: str = "",
        ticket: str = "",
        max_staleness: str = "",
    ) -> Json:
        """Whether the values that you were given may still be acted on. If `proceed` is false, `get` again.

        `ticket` is needed only where several agents share this connection.
        """
        verifier, held = self._open(schema, directory)
        # Even an empty ticket is passed, or another agent's `get` would stand in for this client's.
        given = ticket or Ticket(verifier.schema, held).encode()
        report = verifier.verify(*fields or (), ticket=given, max_staleness=max_staleness or None)
        if not ticket:
            _keep(held, report.ticket)
        return report.to_json()

    def put(self, values: Json, schema: str = "", directory: str = "", ticket: str = "") -> Json:
        """Store {field: value}, worked out from inputs that you read after your last `get` of these fields.

        It is refused if anything has happened since that `get`. Then `get`, and read the inputs, again.
        `ticket` is needed only where several agents share this connection.
        """
        verifier, held = self._open(schema, directory)
        if not ticket and (unasked := [name for name in values if name not in held]):
            raise BadInput(f"you have not asked for {word(unasked[0])}; call get, read its inputs, then put")
        result = verifier.put(values, ticket=ticket or Ticket(verifier.schema, held).encode())
        _keep(held, result.ticket, list(values))
        return result.to_json()

    def invalidate(
        self, fields: list[str] | None = None, reason: str = "", schema: str = "", directory: str = ""
    ) -> Json:
        """Revoke the stored values of these fields, or of all, for every agent. For values that are wrong."""
        verifier, _ = self._open(schema, directory)
        return {"schema": verifier.schema, "revoked": verifier.invalidate(*fields or (), reason=reason)}

    def note_list(self, directory: str = "") -> Json:
        """The notes that hold for the files as they are. Of the others, only the name and what changed."""
        found, _ = notes.read(Workspace(self._repo(directory)))
        withheld = (
            {"name": note.name, "state": note.state, "changed": differences.named(note.changed)}
            for note in found
            if note.state != "current"
        )
        current = (note for note in found if note.state == "current")
        return {
            "notes": [{"name": note.name, "text": note.text, "inputs": note.inputs} for note in current],
            "withheld": list(withheld),
        }

    def note_add(self, name: str, text: str, inputs: list[str], directory: str = "") -> Json:
        """Keep a fact that was costly to learn, for as long as the files matching `inputs` stay the same.

        `inputs` are gitignore-style patterns, from the root of the repository.
        """
        return {"note": name, "files": notes.add(Workspace(self._repo(directory)), name, text, inputs)}

    def note_confirm(self, name: str, directory: str = "") -> Json:
        """Say that a stale note, which you have checked, holds for the files as they are now."""
        notes.confirm(Workspace(self._repo(directory)), name)
        return {"note": name}

    def note_remove(self, name: str, directory: str = "") -> Json:
        """Delete a note, in every worktree."""
        notes.remove(Workspace(self._repo(directory)), name)
        return {"note": name}

    def _repo(self, directory: str) -> Repo:
        own = locate(self._directory)
        repo = locate(os.path.join(self._directory, directory))
        if repo.common_dir != own.common_dir:
            raise BadInput(f"{word(directory)} is in another repository; name a worktree of this one")
        return repo

    def _open(self, schema: str, directory: str) -> tuple[Verifier, dict[str, Holding]]:
        repo, schema = self._repo(directory), schema or self._schema
        return Verifier(repo.root, schema), self._held.setdefault((repo, schema), {})


def serve(directory: str, schema: str) -> None:
    server = MCPServer("coherency", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools, lock = Tools(directory, schema), Lock()
    for name in (name for name in vars(Tools) if not name.startswith("_")):
        hints = ToolAnnotations(
            read_only_hint=name in ("get", "verify", "note_list"),
            destructive_hint=name in ("invalidate", "note_remove"),
        )
        server.tool(name, annotations=hints)(_guarded(getattr(tools, name), lock))
    server.run()


def _guarded[**Arguments](tool: Callable[Arguments, Json], lock: Lock) -> Callable[Arguments, Json]:
    """One call at a time, and the message of an expected failure reaches the client."""

    @wraps(tool)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Json:
        try:
            with lock:
                return tool(*args, **kwargs)
        except CoherencyError as error:
            raise ToolError(plain(str(error))) from None

    return call


def _keep(held: dict[str, Holding], ticket: str | None, names: list[str] | None = None) -> None:
    given = tickets.decode(ticket).holdings if ticket else {}
    held.update({name: each for name, each in given.items() if names is None or name in names})
