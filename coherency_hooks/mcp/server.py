"""The MCP server. It has one client, which is a holder in each worktree that it asks about."""

import inspect
import os
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache, wraps
from itertools import accumulate
from threading import Lock
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from coherency_hooks.base.errors import BadInput, CoherencyError
from coherency_hooks.base.package import __version__
from coherency_hooks.base.text import plain, quoted, word
from coherency_hooks.changes import HeldFiles, named_paths
from coherency_hooks.derive import cut, size
from coherency_hooks.git import history
from coherency_hooks.git.repo import Repo, locate
from coherency_hooks.library import ClientVerifier
from coherency_hooks.verdict import Report
from coherency_hooks.verifier import Holder, Worktree, add_note, confirm_note, remove_note, show_notes

Json = dict[str, Any]  # with a `type` statement, the SDK would wrap each answer in {"result": ...}

_INSTRUCTIONS = (
    "Facts about this repository that are checked against its files. `get` gives them, and `verify` says "
    "whether those that you were given are current. `changes` says what has happened to the files that you `hold`. "
    "Each answer names its `worktree` and `branch`. If you work in another worktree, pass its path as `directory`."
)
_CHARACTERS, _DIFFERENCE_CHARACTERS, _LEAST_VALUE_CHARACTERS = 4000, 1200, 2000
_REST = "pass `full`, or name fewer `fields` or one `package`"
_MOST_PATHS = 10


class Tools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, directory: str, schema: str) -> None:
        self._directory, self._schema = directory, schema
        self._holders: dict[Repo, Holder] = {}
        self._verifier = lru_cache(maxsize=8)(ClientVerifier)  # one that is kept need not load its caches again

    def get(
        self,
        fields: list[str] | None = None,
        package: str = "",
        schema: str = "",
        full: bool = False,
        directory: str = "",
    ) -> Json:
        """The current values of these fields, or of all, and what differs from those you were given before.

        The default schema is the profile: stack, dependencies, topology, conventions and vocabulary.
        In a command of `conventions`, type `invoke` if it has one and otherwise `run`, at the root of the repository.
        `package` is the name or path of one package of a monorepo, for its own commands and dependencies.
        For a field with the verdict CACHE_MISS, read its inputs after this call and `put` the value.
        Long lists are truncated, and `left_out` counts what is missing. Name fewer fields or pass `full` for the rest.
        """
        report = self._open(schema, directory).get_again(*fields or (), package=package or None)
        return report.to_json(values=True) if full else _short_answer(report)

    def verify(
        self,
        fields: list[str] | None = None,
        package: str = "",
        schema: str = "",
        directory: str = "",
        ticket: str = "",
        max_staleness: str = "",
    ) -> Json:
        """Whether the values that you were given may still be acted on. If `proceed` is false, `get` again.

        Pass the `package` that you passed to `get`, if any.
        `ticket` is needed only where several agents share this connection.
        """
        given = {"package": package or None, "ticket": ticket or None, "max_staleness": max_staleness or None}
        return _short_report(self._open(schema, directory).verify(*fields or (), **given))

    def put(self, values: Json, schema: str = "", directory: str = "", ticket: str = "") -> Json:
        """Store {field: value}, derived from inputs that you read after your last `get` of these fields.

        It is refused if an input or a stored value changed since that `get`. Then `get` and read the inputs again.
        `ticket` is needed only where several agents share this connection.
        """
        verifier = self._open(schema, directory)
        result = verifier.put(values, ticket=ticket) if ticket else verifier.put_held(values)
        return result.to_json()

    def invalidate(
        self, fields: list[str] | None = None, reason: str = "", schema: str = "", directory: str = ""
    ) -> Json:
        """Revoke the stored values of these fields, or of all, for every agent. For values that are wrong."""
        verifier = self._open(schema, directory)
        return {"schema": verifier.schema, "revoked": verifier.invalidate(*fields or (), reason=reason)}

    def hold(self, paths: list[str], release: bool = False, directory: str = "") -> Json:
        """Follow these files, so that `changes` reports what happens to them. `release` stops that.

        Call it just before you read a file, and after you write one. A relative path starts from `directory`.
        """
        files = self._files(directory)
        files.release(paths) if release else files.hold(paths, None)
        return {"released" if release else "held": paths}

    def changes(self, directory: str = "") -> Json:
        """What has happened to the files that you `hold`: changed, renamed or deleted. Each change is given once.

        `stale` lists each that differs from what you read. Read and `hold` it again before you write all of it.
        """
        found = (files := self._files(directory)).changes()
        sizes = accumulate(len(change.text) for change in found)
        listed = [
            {name: part for name, part in change._asdict().items() if part and (name != "text" or size < _CHARACTERS)}
            for change, size in zip(found, sizes, strict=True)
        ]
        return {"changes": listed, "stale": files.stale()}

    def note_list(self, directory: str = "") -> Json:
        """The current notes. For each other note, only its name and what changed."""
        found = [shown.note for shown in show_notes(Worktree(self._repo(directory))).values()]
        current, withheld = list[Json](), list[Json]()
        for note in found:
            named = {"name": note.name, "writer": note.writer}
            if note.state == "current":
                current.append({**named, "text": note.text, "inputs": note.inputs})
            else:
                withheld.append({**named, "state": note.state, "changed": named_paths(note.changed)})
        return {"notes": current, "withheld": withheld}

    def note_add(
        self,
        name: str,
        text: str,
        inputs: list[str],
        replace: bool = False,
        share: bool = False,
        allow_missing: bool = False,
        writer: str = "",
        directory: str = "",
    ) -> Json:
        """Keep a fact that was costly to learn, for as long as the files matching `inputs` stay the same.

        `inputs` are paths, or gitignore-style patterns from the root of the repository.
        `replace` overwrites a note of this name. `share` lets the note be published to other people's clones.
        `allow_missing` accepts inputs that match no file yet.
        """
        worktree, start = Worktree(self._repo(directory)), os.path.join(self._directory, directory)
        options = {"replace": replace, "share": share, "allow_missing": allow_missing}
        return {"note": name, "files": add_note(worktree, name, text, inputs, start=start, writer=writer, **options)}

    def note_confirm(self, name: str, writer: str = "", directory: str = "") -> Json:
        """Say that a stale note, which you have checked, is true of the files as they are now. Returns its text."""
        confirmed = confirm_note(Worktree(self._repo(directory)), name, writer)
        return {"note": name, "texts": [note.text for note in confirmed]}

    def note_remove(self, name: str, writer: str = "", directory: str = "") -> Json:
        """Delete a note, in every worktree. `writer` says whose note, if several writers use this name."""
        remove_note(Worktree(self._repo(directory)), name, writer)
        return {"note": name}

    def _repo(self, directory: str) -> Repo:
        own = locate(self._directory)
        repo = locate(os.path.join(self._directory, directory))
        if repo.common_dir != own.common_dir:
            raise BadInput(f"{word(directory)} is in another repository; name a worktree of this one")
        return repo

    def _files(self, directory: str) -> HeldFiles:
        repo = self._repo(directory)
        start = os.path.abspath(os.path.join(self._directory, directory))
        return HeldFiles(Worktree(repo), self._holders.setdefault(repo, Holder()), start)

    def _open(self, schema: str, directory: str) -> ClientVerifier:
        repo = self._repo(directory)
        return self._verifier(repo.root, schema or self._schema, self._holders.setdefault(repo, Holder()))


