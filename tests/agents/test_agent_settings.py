"""Our hooks go into an agent's settings and come out again, and nothing else there is touched."""

import json
import shutil

import pytest

from coherency_hooks import BadInput
from coherency_hooks.agents import install_agents, uninstall_agents
from coherency_hooks.agents.adapters import ADAPTERS
from coherency_hooks.agents.install import jsonedit
from coherency_hooks.agents.install.installing import project_file
from coherency_hooks.base import formats
from coherency_hooks.git.repo import locate

FILE = ".claude/settings.json"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard.sh // é"}]}
FULL = {"model": "opus", "hooks": {"PreToolUse": [THEIRS], "Stop": []}, "env": {}}
WRITTEN = {
    "two spaces": json.dumps(FULL, indent=2) + "\n",
    "tabs, CRLF and a BOM": "\ufeff" + json.dumps(FULL, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    "one line": json.dumps(FULL, separators=(",", ":")),
    "comments": '// top\n{ /* a */\n   "a": [1, 2] // about a, "}"\n   // last\n}\n',
    "trailing commas": '{\n  "hooks": {\n    "PreToolUse": [\n      {"hooks": []},\n    ],\n  },\n}\n',
}
EMPTY = ["", "\ufeff\n", "{}", "{ // nothing yet\n}\n", '{"hooks": {}}', '{"hooks": {"PreToolUse": [\n]}}']


@pytest.fixture
def repo(project):
    return locate(project.root)


def installed(repo):
    return [name for name in ADAPTERS if project_file(repo, name).commands()]


def content(project):
    return formats.parse(FILE, (project / FILE).read_bytes())


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_file_that_we_made_is_removed_again(project, repo, name):
    [path] = install_agents(repo, [name], [], project=True)
    assert str(project.root) not in (project / path).read_text()
    assert installed(repo) == [name]
    assert uninstall_agents(repo, []) == [path]
    assert not (project / path).parent.exists()
    assert installed(repo) == uninstall_agents(repo, []) == []


@pytest.mark.parametrize("text", [*WRITTEN.values(), *EMPTY])
def test_install_keeps_the_rest_and_is_undone_to_the_byte(project, repo, text):
    project.write({FILE: text})
    (project / FILE).chmod(0o640)
    project_file(repo, "claude").install()
    merged = (project / FILE).read_bytes().decode()
    assert content(project)["hooks"].keys() >= ADAPTERS["claude"].events.keys()
    assert jsonedit.comments(merged) == jsonedit.comments(text)
    assert "\r" not in text or "\n" not in merged.replace("\r\n", "")
    project_file(repo, "claude").install()
    assert (project / FILE).read_bytes().decode() == merged
    uninstall_agents(repo, [])
    assert (project / FILE).read_bytes().decode() == text
    assert (project / FILE).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", WRITTEN.values(), ids=WRITTEN)
def test_a_teammate_can_undo_it_too(project, repo, text):
    project.write({FILE: text})
    project_file(repo, "claude").install()
    shutil.rmtree(project / ".git/coherency")
    uninstall_agents(repo, [])
    assert (project / FILE).read_bytes().decode() == text


def test_what_was_added_later_stays(project, repo):
    project_file(repo, "claude").install()
    edited = content(project) | {"model": "opus"}
    edited["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    project.write({FILE: json.dumps(edited, indent=2).replace('"SessionStart": [', '"SessionStart": [ // mine')})
    uninstall_agents(repo, [])
    assert content(project) == {"model": "opus", "hooks": {"PreToolUse": [{"hooks": THEIRS["hooks"]}]}}
    assert "// mine" in (project / FILE).read_text()


def test_a_call_that_the_user_wrote_is_neither_doubled_nor_removed(project, repo):
    own = [{"hooks": [{"type": "command", "command": "uvx --from coherency-hooks coherency agent-hook claude"}]}]
    project.write({FILE: {"hooks": {"SessionStart": own}}})
    project_file(repo, "claude").install()
    assert content(project)["hooks"]["SessionStart"] == own
    uninstall_agents(repo, [])
    assert content(project) == {"hooks": {"SessionStart": own}}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": ', "not valid JSON"),
        (b"[]", "not an object"),
        (b'{"hooks": {"PreToolUse": {}}}', "not a list"),
        (b"{a: 1}", "without double quotes"),
        (b"{\"a\": 'b, c'}", "single quotes"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_cannot_be_edited_is_left_alone(project, repo, data, cause):
    project.write({FILE: data})
    with pytest.raises(BadInput, match=f"(?s){cause}.*agent-hook claude"):
        project_file(repo, "claude").install()
    assert uninstall_agents(repo, []) == []
    assert (project / FILE).read_bytes() == data


def test_a_symlink_is_followed_only_within_the_working_tree(project, repo, home):
    (project / ".gemini").symlink_to(home)
    with pytest.raises(BadInput, match="symlink"):
        project_file(repo, "gemini").install()
    assert not (home / "settings.json").exists()

    project.write({"shared.json": "{}\n"})
    (project / ".claude").mkdir()
    (project / FILE).symlink_to("../shared.json")
    project_file(repo, "claude").install()
    assert (project / FILE).is_symlink() and "hooks" in content(project)
    uninstall_agents(repo, [])
    assert (project / FILE).read_text() == "{}\n"


def test_init_and_uninstall_reach_the_settings(project):
    project.cli("init", "--agent", "codex", "--project")
    assert project.git("status", "--porcelain") == "?? .codex/"
    project.cli("uninstall")
    assert project.git("status", "--porcelain") == ""


def test_uninstall_says_so_when_our_hooks_stay_in_a_broken_file(project, repo):
    project_file(repo, "claude").install()
    project.write({FILE: "<<<<<<< HEAD\n" + (project / FILE).read_text()})
    with pytest.raises(BadInput, match="by hand"):
        uninstall_agents(repo, [])


def test_the_first_releases_entries_for_cursor_are_replaced(project, repo):
    entry = {"command": "cd / && coherency agent-hook cursor 2>/dev/null || cat >/dev/null 2>&1 || true"}
    project.write({".cursor/hooks.json": {"version": 1, "hooks": {"sessionStart": [entry]}}})
    project_file(repo, "cursor").install()
    (now,) = json.loads((project / ".cursor/hooks.json").read_text())["hooks"]["sessionStart"]
    assert now["command"] == f"({entry['command']})"
    uninstall_agents(repo, [])
    assert installed(repo) == []
