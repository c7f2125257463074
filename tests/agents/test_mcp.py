"""The MCP server, through the SDK's own client."""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters
from support import COHERENCY, FILES, schema


def talk(project, script):
    async def session():
        server = StdioServerParameters(command=COHERENCY, args=["mcp"], cwd=project.root, env=dict(os.environ))
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            await script(call)

    asyncio.run(session())


def test_the_server_keeps_the_clients_tickets(project, tmp_path):
    project.commit({".coherency/summary.schema.json": schema(text={"type": "string", "x-inputs": ["src/**"]})})
    other = project.worktree(tmp_path / "other")
    summary = {"schema": "summary"}

    async def script(call):
        project.verifier().get()
        assert (await call("verify"))["verdict"] == "CACHE_MISS"  # another's `get` is not this client's
        assert "jest" in str((await call("get"))["values"])
        await call("get", directory=str(other.root))
        project.write({"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run"}}})
        project.verifier().get()
        assert not (await call("verify", fields=["conventions"]))["proceed"]
        assert (await call("verify", directory=str(other.root)))["proceed"]
        assert (await call("get"))["differences"][0]["new"] == "vitest run"
        assert (await call("verify"))["proceed"]

        assert "call get" in await call("put", values={"text": "a shop"}, **summary)
        first = await call("get", **summary)
        project.write({"src/index.js": "2"})
        await call("verify", **summary)
        for _ in range(2):
            assert (await call("put", values={"text": "old"}, **summary))["reason"] == "inputs_changed"
        await call("get", **summary)
        assert not (await call("put", values={"text": "old"}, ticket=first["ticket"], **summary))["stored"]
        assert "string" in await call("put", values={"text": 1}, **summary)
        assert (await call("put", values={"text": "a shop"}, **summary))["stored"]
        assert (await call("verify", **summary))["proceed"]
        assert (await call("invalidate", reason="wrong", **summary))["revoked"] == ["text"]
        assert (await call("verify", **summary))["verdict"] == "INVALIDATION_BROADCASTED"
        assert "no field" in await call("get", fields=["stak"])

    talk(project, script)


def test_a_stale_note_is_withheld_until_it_is_confirmed(project):
    async def script(call):
        await call("note_add", name="db", text="start the stack", inputs=["src/**"])
        project.write({"src/index.js": "2"})
        withheld = [{"name": "db", "state": "stale", "changed": "src/index.js"}]
        assert await call("note_list") == {"notes": [], "withheld": withheld}
        await call("note_confirm", name="db")
        assert (await call("note_list"))["notes"][0]["text"] == "start the stack"
        await call("note_remove", name="db")
        assert await call("note_list") == {"notes": [], "withheld": []}

    talk(project, script)


def test_without_the_extra_the_message_says_how_to_get_it(project):
    code = "import sys; sys.modules['mcp'] = None; from coherency_hooks.cli import main; sys.exit(main(['mcp']))"
    assert "coherency-hooks[mcp]" in project.run(sys.executable, "-c", code, status=2).stderr
