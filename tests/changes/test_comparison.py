"""The one comparison takes a new kind of thing from one class, and words its changes with no code of its own."""

import pytest

from coherency_hooks.agents import entry
from coherency_hooks.changes import comparison
from coherency_hooks.changes.change import Change
from coherency_hooks.changes.things import Things
from coherency_hooks.verdict.holding import Thing


class Markers(Things):
    """Files at the root that end in `.marker`, each at the version that is its text."""

    kind = "marker"

    def versions(self):
        self.texts = {Thing(self.kind, path.stem): path.read_text() for path in self.root.glob("*.marker")}
        return self.texts

    def update(self, holder, differing):
        found = []
        for thing in differing:
            held, new = holder.holding(thing), self.texts.get(thing)
            if held:
                found.append(Change(thing, "changed" if new else "removed", self.kind, thing.name, held.version, new))
            holder.hold(thing, self.holding(new)) if new else holder.release(thing)
        return found


@pytest.fixture
def say(project, monkeypatch):
    monkeypatch.setattr(Markers, "root", project / ".git", raising=False)
    monkeypatch.setattr(comparison, "KINDS", [*comparison.KINDS, Markers])

    def call(session, event="PostToolUse"):
        answer = entry.answer("claude", {"session_id": session, "cwd": str(project.root), "hook_event_name": event})
        return answer and answer["hookSpecificOutput"]["additionalContext"]

    return call


def test_each_holder_is_told_of_a_new_kind_once(project, say):
    project.write({".git/a.marker": "one", ".git/b.marker": "two"})
    assert [say("first"), say("second")] == [None, None]
    project.write({".git/a.marker": "three"})
    assert say("first", "PreToolUse") is None
    assert [say("first"), say("first")] == ['[coherency] Changed: marker a: "one" -> "three".', None]
    project.write({".git/b.marker": None})
    assert [say("first"), say("first")] == ['[coherency] Changed: marker b: removed, was "two".', None]
    assert say("second") == '[coherency] Changed: marker a: "one" -> "three"; marker b: removed, was "two".'


def test_a_new_kind_is_held_before_the_first_tool_call_changes_it(project, say):
    project.write({".git/a.marker": "one"})
    assert say("first", "PreToolUse") is None
    project.write({".git/a.marker": "two"})
    assert say("first") == '[coherency] Changed: marker a: "one" -> "two".'


def test_a_problem_that_returns_is_told_again(project, say):
    project.commit({".coherency/app.schema.json": {"properties": {"flags": {"x-file": "f.yml"}}}, "f.yml": "a: 1"})
    say("one")
    for _ in range(2):
        project.write({"f.yml": "a: ["})
        assert "app.flags: cannot be verified" in say("one")
        assert say("one") is None
        project.write({"f.yml": "a: 1"})
        assert say("one") is None
