"""Agents' settings, and the files that define a skill, a subagent or a command."""

import re

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.derive import redact
from coherency_hooks.derive.document import Document, Node

_SERVER_KEYS = ("mcpServers", "mcp_servers", "servers", "mcp", "context_servers", "amp.mcpServers")
_COMMAND_FOLDER = re.compile(r".*?(?:^|/)(?:commands?|prompts|workflows)/", re.I)
_SUFFIX = re.compile(r"(?:\.(?:agent|chatmode|prompt))?\.\w+$", re.I)


def settings(file: Document, role: str) -> None:
    data = file.data()
    if role == "mcp_servers":
        tables = [data[key] for key in _SERVER_KEYS if data[key]]
        # A plugin's .mcp.json may leave out the wrapper; its plugin.json may name a file instead.
        for table in tables or ([data] if file.name == ".mcp.json" else []):
            if table.is_table or file.name != "plugin.json":
                for name, server in (table["servers"] or table).items():
                    if server.is_table or tables:
                        _server(file, name, server)
    elif file.name != "plugin.json":
        for key in {"subagents": ("agent", "agents"), "slash_commands": ("command",)}.get(role, ()):
            for name, entry in data[key].items() if data[key].is_table else ():
                if entry.is_table and name != "overrides":
                    file.add("declared", name, description=_summary(entry))


def _server(file: Document, name: str, server: Node) -> None:
    command = server["command"]
    if command.is_table:
        server, command = command, command["path"]
    words = command.texts()
    words = (words[0].split() if len(words) == 1 else words) + server["args"].texts()
    url = server.text_or("url", "httpUrl", "serverUrl") if server.is_table else ""
    file.add(
        "declared",
        name,
        transport=server["type"].text() or ("stdio" if words else "http" if url else ""),
        run=redact.launch(words),
        url=redact.endpoint(url),
        env=_names(server, "env", "environment"),
        headers=_names(server, "headers", "http_headers", "env_http_headers"),
        disabled=server["disabled"].value is True or server["enabled"].value is False,
    )


def _names(server: Node, *keys: str) -> list[str]:
    return sorted(name for key in keys for name, _ in server[key].items())


def definition(file: Document, role: str) -> None:
    about = _front_matter(file) if formats.kind_of(file.name) is None else file.data()
    stem = _SUFFIX.sub("", file.path)
    if role == "slash_commands":
        name = _COMMAND_FOLDER.sub("", stem, count=1).replace("/", ":")
    else:
        name = about["name"].text() or (file.folder if role == "skills" else stem).rpartition("/")[2]
    file.add("declared", name or stem, description=_summary(about), digest=file.view.digest(file.path))


def _front_matter(file: Document) -> Node:
    match = re.match(r"---[ \t]*\n(.*?)\n---", file.text(), re.S)
    block = match[1] if match else ""
    try:
        return file.node(formats.parse(file.path, block.encode(), "yaml-text") or {})
    except BadInput:
        # Agents accept an unquoted description with a colon in it, which is not YAML.
        return file.node(dict(re.findall(r"^(name|description): *(.*)", block, re.M)))


def _summary(about: Node) -> str:
    text = redact.text(about["description"].text())
    return text if len(text) <= 120 else text[:117] + "..."
