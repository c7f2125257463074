"""The real agents, against a scripted model. What counts is the text that reaches the model."""

import os
import re
import threading

import programs
import pytest
from scripted_model import Model, Tool
from support import COHERENCY, FILES

VITEST = {"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run"}}}
GREETING, NOTICE, DENIAL = "`coherency get` prints", "[coherency] Changed: test command", "denied once"
PROGRAMS = {each.name: each for each in (programs.Claude, programs.Codex, programs.Gemini, programs.Copilot)}


@pytest.fixture
def model():
    with Model() as model:
        yield model


@pytest.fixture
def agent(request, model, home):
    if not (modules := os.environ.get("TEST_AGENT_MODULES")):
        assert not os.environ.get("CI"), "set TEST_AGENT_MODULES"
        pytest.skip("set TEST_AGENT_MODULES to a node_modules that has the agents; see .ci/run")
    return PROGRAMS[request.param](modules, model, home)


def agents(*names):
    return pytest.mark.parametrize("agent", names or list(PROGRAMS), indirect=True)


def hook_in(agent, project, *, both=False):
    """The project's file needs the command on PATH."""
    project.cli("init", "--agent", agent.name)
    if both:
        project.cli("init", "--agent", agent.name, "--project")
        project.commit()
        agent.env["PATH"] = os.environ["PATH"]


def counts(text):
    return [text.count(part) for part in (GREETING, NOTICE, DENIAL)]


@agents()
def test_a_notice_is_heard_in_a_subfolder_of_a_new_worktree(agent, model, project, tmp_path):
    hook_in(agent, project)
    topic = project.worktree(tmp_path / "topic")
    prompt = model.script(agent.shell("true"), lambda: topic.write(VITEST), agent.shell("false"), agent.shell("true"))
    agent.run(topic / "src", prompt)
    assert [counts(model.heard(prompt, request)) for request in (1, 2, 3)] == [[1, 0, 0], [1, 1, 0], [1, 1, 0]]


@agents()
def test_with_both_files_the_greeting_and_the_denial_come_once(agent, model, project):
    project.commit({".coherency/config.toml": 'enforce = ["profile.conventions"]\n'})
    hook_in(agent, project, both=True)
    prompt = model.script(lambda: project.write(VITEST), agent.shell("touch first"), agent.shell("touch second"))
    agent.run(project.root, prompt)
    assert counts(model.heard(prompt)) == [1, 1, 1]
    assert [(project / name).exists() for name in ("first", "second")] == [False, True]


@agents("claude", "gemini", "copilot")
def test_a_subagent_hears_of_newer_instructions_and_leaves_its_parent_the_notice(agent, model, project):
    files = ("CLAUDE.md", "GEMINI.md")
    project.commit(dict.fromkeys(files, "Use spaces.\n"))
    hook_in(agent, project)
    end = [Tool("complete_task", {"result": {"response": "done"}})] * (agent.name == "gemini")
    helper = model.script(lambda: project.write(VITEST), agent.shell("true"), *end)
    rewrite = agent.shell(f"echo Use tabs. | tee {' '.join(files)}")
    prompt = model.script(rewrite, agent.subagent(helper))
    agent.run(project.root, prompt)
    assert "instruction file CLAUDE.md:\n| @@ line 1\n| -Use spaces.\n| +Use tabs." in model.heard(helper)
    assert all("vitest run" in model.heard(each) for each in (helper, prompt))


def stale_story(agent, project):
    """Steps in which a file changes under the agent, which then writes its old copy back twice."""
    path, between = project / "a.txt", []
    steps = [
        *(agent.read(path), agent.edit(path, "two", "mine")),
        *(lambda: project.write({"a.txt": "one\nmine\ntheirs\n"}), agent.shell("true")),
        *(agent.overwrite(path, "old\n"), lambda: between.append(path.read_text())),
        *(agent.overwrite(path, "old\n"), agent.shell("true")),
    ]
    return steps, between


def assert_diff_and_denial(heard, project, between):
    diff = "a.txt:\n| @@ line 3\n| -three\n| +theirs"
    assert heard.count("Changed since you read") == heard.count(f"Changed since you read it: {diff}") == 1
    assert heard.count(f"last read or wrote the file: {diff}") == heard.count(DENIAL) == 1
    assert [*between, (project / "a.txt").read_text()] == ["one\nmine\ntheirs\n", "old\n"]


