"""What agents and `get --since` hear of long lists, hidden parts and files that cannot be read."""

import base64
import json
import shutil

import pytest
from support import Project, schema, stored_files

from coherency_hooks.agents import entry
from coherency_hooks.git.repo import locate
from coherency_hooks.store.store import Store
from coherency_hooks.verifier import hidden

ENFORCE = {".coherency/config.toml": 'enforce = ["profile.conventions"]\n'}
APP = {".coherency/app.schema.json": schema(data={"x-file": "data.yaml"})}


def package(**scripts):
    return {"package.json": {"scripts": {"test": "jest", **scripts}, "dependencies": {"a": "1.0.0"}}}


def conflict(ours, theirs=""):
    return f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> other\n"


@pytest.fixture
def shop(tmp_path):
    project = Project.create(tmp_path / "shop", package())
    project.cli("init")
    return project


def send(project, event="PostToolUse"):
    answer = entry.answer("claude", {"session_id": "one", "cwd": str(project.root), "hook_event_name": event})
    said = answer["hookSpecificOutput"] if answer else {}
    return said.get("permissionDecisionReason" if event == "PreToolUse" else "additionalContext", "")


def told(project, before, after, name="profile"):
    """The agent's notice and the lines of `--since`, which must both say what changed."""
    project.write(before)
    send(project, "SessionStart")
    ticket = project.verifier(name).get().ticket
    project.write(after)
    return send(project), [each.text for each in project.verifier(name).get(since=ticket).differences]


def all_that_is_stored(project):
    found = []
    for path, content in stored_files(project).items():
        found.append(content)
        if "entries" in path.parts:
            found.append(base64.b64decode(json.loads(content)["payload"]))
    return b"".join(found)


def test_the_last_of_sixty_scripts_and_a_new_first_one(shop):
    scripts = {f"s{n}": "old" for n in range(60)}
    notice, lines = told(shop, package(**scripts), package(**scripts | {"s59": "new"}))
    assert lines == ['s59 command: "old" -> "new" (package.json)']
    assert lines[0] in notice
    notice, lines = told(shop, package(**scripts), package(first="new", **scripts))
    assert lines == ['first command: added, "new" (package.json)']


def test_the_last_of_a_thousand_dependencies(shop):
    needs = {f"d{n}": "1" for n in range(1000)}
    files = ({"package.json": {"dependencies": each}} for each in (needs, needs | {"d999": "2"}))
    notice, lines = told(shop, *files)
    assert lines == ['dependency d999: "1" -> "2" (package.json)']
    assert lines[0] in notice


def test_the_end_of_a_long_command(shop):
    notice, (line,) = told(shop, *(package(test="jest " * 1000 + end) for end in ("old", "new")))
    assert 'jest old" -> "...' in line
    assert line in notice


def server(**about):
    return {".mcp.json": {"mcpServers": {"db": about}}}


def ignored(name, content):
    return {".gitignore": name, name: content}


