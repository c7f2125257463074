"""A conversation whose record is gone is told so once, and one that never had a record is not."""

import os
import shutil

import pytest
from support import Project
from test_agent_hook import NOTICE, VITEST, Agent, started

from coherency_hooks.agents import notices
from coherency_hooks.agents.conversation import RECORDS
from coherency_hooks.base.digests import digest
from coherency_hooks.git.repo import locate
from coherency_hooks.store.store import Store


def records(project):
    folder = Store(locate(project.root)).local.folder(RECORDS)
    return [f"{folder}/{name}" for name in os.listdir(folder) if name[32:] == f".v{RECORDS.format}"]


def make_again(project, topic):
    project.git("worktree", "remove", topic.root)
    project.git("worktree", "add", "-q", topic.root, "topic")


def prune(project, topic):
    for record in records(topic):
        os.utime(record, (0, 0))
    started(topic, "another")


def damage(project, topic):
    for record in records(topic):
        os.truncate(record, 50)


def delete_the_store(project, topic):
    for folder in (".git/coherency", ".git/worktrees/topic/coherency"):
        shutil.rmtree(project / folder)


def change_the_key(project, topic):
    os.unlink(os.path.expanduser("~/.config/coherency/key.pem"))


def write_as_the_first_release(project, topic):
    """It left no trace, and gave a record another name."""
    shutil.rmtree(os.path.expanduser("~/.local"), ignore_errors=True)
    (record,) = records(topic)
    os.rename(record, os.path.dirname(record) + "/" + digest(b'[1, "one", ""]')[:32])


@pytest.mark.parametrize("gate_first", [False, True])
@pytest.mark.parametrize(
    "lose", [make_again, prune, damage, delete_the_store, change_the_key, write_as_the_first_release]
)
def test_a_lost_record_is_said_once(project, tmp_path, lose, gate_first):
    topic = project.worktree(tmp_path / "topic")
    agent = started(topic)
    lose(project, topic)
    assert not gate_first or agent.gate() == ""
    assert notices.LOST_TRACK in agent.turn()
    assert agent.turn() == ""
    topic.write(VITEST)
    assert NOTICE in agent.turn()


def test_a_clone_that_is_made_again(project, tmp_path):
    agent = started(project.clone(tmp_path / "clone"))
    shutil.rmtree(tmp_path / "clone")
    project.clone(tmp_path / "clone")
    assert notices.LOST_TRACK in agent.turn()


def test_an_older_record_does_not_come_back(project, tmp_path, monkeypatch):
    agent, before = started(project), (project / "package.json").read_text()
    with monkeypatch.context() as patch:
        patch.setenv("COHERENCY_KEY_FILE", str(tmp_path / "other.pem"))
        agent.turn()
        project.write(VITEST)
        assert NOTICE in agent.turn()
    project.write({"package.json": before})
    assert notices.LOST_TRACK in agent.turn()


def test_a_record_that_cannot_be_made_again_is_said_once(project):
    agent = started(project)
    shutil.rmtree(project / ".git/coherency")
    (project / ".git/coherency").write_text("in the way")
    assert [agent.gate(), agent.turn(), agent.turn()] == ["", notices.UNTRACKED, ""]


def test_without_a_writable_home_the_clone_remembers(project, home, tmp_path):
    (home / ".local").write_text("in the way")
    topic = project.worktree(tmp_path / "topic")
    agent = started(topic)
    make_again(project, topic)
    assert notices.LOST_TRACK in agent.turn()


def test_a_record_in_use_is_not_pruned(project, settle):
    settle()
    agent = started(project)
    for record in records(project):
        os.utime(record, (0, 0))
    assert agent.turn() == ""
    started(project, "another")
    project.write(VITEST)
    assert NOTICE in agent.turn()


def test_a_move_to_a_new_worktree_or_clone_is_no_alarm(project, tmp_path):
    started(project)
    for place in (project.worktree(tmp_path / "topic"), Project.create(tmp_path / "other"), project):
        assert [Agent(place).gate(), Agent(place).turn()] == ["", ""]


def test_an_agent_whose_folder_was_deleted_is_still_told(project):
    agent = started(project, cwd=str(project / "src"))
    shutil.rmtree(project / "src")
    project.write(VITEST)
    assert NOTICE in agent.turn()
