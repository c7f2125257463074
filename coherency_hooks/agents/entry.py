"""Where a call of an agent's hook arrives: reads its payload, finds its worktree and prints the answer."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from coherency_hooks.agents import adapters, clones
from coherency_hooks.agents.adapters.protocol import Call, ConversationId, text
from coherency_hooks.agents.conversation import attribute_to_subagent
from coherency_hooks.agents.response import respond
from coherency_hooks.base import clock as clocks
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import NoRepository, Repo, locate
from coherency_hooks.store import keys
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.base.formats import Json
lazy from coherency_hooks.git import program

TEST_RUN = "CoherencyTrial"
"""The event that `coherency doctor` sends. The answer is {"trouble": TEXT}, and nothing is stored."""


def main() -> None:
    """The launcher starts this, with the agent's name and the folder that the hook started in."""
    name, start = sys.argv[1:]
    if (said := answer(name, read_payload(), start, user_entry=True)) is not None:
        print(json.dumps(said))


def read_payload() -> Json:
    payload = json.loads(sys.stdin.buffer.read().decode(errors="replace").removeprefix("\ufeff"))
    return payload if isinstance(payload, dict) else {}


def answer(
    name: str, payload: Json, start: str = ".", clock: clocks.Clock = clocks.now, *, user_entry: bool = False
) -> Json | None:
    """What to print, if anything. A relative directory in the payload is relative to `start`.

    In a clone where `init` ran, this process sets the variables that chose the key and the trust list
    at that time. An entry in the user's settings acts in no other clone.
    """
    adapter = adapters.of_sender(name, payload)
    is_test_run = text(payload, "hook_event_name") == TEST_RUN
    call = Call(TEST_RUN, "turn", ConversationId(""), [text(payload, "cwd")]) if is_test_run else adapter.read(payload)
    if not call:
        return None
    for repo in _worktrees(call, start):
        if (clone := clones.find(repo)) or not user_entry:
            break
    else:
        return None
    if clone:
        clone.adopt_environment()
    if is_test_run:
        return {"trouble": _trouble(repo, enrolled=bool(clone))}
    if clone:
        clones.follow(clone, repo)
    worktree = Worktree(repo, clock)
    worktree.store.ensure_key()  # without one, a start can still be answered
    if adapter.anonymous_subagents:
        call = attribute_to_subagent(worktree.store, call)
    if not (said := respond(worktree, call, entry=f"{name} {'user' if user_entry else 'project'}")):
        return None
    return adapter.denial(said) if call.occasion == "gate" else adapter.context(call.event, said)


def _worktrees(call: Call, start: str) -> Iterator[Repo]:
    for directory in call.directories:
        folder = os.path.realpath(os.path.join(start, directory))
        while not os.path.isdir(folder):  # a checkout may have deleted the folder that the agent is in
            folder = os.path.dirname(folder)
        with suppress(NoRepository):
            yield locate(folder)


def _trouble(repo: Repo, *, enrolled: bool) -> str:
    try:
        program.run(repo, "rev-parse", "--git-dir")
        keys.trusted()
    except Unverifiable as error:
        return str(error)
    return f"it cannot read the key {keys.key_path()}" if enrolled and keys.read_key() is None else ""
