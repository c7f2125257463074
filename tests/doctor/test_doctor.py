"""Each thing that `doctor` finds, and that its remedy works."""

import os
import shlex

import pytest
from support import schema
from test_hooks import EVENTS, findings, move_interpreter, needs, script
from test_hooks_install import state


@pytest.fixture
def hooked(project):
    assert project.json("init")["receipts"] == 1
    return project


def only(project, status=1, **options):
    [finding] = findings(project, status, **options)
    return finding


def test_git_fires_each_hook_and_nothing_else_happens(project, tmp_path):
    for event in EVENTS:
        script(project / ".git/hooks" / event, f"touch {tmp_path}/theirs")
    project.cli("init")
    with open(project / ".git/hooks/post-commit", "a") as stream:
        stream.write(f"touch {tmp_path}/theirs\n")
    project.write(needs("unstaged"))
    before = state(project.root)
    said = project.cli("doctor").stdout
    assert said.count("fires when Git starts it") == 4 and said.endswith("No problems.\n")
    assert state(project.root) == before and not (tmp_path / "theirs").exists()


def test_a_command_put_before_ours_is_not_run(hooked, tmp_path):
    hook = hooked / ".git/hooks/post-commit"
    hook.write_text(hook.read_text().replace("\n", f"\ntouch {tmp_path}/theirs\n", 1))
    assert findings(hooked, 0) == [] and not (tmp_path / "theirs").exists()


def test_before_init(project):
    found = findings(project, 1)
    assert [finding["check"] for finding in found] == [*EVENTS, "key", "HEAD"]
    assert {finding["remedy"] for finding in found} == {"run `coherency init`"}
    assert not (project / ".git/coherency").exists()


def test_hooks_that_git_would_skip(hooked):
    (hooked / ".git/hooks/post-merge").chmod(0o644)
    (hooked / ".git/hooks/post-rewrite").unlink()
    merge, rewrite = findings(hooked, 1)
    assert "not executable" in merge["detail"] and "removed" in rewrite["detail"]
    hooked.cli("init")
    assert findings(hooked, 0) == []


def test_a_hook_that_starts_and_cannot_record(hooked, tmp_path):
    move_interpreter(hooked, tmp_path / "gone")
    path = os.pathsep.join(os.environ["PATH"].split(os.pathsep)[1:])
    script(tmp_path / "bin/coherency", "exit 1")
    found = findings(hooked, 1, env=os.environ | {"PATH": f"{tmp_path}/bin{os.pathsep}{path}"})
    assert [finding["check"] for finding in found] == list(EVENTS)
    assert all("does not fire" in finding["detail"] and "gone" in finding["detail"] for finding in found)


def test_patterns_that_match_nothing(hooked):
    routes = {"x-inputs": ["src/*.{js,ts}", "scr/**", "!none", "@stack"], "x-listing": ["docs/**", "dosc/"]}
    hooked.write({".coherency/app.schema.json": schema(routes=routes, flags={"x-file": "flags.toml"})})
    hooked.cli("note", "add", "db", "start it first", "--inputs", "compose.yaml", "package.json", "--allow-missing")
    idle = {finding["detail"].split('"')[1] for finding in findings(hooked, 1)}
    assert idle == {"scr/**", "dosc/", "flags.toml", "compose.yaml"}


@pytest.mark.parametrize("name", ["app.schema.json", "config.toml"])
def test_a_broken_schema_or_setting(hooked, name):
    hooked.write({f".coherency/{name}": "{"})
    assert name in only(hooked)["detail"]


def test_a_damaged_log_and_a_damaged_note(hooked):
    hooked.cli("note", "add", "db", "start it first", "--inputs", "package.json")
    [note] = (hooked / ".git/coherency/notes").rglob("*.json")
    note.write_text("{")
    log = hooked / ".git/coherency/log.jsonl"
    log.write_bytes(log.read_bytes()[:-20])
    assert [finding["check"] for finding in findings(hooked, 1)] == ["log", "notes"]
    assert "The log was damaged" in hooked.cli("init").stdout
    assert note.name in only(hooked)["detail"]


def test_an_untrusted_key(hooked, tmp_path):
    hooked.cli("init", env=os.environ | {"COHERENCY_KEY_FILE": str(tmp_path / "other.pem")})
    hooked.run(*shlex.split(only(hooked)["line"]))
    assert findings(hooked, 0) == []


def test_a_key_that_others_can_read_or_that_is_no_key(hooked, home):
    key = home / ".config/coherency/key.pem"
    key.chmod(0o644)
    hooked.run(*shlex.split(only(hooked)["remedy"].split("`")[1]))
    assert findings(hooked, 0) == []
    key.write_text("garbage")
    assert findings(hooked, 1)[0]["check"] == "key"


def test_a_tolerance_that_is_not_signed_yet(hooked):
    hooked.write({".coherency/config.toml": '[tolerance]\n"profile.stack" = "30s"\n'})
    assert only(hooked, 0)["check"] == "tolerance"
    hooked.commit()
    assert findings(hooked, 0) == []


def test_a_head_that_no_hook_saw(hooked):
    hooked.commit(needs("koa"))
    hooked.git("reset", "-q", "--hard", "HEAD~")
    assert "not recorded" in only(hooked, 0)["detail"]
    hooked.cli("init")
    assert findings(hooked, 0) == []
