"""Values leave nothing out without saying so, whatever the size or the encoding of the files."""

import json

import pytest
from support import Project, conforms, schema
from test_derivers import MANIFESTS


@pytest.fixture
def empty(tmp_path):
    return Project.create(tmp_path / "project", None)


def derived(project, files, name="profile"):
    project.write(files)
    report = project.verifier(name).get()
    assert report.proceed, report.directive
    return report.values if name == "app" else conforms(report.values, name)


def test_no_list_is_cut_but_the_text_of_get_is(empty):
    files = {f"p{n}/package.json": {"dependencies": {f"d{n}-{m}": "1" for m in range(5)}} for n in range(200)}
    files |= {f"p{n}/AGENTS.md": "a" for n in range(200)} | {f".claude/agents/a{n}.md": "a" for n in range(200)}
    files |= {"Makefile": "".join(f"step{n}:\n" for n in range(60))}
    files |= {".mcp.json": {"mcpServers": {"a": {"command": "a", "env": {f"V{n}": "1" for n in range(50)}}}}}
    profile, capabilities = derived(empty, files), derived(empty, {}, "capabilities")
    assert len(profile["dependencies"]["direct"]) == 1000
    assert len(profile["conventions"]["instruction_files"]) == len(capabilities["subagents"]["declared"]) == 200
    assert {f"step{n}" for n in range(60)} <= {each["name"] for each in profile["conventions"]["commands"]}
    assert len(capabilities["mcp_servers"]["declared"][0]["env"]) == 50
    assert len(empty.cli("get").stdout) < 5000


def test_a_long_chain_of_included_files_is_followed(empty):
    files = {f"c{n}.txt": f"d{n}\n-r c{n + 1}.txt" for n in range(1100)} | {"c1100.txt": "last"}
    direct = derived(empty, files | {"requirements.txt": "-r c0.txt"})["dependencies"]["direct"]
    assert len(direct) == 1101 and "last" in [each["name"] for each in direct]


def test_what_exceeds_the_limit_of_a_value_is_a_problem_and_still_counts(empty, monkeypatch):
    monkeypatch.setattr("coherency_hooks.derive.shown.MAX_CHARACTERS", 1000)
    needs = {f"d{n}": "1" for n in range(100)}
    (problem,) = derived(empty, {"package.json": {"dependencies": needs}})["dependencies"]["problems"]
    assert "limit" in problem["message"]
    ticket = empty.verifier().get().ticket
    empty.write({"package.json": {"dependencies": needs | {"d99": "2"}}})
    assert empty.verifier().get(since=ticket).differences


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_gives_the_same_values(empty, encoding):
    files = {name: text for name, (text, _, _) in MANIFESTS.items()}
    files["requirements.txt"] += "-r more.txt\n"
    files["App.csproj"] = '<?xml version="1.0" encoding="utf-8"?>' + files["App.csproj"]
    files |= {".nvmrc": "22\r\n", "more.txt": "httpx\n", "Makefile": "test:\n", "LICENSE": "MIT License"}
    profile = derived(empty, files)
    assert "httpx" in json.dumps(profile)
    assert "problems" not in json.dumps(profile)
    assert derived(empty, {name: text.encode(encoding) for name, text in files.items()}) == profile


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_settings_in_another_encoding_are_never_rewritten(project, encoding):
    project.write({".claude/settings.json": (content := '{"model": "a"}'.encode(encoding))})
    project.cli("init", "--agent", "claude", "--project", status=None)
    project.cli("uninstall", status=None)
    assert (project / ".claude/settings.json").read_bytes() == content


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".nvmrc", "$(EXAMPLE)"),
        (".nvmrc", b"2\x002\x00\x00"),
        (".tool-versions", "nodejs"),
        ("mise.toml", '[tools]\nnode = "{{ env.EXAMPLE }}"'),
        ("package.json", {"packageManager": "EXAMPLE@1"}),
        ("requirements.txt", "-r EXAMPLE.txt"),
        ("Gemfile", "gem EXAMPLE"),
        ("build.gradle", "dependencies {\n implementation EXAMPLE\n}"),
        ("Package.swift", ".package(url: EXAMPLE)"),
        ("setup.py", "setup(extras_require=EXAMPLE())"),
        ("Procfile", "EXAMPLE"),
        ("Dockerfile", "FROM node:${EXAMPLE}"),
        ("pom.xml", "<project>"),
    ],
)
def test_what_is_not_understood_is_a_problem_and_is_not_quoted(empty, name, content):
    profile = derived(empty, {name: content})
    assert {problem["source"] for value in profile.values() for problem in value.get("problems", ())} == {name}
    assert "EXAMPLE" not in json.dumps(profile)


