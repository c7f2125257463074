"""The MCP server, through the SDK's own client."""

import asyncio
import json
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

            call.tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            await script(call)

    asyncio.run(session())


def test_a_client_holds_files(project):
    async def script(call):
        assert (await call("hold", paths=["src/index.js", "docs/guide.md"]))["held"]
        assert "is not a file" in await call("hold", paths=["missing"])
        project.write({"src/index.js": "2\n", "docs/guide.md": None})
        changed, deleted = (await call("changes"))["changes"]
        assert changed["text"].endswith("| -console.log(1)\n| +2") and deleted["event"] == "deleted"
        assert [(await call("changes"))[part] for part in ("changes", "stale")] == [
            [],
            ["docs/guide.md", "src/index.js"],
        ]
        await call("hold", paths=["index.js"], directory="src")
        await call("hold", paths=["docs/guide.md"], release=True)
        assert (await call("changes"))["stale"] == []
        assert "differences" not in await call("get")

    talk(project, script)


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
    here = {"worktree": str(project.root), "branch": "main"}

    async def script(call):
        await call("note_add", name="db", text="start the stack", inputs=["src/**"])
        project.write({"src/index.js": "2"})
        withheld = [{"name": "db", "writer": "you", "state": "stale", "changed": "src/index.js"}]
        assert await call("note_list") == here | {"notes": [], "withheld": withheld}
        assert (await call("note_confirm", name="db"))["texts"] == ["start the stack"]
        assert "already a note db" in await call("note_add", name="db", text="other", inputs=["src"])
        assert (await call("note_list"))["notes"][0]["text"] == "start the stack"
        await call("note_remove", name="db")
        assert await call("note_list") == here | {"notes": [], "withheld": []}

    talk(project, script)


def test_an_unknown_argument_is_an_error_and_changes_nothing(project):
    async def script(call):
        await call("get")
        assert 'no argument "field"; it takes fields' in await call("invalidate", field="stack")
        for name in call.tools:
            assert 'no argument "cwd"' in await call(name, cwd="elsewhere")
        assert (await call("verify"))["proceed"]

    talk(project, script)


def test_each_answer_names_its_worktree_and_branch(project, tmp_path):
    other = project.worktree(tmp_path / "other", "-b", "topic/x")

    async def script(call):
        for tool in ("get", "verify", "note_list", "invalidate"):
            answers = [await call(tool), await call(tool, directory=str(other / "src"))]
            places = [(str(project.root), "main"), (str(other.root), "topic/x")]
            assert [(each["worktree"], each["branch"]) for each in answers] == places
        other.git("switch", "-q", "--detach")
        assert (await call("get", directory=str(other.root)))["branch"] is None
        assert f"{project.root}, on main" in await call("note_remove", name="absent")

    talk(project, script)


def test_tools_that_can_overwrite_are_marked(project):
    async def script(call):
        marked = {name for name, tool in call.tools.items() if tool.annotations.destructive_hint}
        assert marked == {"put", "invalidate", "note_add", "note_remove"}

    talk(project, script)


def test_a_large_profile_is_cut_unless_all_is_asked_for(project):
    def dependencies(version):
        needs = {f"package-{n}": version for n in range(250)}
        return {"package.json": {"scripts": {"test": "jest"}, "dependencies": needs}}

    async def script(call):
        for version in ("1", "2"):
            project.write(dependencies(version))
            short = await call("get")
            assert len(json.dumps(short)) < 4700
            assert len(short["values"]["dependencies"]["direct"]) + short["left_out"]["dependencies.direct"] == 250
            assert "`full`" in short["for_the_rest"] and short["values"]["conventions"]["commands"]
        assert len(short["differences"]) + short["left_out"]["differences"] == 250
        assert len((await call("get", full=True))["values"]["dependencies"]["direct"]) == 250

    talk(project, script)


def test_a_client_holds_each_package_separately(project):
    def package(name, test):
        return {f"packages/{name}/package.json": {"name": name, "scripts": {"test": test}}}

    project.write({"package.json": {"workspaces": ["packages/*"]}} | package("ui", "jest") | package("api", "jest"))

    async def script(call):
        for name in ("ui", "api"):
            assert (await call("get", fields=["conventions"], package=name))["package"] == f"packages/{name}"
        project.write(package("api", "mocha"))
        assert [(await call("verify", package=name))["proceed"] for name in ("ui", "api", "")] == [True, False, False]
        assert (await call("get", package="api"))["differences"][0]["new"] == "mocha"
        assert "the nearest are api" in await call("get", package="apj")

    talk(project, script)


def test_without_the_extra_the_message_says_how_to_get_it(project):
    code = "import sys; sys.modules['mcp'] = None; from coherency_hooks.cli import main; sys.exit(main(['mcp']))"
    assert "'.[mcp]'" in project.run(sys.executable, "-c", code, status=2).stderr
