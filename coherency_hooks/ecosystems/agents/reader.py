"""Agents' settings, and the files that define a skill, a subagent or a command."""

import re

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.secrets import redact
from coherency_hooks.base.text import HIDDEN
from coherency_hooks.ecosystems.document import Document, without_conflict
from coherency_hooks.ecosystems.node import Node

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
                    file.add("declared", name, description=entry["description"].text())


def _server(file: Document, name: str, server: Node) -> None:
    whole, command = server.value, server["command"]
    if command.is_table:
        server, command = command, command["path"]
    words = command.texts()
    words = (words[0].split() if len(words) == 1 else words) + server["args"].texts()
    url = server.text_or("url", "httpUrl", "serverUrl") if server.is_table else ""
    run, shown_url = redact.launch(words), redact.endpoint(url)
    env, headers = _table(server, "env", "environment"), _table(server, "headers", "http_headers", "env_http_headers")
    unshown = [env, headers, HIDDEN in run and words, HIDDEN in shown_url and url]
    file.add(
        "declared",
        name,
        transport=server["type"].text() or ("stdio" if words else "http" if url else ""),
        run=run,
        url=shown_url,
        env=sorted(env),
        headers=sorted(headers),
        disabled=server["disabled"].value is True or server["enabled"].value is False,
        unshown=[whole] if file.view.is_private(file.path) else any(unshown) and unshown,
    )


def _table(server: Node, *keys: str) -> dict[str, object]:
    return {name: node.value for key in keys for name, node in server[key].items()}


def definition(file: Document, role: str) -> None:
    about = _front_matter(file) if formats.kind_of(file.name) is None else file.data()
    stem = _SUFFIX.sub("", file.path)
    if role == "slash_commands":
        name = _COMMAND_FOLDER.sub("", stem, count=1).replace("/", ":")
    else:
        name = about["name"].text() or (file.folder if role == "skills" else stem).rpartition("/")[2]
    file.add("declared", name or stem, description=about["description"].text(), digest=file.view.digest(file.path))


def _front_matter(file: Document) -> Node:
    text = file.prose()
    match = re.match(r"---[ \t]*\n(.*?)\n---", text, re.S)
    block = without_conflict(match[1] if match else "")
    without_conflict(text.partition("\n")[0])
    try:
        return file.node(formats.parse(file.path, block.encode(), "yaml-text") or {})
    except BadInput:
        # Agents accept an unquoted description with a colon in it, which is not YAML.
        return file.node(dict(re.findall(r"^(name|description): *(.*)", block, re.M)))