@agents()
def test_a_diff_and_a_denial_reach_a_model_that_was_started_above_the_repository(agent, model, project):
    project.commit({"a.txt": "one\ntwo\nthree\n"})
    hook_in(agent, project)
    steps, between = stale_story(agent, project)
    agent.run(project.root.parent, prompt := model.script(*steps), *["--skip-git-repo-check"] * (agent.name == "codex"))
    assert_diff_and_denial(model.heard(prompt), project, between)


@agents()
def test_a_diff_and_a_denial_reach_a_subagent(agent, model, project):
    project.commit({"a.txt": "one\ntwo\nthree\n"})
    hook_in(agent, project)
    steps, between = stale_story(agent, project)
    end = [Tool("complete_task", {"result": {"response": "done"}})] * (agent.name == "gemini")
    helper = model.script(*steps, (done := threading.Event()).set, *end)
    # Codex's subagents run beside their parent.
    wait = [lambda: done.wait(120)] * (agent.name == "codex")
    agent.run(project.root, prompt := model.script(agent.subagent(helper), *wait))
    assert_diff_and_denial(model.heard(helper), project, between)
    assert "since you read" not in model.heard(prompt)


@agents()
def test_reading_odd_files_and_editing_them_is_silent(agent, model, project):
    files = {
        "crlf.txt": b"\xef\xbb\xbfone\r\ntwo\r\n",
        "latin.txt": b"caf\xe9\ntwo\n",
        "wide.txt": "x" * 5000 + "\ntwo\n",
        "long.txt": "".join(f"line {number}\n" for number in range(4000)) + "two",
        "spaces.txt": "\n\n  one  \n\ttab\ntwo\n\n",
        "empty.txt": "",
    }
    project.commit(files)
    hook_in(agent, project)
    steps = [step for name in files for step in (agent.read(project / name), agent.shell(f"cat {name}"))]
    steps += [agent.edit(project / name, "two", "2") for name in files]
    steps += [agent.shell("cd src && cat index.js"), lambda: project.write({"src/index.js": "new\n"})]
    agent.run(project.root, prompt := model.script(*steps, agent.shell("true")))
    assert re.findall("Changed since.*", model.heard(prompt)) == ["Changed since you read it: src/index.js:"]


@agents("copilot")
def test_copilot_also_hears_through_the_projects_file_for_claude_code(agent, model, project):
    project.cli("init", "--agent", "claude", "--project")
    project.commit({"a.txt": "one\ntwo\nthree\n"})
    agent.env["PATH"] = os.environ["PATH"]
    steps, between = stale_story(agent, project)
    agent.run(project.root, prompt := model.script(*steps))
    assert_diff_and_denial(model.heard(prompt), project, between)


@agents("claude")
def test_a_resume_hears_the_news_and_a_fork_that_track_was_lost(agent, model, project):
    hook_in(agent, project)
    agent.run(project.root, model.script())
    project.write(VITEST)
    agent.run(project.root, resume := model.script(), "--continue")
    assert NOTICE in model.heard(resume) and "lost track" not in model.heard(resume)
    agent.run(project.root, fork := model.script(), "--continue", "--fork-session")
    assert model.heard(fork).count("lost track") == 1


@agents("gemini")
def test_notes_are_given_again_after_the_history_is_compressed(agent, model, project):
    hook_in(agent, project)
    project.cli("note", "add", "db", "start the stack first", "--inputs", "package.json")
    fill, drain = (lambda tokens=tokens: setattr(model, "context_tokens", tokens) for tokens in (900_000, 1))
    agent.run(project.root, model.script(agent.shell("seq 900")))
    prompt = model.script(fill, agent.shell("true"), drain, agent.shell("true"), agent.shell("true"))
    agent.run(project.root, prompt, "--resume=latest")  # it compresses only what came before a prompt
    assert ["seq 900" in model.heard(prompt, request) for request in (0, 1)] == [True, False]
    first, *later = (model.heard(prompt, request).count("start the stack first") for request in (1, 2, 3))
    assert later == [first + 1] * 2


@agents()
def test_get_and_verify_in_separate_shell_calls_need_no_ticket(agent, model, project):
    def verify(name):
        return agent.shell(f"{COHERENCY} verify >{name}.log; echo $? >{name}-status.log")

    def another_conversation():
        project.write(VITEST)
        agent.run(project.root, model.script(get, verify("other")))

    project.cli("init")
    get = agent.shell(f"{COHERENCY} get")
    agent.run(project.root, model.script(get, verify("before"), another_conversation, verify("after")))
    statuses = {name: int((project / f"{name}-status.log").read_text()) for name in ("before", "other", "after")}
    assert statuses == {"before": 0, "other": 0, "after": 1}
    assert "CACHE_STALE_INVALIDATE" in (project / "after.log").read_text()
