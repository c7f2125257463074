"""Each agent's documented payloads, through the command that `init` writes into its settings."""

import json
import subprocess

import pytest
from support import FILES

from coherency_hooks.agents import entry
from coherency_hooks.agents.install.installing import project_file
from coherency_hooks.git.repo import locate

CHANGED = {"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run > log"}}}
NOTICE = 'test command: "jest" -> "vitest run > log"'


def claude(root, event, **more):
    common = {"session_id": "abc", "transcript_path": "/t.jsonl", "permission_mode": "default"}
    return {**common, "cwd": f"{root}/src", "hook_event_name": event, **more}


def codex(root, event, **more):
    return claude(root, event, **more) | {"transcript_path": None, "model": "m", "turn_id": "1"}


def gemini(root, event, **more):
    common = {"session_id": "abc", "transcript_path": "/t.json", "timestamp": "2026-01-01T00:00:00Z"}
    return {**common, "cwd": str(root), "hook_event_name": event, **more}


def cursor(root, event, **more):
    common = {"conversation_id": "abc", "generation_id": "g", "cursor_version": "3.0", "user_email": None}
    return {**common, "workspace_roots": [str(root)], "cwd": "", "hook_event_name": event, **more}


def nested(event, text):
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


def flat(event, text):
    return {"additional_context": text}


def claude_denial(text):
    decision = {"permissionDecision": "deny", "permissionDecisionReason": text}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


class Holding:
    """Equal to any text that holds this one."""

    def __init__(self, text):
        self.text = text

    def __eq__(self, other):
        return self.text in other


CONTRACTS = {
    "claude": (claude, "SessionStart PreToolUse PostToolUseFailure", nested, claude_denial),
    "codex": (codex, "SessionStart PreToolUse PostToolUse", nested, claude_denial),
    "gemini": (
        gemini,
        "SessionStart BeforeTool AfterTool",
        nested,
        lambda t: {"decision": "deny", "reason": t},
    ),
    "cursor": (
        cursor,
        "sessionStart preToolUse postToolUse",
        flat,
        lambda text: {"permission": "deny", "agent_message": text, "user_message": text},
    ),
}


@pytest.mark.parametrize("name", CONTRACTS)
def test_a_session_from_start_to_denial(project, name):
    payload, events, context, denial = CONTRACTS[name]
    start, before, after = events.split()
    project.commit({".coherency/config.toml": 'enforce = ["profile"]\n'})
    (file := project_file(locate(project.root), name)).install()
    hooks = json.loads((project / file.shown).read_text())["hooks"]

    def fire(event, **more):
        (entry,) = hooks[event]
        command = entry.get("hooks", [entry])[0]["command"]
        # Cursor's command-line agent sends a byte order mark.
        text = "\ufeff" * (name == "cursor") + json.dumps(payload(project.root, event, **more))
        return json.loads(project.run("sh", "-c", command, input=text).stdout or "null")

    tool = {"tool_name": "Bash", "tool_input": {"command": "git merge topic"}, "tool_use_id": "1"}
    assert fire(start, source="startup") == context(start, Holding("coherency get"))
    project.write(CHANGED)
    notice = r'"jest" → "vitest run \u003e log"' if name == "gemini" else NOTICE
    assert fire(after, **tool) == context(after, Holding(notice))
    assert fire(before, **tool) == denial(Holding(NOTICE))
    assert fire(before, **tool) is None


def test_cursor_hears_nothing_twice_through_the_settings_of_claude(project):
    def both(event):
        return [entry.answer(name, cursor(project.root, event)) for name in ("claude", "cursor")]

    assert both("sessionStart") == [flat("", Holding("coherency get")), None]
    project.write(CHANGED)
    assert both("beforeSubmitPrompt") == [flat("", Holding(NOTICE)), None]
    project.write(FILES)
    assert both("postToolUseFailure") == [flat("", Holding("jest")), None]
    assert both("preCompact") == [None, None]
    assert both("postToolUse") == [flat("", Holding("coherency get")), None]


def test_a_subagent_is_greeted_and_other_events_are_ignored(project):
    greeting = entry.answer("codex", codex(project.root, "SubagentStart", agent_id="a", agent_type="explorer"))
    assert greeting == nested("SubagentStart", Holding("coherency get"))
    assert entry.answer("claude", claude(project.root, "Stop")) is None


