"""A write that changes no timestamp is found when the inputs are hashed again."""

import mmap

import pytest
from support import FakeClock

from coherency_hooks.index.worktree import REREAD_SECONDS
from coherency_hooks.library import CommandVerifier


@pytest.fixture
def mapped(project, settle):
    """Renames the test command through a memory map whose page is already dirty."""
    with open(project / "package.json", "r+b") as stream, mmap.mmap(stream.fileno(), 0) as memory:
        at = memory.find(b"jest")

        def write(word):
            memory[at : at + 4] = word

        write(b"ava1")
        settle()
        yield write


@pytest.mark.parametrize("long_lived", [True, False])
def test_within_the_stated_time(project, mapped, long_lived):
    clock = FakeClock()
    verifier = project.verifier(clock=clock) if long_lived else CommandVerifier(project.root, clock=clock)
    assert "ava1" in str(verifier.get().values)
    mapped(b"ava2")
    clock.advance(REREAD_SECONDS + 1)
    verifier = verifier if long_lived else CommandVerifier(project.root, clock=clock)
    assert verifier.verify("conventions").verdict == "CACHE_STALE_INVALIDATE"
    assert "ava2" in str(verifier.get().values)


def test_at_init(project, mapped):
    ticket = project.verifier().get().ticket
    mapped(b"ava2")
    project.cli("init")
    assert not project.verifier().verify("conventions", ticket=ticket).proceed


@pytest.mark.parametrize("command", [["init"], ["agent-hook", "claude"]])
def test_a_verifier_that_is_kept_learns_of_it(project, mapped, command):
    """The MCP server keeps its verifiers too."""
    verifier = project.verifier()
    for word in ("ava2", "ava3"):
        assert verifier.get().proceed
        mapped(word.encode())
        project.cli(*command, input='{"session_id": "a", "hook_event_name": "SessionStart"}')
        assert verifier.verify("conventions").verdict == "CACHE_STALE_INVALIDATE"
        assert word in str(verifier.get().values)


def test_at_an_agents_start(project, mapped):
    ticket = project.verifier().get().ticket
    mapped(b"ava2")
    project.cli("agent-hook", "claude", input='{"session_id": "a", "hook_event_name": "SessionStart"}')
    assert not project.verifier().verify("conventions", ticket=ticket).proceed