@pytest.mark.parametrize(
    ("name", "text"),
    [("Gemfile", 'gem "a", \n  ">=3"\n'), ("setup.cfg", "[options]\ninstall_requires =\r  a>=3 # checked\r")],
)
def test_trailing_spaces_comments_and_carriage_returns(empty, name, text):
    assert derived(empty, {name: text})["dependencies"]["direct"] == [{"name": "a", "specifier": ">=3", "source": name}]


def test_a_requirement_without_a_name_is_listed(empty):
    (need,) = derived(empty, {"requirements.txt": "-e .\ngit+https://a.test/a.git@v1"})["dependencies"]["direct"]
    assert need["specifier"] == "git+https://a.test/a.git@v1"


def test_a_conflict_in_an_included_file_affects_only_that_file(empty):
    files = {"requirements.txt": "-r more.txt\nflask", "more.txt": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"}
    found = derived(empty, files)["dependencies"]
    assert [each["name"] for each in found["direct"]] == ["flask"]
    assert found["problems"] == [{"source": "more.txt", "message": "has a merge conflict", "broken": True}]


def test_markers_that_a_document_only_shows_are_no_conflict(empty):
    shown = "```\n<<<<<<< HEAD\n=======\n>>>>>>> x\n```\n"
    files = {"CONCEPTS.md": f"# Concepts\n## Conflict\nTwo edits.\n\n{shown}", ".claude/skills/a/SKILL.md": shown}
    assert "problems" not in json.dumps([derived(empty, files), derived(empty, {}, "capabilities")])


APP = {".coherency/app.schema.json": schema(data={"x-file": "data.yaml", "properties": {"port": {"type": "integer"}}})}


def test_an_x_file_keeps_ordinary_values_exactly(empty):
    data = {
        "dependencies": {"jsonwebtoken": "^9", "csrf-token": "next"},
        "scripts": {"get-token": "node token.js", "test": "STAGE=qa  jest\n"},
        "max_tokens": 4096,
        "key": "user_id2",
        "token_url": "https://a.test/token?grant=code",
        "password": "${DB_PASSWORD}",
        "labels": {"password": "Password", "forgot_password": "Forgot your password?"},
        "permissions": {"id-token": "write"},
        "integrity": "sha512-Zk3Jd82hQpL0aXv7Tn5Rw9BcZk3Jd82hQpL0aXv7Tn5Rw9Bc",
        "auth": {"enabled": True, "provider": "auth0"},
    }
    assert derived(empty, APP | {"data.yaml": data}, "app") == {"data": data}


def test_an_x_file_hides_secrets(empty):
    data = {
        "db": {"password": "EXAMPLE", "url": "postgres://me:EXAMPLE@db/a"},
        "clientSecret": "EXAMPLE",
        "env": [{"name": "API_KEY", "value": "EXAMPLE"}, "TOKEN=EXAMPLE"],
        "args": ["--password", "EXAMPLE"],
        "secrets": {"stripe": "EXAMPLE1"},
        "ghp_EXAMPLE0123456789": "me",
    }
    assert "EXAMPLE" not in json.dumps(derived(empty, APP | {"data.yaml": data}, "app"))


def test_an_ignored_x_file_gives_its_names_and_is_validated_as_written(empty):
    files = APP | {".gitignore": "data.yaml", "data.yaml": {"port": 80, "db": {"hosts": ["a"]}}}
    assert derived(empty, files, "app") == {"data": {"port": "***", "db": {"hosts": "***"}}}


@pytest.mark.parametrize("ignore", ["data.yaml", ""])
@pytest.mark.parametrize("text", ["a: *EXAMPLE", "a: !EXAMPLE b", "a: !!int EXAMPLE", "port: EXAMPLE", "a: 'EXAMPLE"])
def test_an_error_does_not_quote_an_x_file(empty, text, ignore):
    empty.write(APP | {".gitignore": ignore, "data.yaml": text})
    said = empty.cli("get", "-s", "app", status=1).stdout
    assert "data.yaml" in said
    assert "EXAMPLE" not in said