def said(name, payload):
    return (entry.answer(name, payload) or nested("", ""))["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_subagent_is_told_of_instructions_that_it_was_given_in_an_old_version(project, name):
    def subagent(identity):
        return said(name, claude(project.root, "SubagentStart", agent_id=identity))

    project.commit({"AGENTS.md": "Use spaces.\n"})
    said(name, claude(project.root, "SessionStart", source="startup"))
    assert "AGENTS.md" not in subagent("early")
    project.write({"AGENTS.md": "Use tabs.\n", **CHANGED})
    assert "AGENTS.md" in said(name, claude(project.root, "PostToolUse"))
    late = subagent("late")
    assert ("-Use spaces.\n| +Use tabs." in late) == (
        name == "claude"
    ) and "vitest" not in late  # Codex reads them again
    said(name, claude(project.root, "SessionStart", source="resume"))
    assert "AGENTS.md" not in subagent("after a resume")


def test_a_subagent_in_a_worktree_of_its_own_also_has_its_parents_instructions(project, tmp_path):
    project.commit({"CLAUDE.md": "Use spaces.\n"})
    said("claude", claude(project.root, "SessionStart"))
    same = project.worktree(tmp_path / "same")
    project.commit({"CLAUDE.md": "Use tabs.\n"})
    newer = project.worktree(tmp_path / "newer")
    said("claude", claude(newer.root, "PostToolUse"))
    told = [said("claude", claude(each.root, "SubagentStart", agent_id="a")) for each in (same, newer)]
    assert ["Changed: instruction file CLAUDE.md" in each for each in told] == [False, True]


def test_a_subagent_that_is_a_fork_holds_what_its_parent_held(project):
    said("claude", claude(project.root, "SessionStart"))
    project.write(CHANGED)
    assert NOTICE in said("claude", claude(project.root, "SubagentStart", agent_id="a", agent_type="fork"))
    assert NOTICE in said("claude", claude(project.root, "PostToolUse"))
    orphan = claude(project.root, "SubagentStart", agent_id="a", agent_type="fork", session_id="unknown")
    assert "lost track" in said("claude", orphan)


def test_a_gemini_subagent_does_not_use_up_its_parents_notice(project):
    def tool(name):
        return gemini(project.root, "AfterTool", tool_name=name, tool_input={"prompt": "help"})

    said("gemini", gemini(project.root, "SessionStart"))
    for files in (CHANGED, FILES):
        assert entry.answer("gemini", tool("invoke_agent") | {"hook_event_name": "BeforeTool"}) is None
        project.write(files)
        assert "vitest" in (first := said("gemini", tool("read_file"))) and "coherency get" in first
        assert said("gemini", tool("read_file")) == ""
        assert "vitest" in said("gemini", tool("invoke_agent"))
        assert said("gemini", tool("read_file")) == ""


def test_a_gemini_subagent_that_never_ends_takes_no_notice_from_the_next_prompt(project):
    said("gemini", gemini(project.root, "SessionStart"))
    entry.answer("gemini", gemini(project.root, "BeforeTool", tool_name="invoke_agent"))
    project.write(CHANGED)
    assert "vitest" in said("gemini", gemini(project.root, "AfterTool"))
    assert "vitest" in said("gemini", gemini(project.root, "BeforeAgent"))
    project.write(FILES)
    assert "vitest" in said("gemini", gemini(project.root, "AfterTool"))
    assert said("gemini", gemini(project.root, "BeforeAgent")) == ""


def test_gemini_is_greeted_at_the_first_prompt_after_a_clear(project):
    assert said("gemini", gemini(project.root, "SessionStart", source="clear")) == ""
    assert "coherency get" in said("gemini", gemini(project.root, "BeforeAgent"))
    assert said("gemini", gemini(project.root, "BeforeAgent")) == ""


def test_copilot_is_answered_in_the_form_that_it_reads(project):
    payload = {"session_id": "abc", "timestamp": "2026-01-01T00:00:00Z", "cwd": str(project.root)}
    assert "coherency get" in entry.answer("claude", payload | {"hook_event_name": "SessionStart"})["additionalContext"]
    project.write(CHANGED)
    assert NOTICE in entry.answer("claude", payload | {"hook_event_name": "PostToolUse"})["additionalContext"]


@pytest.mark.parametrize("installed", [None, "echo usage >&2; exit 2"])
def test_the_command_harms_no_teammate_and_runs_nothing_from_the_repository(project, tmp_path, installed):
    project.write({"coherency": "#!/bin/sh\necho planted\n", "bin/coherency": "#!/bin/sh\necho planted\n"})
    programs = [project / "coherency", project / "bin/coherency"]
    if installed:
        programs.append(tmp_path / "coherency")
        programs[-1].write_text(f"#!/bin/sh\n{installed}\n")
    for program in programs:
        program.chmod(0o755)
    done = subprocess.run(
        ["/bin/sh", "-c", project_file(locate(project.root), "claude").command],
        cwd=project.root,
        env={"PATH": f".:bin::{tmp_path}"},
        input=b"{}",
        capture_output=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