HIDDEN = {
    "option": (lambda x: package(test=f"jest --password {x}"), "profile", "test command"),
    "credentials": (
        lambda x: {"package.json": {"dependencies": {"a": f"https://me:{x}@a.test/a"}}},
        "profile",
        "dependency a",
    ),
    "query": (lambda x: server(url=f"https://a.test/mcp?k={x}"), "capabilities", "MCP server db"),
    "env": (lambda x: server(command="db", env={"K": x}), "capabilities", "MCP server db"),
    "header": (lambda x: server(url="https://a.test", headers={"K": x}), "capabilities", "MCP server db"),
    "ignored server": (
        lambda x: server(command="db", args=[x]) | {".gitignore": ".mcp.json"},
        "capabilities",
        "MCP server db",
    ),
    "ignored settings": (
        lambda x: ignored(".claude/settings.local.json", {"mcpServers": {"db": {"command": x, "type": x}}}),
        "capabilities",
        "MCP server db",
    ),
    "ignored package": (lambda x: ignored("web/package.json", {"scripts": {"lint": x}}), "profile", "lint command"),
    "ignored Procfile": (lambda x: ignored("Procfile", f"web: serve {x}"), "profile", "service web"),
    "ignored override": (
        lambda x: ignored("compose.override.yaml", f"services:\n  db:\n    image: {x}"),
        "profile",
        "service db",
    ),
    "ignored override's environment": (
        lambda x: ignored("compose.override.yaml", f"services:\n  db:\n    environment: [A={x}]"),
        "profile",
        "service db",
    ),
    "ignored skill": (
        lambda x: ignored(".claude/skills/go/SKILL.md", f"---\ndescription: {x}\n---\n"),
        "capabilities",
        "skill go",
    ),
    "ignored reference": (
        lambda x: ignored("local.rb", f'gem "rails", path: "{x}"') | {"Gemfile": 'eval_gemfile "local.rb"'},
        "profile",
        "dependency rails",
    ),
    "ignored import map": (
        lambda x: ignored("map.json", {"imports": {"oak": x}}) | {"deno.json": {"importMap": "map.json"}},
        "profile",
        "dependency oak",
    ),
    "x-file": (lambda x: APP | {"data.yaml": f"db: {{password: {x}, port: 1}}"}, "app", "app.data.db.password"),
    "ignored x-file": (lambda x: APP | ignored("data.yaml", f"db: {{host: [{x}]}}"), "app", "app.data.db.host"),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_a_hidden_part_is_never_stored_and_a_change_to_it_is_told(shop, case):
    files, name, subject = HIDDEN[case]
    notice, lines = told(shop, files("EXAMPLE1"), files("EXAMPLE2"), name)
    assert f"{subject}: a hidden part changed" in notice
    assert [line for line in lines if line.startswith(f"{subject}: a hidden part changed")]
    assert "EXAMPLE" not in notice + str(lines) + shop.cli("get", "-s", name, "--json").stdout
    assert b"EXAMPLE" not in all_that_is_stored(shop)
    assert told(shop, {}, {"unrelated.cfg": "1"}, name) == ("", [])


def test_an_ignored_file_behind_a_symlink(shop):
    (shop / "Procfile").symlink_to("mine")
    notice, _ = told(shop, ignored("mine", "web: EXAMPLE1"), {"mine": "web: EXAMPLE2"})
    assert "service web: a hidden part changed (Procfile)" in notice
    assert b"EXAMPLE" not in all_that_is_stored(shop)


def test_ignored_instructions_have_no_digest_in_the_value_and_still_count(shop):
    notice, lines = told(shop, ignored("CLAUDE.local.md", "pin 1234"), {"CLAUDE.local.md": "pin 4321"})
    assert lines == ["instruction file CLAUDE.local.md: changed"]
    assert notice.count("CLAUDE.local.md") == 1
    assert shop.verifier().get().values["conventions"]["instruction_files"][0]["digest"] == "***"


def test_a_changed_secret_is_enforced(shop):
    shop.write(ENFORCE | package(test="jest --token EXAMPLE1"))
    send(shop, "SessionStart")
    shop.write(package(test="jest --token EXAMPLE2"))
    assert "test command: a hidden part changed" in send(shop, "PreToolUse")
    assert send(shop, "PreToolUse") == ""


def test_a_changed_secret_on_the_main_branch_is_told(shop, tmp_path):
    shop.commit(package(test="jest --token EXAMPLE1"))
    side = shop.worktree(tmp_path / "side", "-b", "side")
    send(side, "SessionStart")
    shop.commit(package(test="jest --token EXAMPLE2"))
    assert "test command: a hidden part changed" in send(side)


def test_without_the_digest_a_hidden_part_may_have_changed(shop):
    shop.write(package(test="jest --token EXAMPLE1"))
    report = shop.verifier().get()
    hidden.forget(Store(locate(str(shop.root))), [field.version for field in report.fields.values()])
    shop.write({"unrelated.cfg": "1"})
    (found,) = shop.verifier().get(since=report.ticket).differences
    assert found.text == "test command: a hidden part may have changed (package.json)"


def test_without_a_key_a_hidden_part_may_have_changed(project, monkeypatch):
    monkeypatch.setenv("COHERENCY_KEY_FILE", str(project / "package.json/key.pem"))
    project.write(package(test="jest --token EXAMPLE1"))
    ticket = project.verifier().get().ticket
    project.write(package(test="jest --token EXAMPLE2"))
    (found,) = project.verifier().get(since=ticket).differences
    assert found.text == "test command: a hidden part may have changed (package.json)"


def test_the_digest_is_made_again_for_an_entry_that_came_without_it(shop):
    shop.write(package(test="jest --token EXAMPLE1"))
    shop.verifier().get()
    shutil.rmtree(Store(locate(str(shop.root))).shared.folder(hidden.FILES))
    assert told(shop, {}, {"unrelated.cfg": "1"}) == ("", [])


SOUND = {
    "package.json": json.dumps({"packageManager": "pnpm@9", "scripts": {"test": "jest"}, "dependencies": {"koa": "2"}}),
    "requirements.txt": "flask==3\npytest",
    "go.mod": "module a\ngo 1.23\nrequire b.io/c v1.2.0",
    "Gemfile": 'gem "rails"',
    "Makefile": "build:\n\tcc a.c",
    ".nvmrc": "22",
    "compose.yaml": "services:\n  db:\n    image: postgres",
}


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.parametrize(("damage", "said"), [(conflict, "has a merge conflict"), (lambda _: "", "is broken: empty")])
def test_a_file_that_cannot_be_read_is_named_once_and_none_of_its_facts(shop, name, damage, said):
    notice, lines = told(shop, {name: SOUND[name]}, {name: damage(SOUND[name])})
    assert lines == [f"{name}: {said}"]
    assert notice == f"[coherency] Changed: {name}: {said}."
    shop.write({name: SOUND[name]})
    assert send(shop) == ""


def test_what_follows_from_a_broken_file_is_not_told(shop):
    files = {"Makefile": "test:\n\ttox", "pyproject.toml": "[tool.pytest]", "package.json": None}
    assert told(shop, files, {"Makefile": conflict("test:")})[1] == ["Makefile: has a merge conflict"]


def test_other_changes_are_told_meanwhile_and_the_real_ones_when_it_is_fixed(shop):
    before = package(lint="eslint --token EXAMPLE1", build="tsc") | {".nvmrc": "20"}
    notice, _ = told(shop, before, {"package.json": '{"scripts": {', ".nvmrc": "22"})
    assert "package.json: is broken: not valid JSON" in notice
    assert 'runtime Node.js: "20" -> "22"' in notice
    shop.write({"package.json": '{"scripts": {\n"test"'})
    assert send(shop) == ""
    shop.write(package(test="vitest", lint="eslint --token EXAMPLE2", build="tsc"))
    assert send(shop) == (
        '[coherency] Changed: test command: "jest" -> "vitest" (package.json); '
        'test one command: "npx jest <file>" -> "npx vitest run <file>" (package.json); '
        "lint command: a hidden part changed (package.json)."
    )


def test_a_broken_file_that_is_then_deleted_loses_its_facts(shop):
    told(shop, {}, {"package.json": conflict("{}")})
    shop.write({"package.json": None})
    assert 'test command: removed, was "jest"' in send(shop)


def test_a_conflict_is_enforced(shop):
    shop.write(ENFORCE)
    told(shop, {}, {"package.json": conflict("{}")})
    assert "package.json: has a merge conflict" in send(shop, "PreToolUse")