class _Server(MCPServer):
    """The SDK drops an unknown argument. A misspelt `fields` would then make `invalidate` revoke every field."""

    async def call_tool(self, name: str, arguments: Json, context: Any = None) -> Any:
        known = list(inspect.signature(getattr(Tools, name)).parameters)[1:] if name in _TOOL_NAMES else arguments
        if unknown := [each for each in arguments if each not in known]:
            raise ToolError(f"{name} has no argument {quoted(unknown[0])}; it takes {', '.join(known)}")
        return await super().call_tool(name, arguments, context)


_TOOL_NAMES = [name for name in vars(Tools) if not name.startswith("_")]


def serve(directory: str, schema: str) -> None:
    server = _Server("coherency", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools, lock = Tools(directory, schema), Lock()
    for name in _TOOL_NAMES:
        hints = ToolAnnotations(
            read_only_hint=name in ("get", "verify", "hold", "changes", "note_list"),
            destructive_hint=name in ("put", "invalidate", "note_add", "note_remove"),
        )
        server.tool(name, annotations=hints)(_wrapped(tools, getattr(tools, name), lock))
    server.run()


def _wrapped(tools: Tools, tool: Callable[..., Json], lock: Lock) -> Callable[..., Json]:
    """Runs one call at a time, and adds the worktree and branch to each answer and each expected failure."""

    @wraps(tool)
    def call(**arguments: Any) -> Json:
        where = ""
        try:
            with lock:
                repo = tools._repo(arguments["directory"])
                branch = history.branch_name(repo)
                where = f" (in the worktree {word(repo.root, 500)}, on {word(branch) if branch else 'no branch'})"
                return {"worktree": repo.root, "branch": branch or None} | tool(**arguments)
        except CoherencyError as error:
            raise ToolError(plain(str(error)) + where) from None

    return call


def _short_answer(report: Report) -> Json:
    """A report with its values and differences in about 4 KB."""
    found, left_out = _short_report(report), {}
    for field in found["fields"].values():
        for name in [name for name, value in field.items() if not value and field["verdict"] == "CACHE_CURRENT"]:
            del field[name]
    differences = found.get("differences", [])
    kept = 1 + bisect(list(accumulate(map(size, differences[1:]))), _DIFFERENCE_CHARACTERS - size(differences[:1]))
    if differences[kept:]:
        found["differences"], left_out["differences"] = differences[:kept], len(differences) - kept
    values, missing = cut(report.values, max(_CHARACTERS - size(found) - len(_REST), _LEAST_VALUE_CHARACTERS))
    left_out |= missing
    return found | {"values": values} | ({"left_out": left_out, "for_the_rest": _REST} if left_out else {})


def _short_report(report: Report) -> Json:
    """A report without values, and with the first few of each field's changed paths."""
    found = report.to_json()
    for field in found["fields"].values():
        del field["changed"][_MOST_PATHS:]
    return found
