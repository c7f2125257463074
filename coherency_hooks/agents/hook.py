"""Answers one call of an agent's hook.

A call that finds everything as it was takes one look, and neither writes, locks nor starts a program.
"""

import json
import os
import sys
from collections.abc import Iterator

from coherency_hooks.agents import adapters, branch, clones, subagents, transcripts
from coherency_hooks.agents.adapters.protocol import Call, Json, text
from coherency_hooks.agents.memory import Memory, State
from coherency_hooks.agents.sight import Sight
from coherency_hooks.base import clock as clocks
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import NoRepository, Repo, locate
from coherency_hooks.store import keys
from coherency_hooks.verifier.workspace import Workspace
lazy from coherency_hooks.agents import telling, upkeep
lazy from coherency_hooks.git import program

TRIAL = "CoherencyTrial"
"""The event that `coherency doctor` sends. The answer is {"trouble": TEXT}, and nothing is stored."""


def read_payload() -> Json:
    payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    return payload if isinstance(payload, dict) else {}


def answer(
    name: str, payload: Json, start: str = ".", clock: clocks.Clock = clocks.now, *, user_entry: bool = False
) -> Json | None:
    """What to print, if anything. A relative directory in the payload runs from `start`.

    In a clone where `init` ran, this process takes on the variables that chose the key and the trust list
    then. An entry in the user's settings acts in no other clone.
    """
    adapter = adapters.of_sender(name, payload)
    is_trial = text(payload, "hook_event_name") == TRIAL
    if not (call := Call(TRIAL, "turn", ("", ""), [text(payload, "cwd")]) if is_trial else adapter.read(payload)):
        return None
    for repo in _worktrees(call, start):
        if (clone := clones.find(repo)) or not user_entry:
            break
    else:
        return None
    if clone:
        clone.adopt_environment()
    if is_trial:
        return {"trouble": _trouble(repo, enrolled=bool(clone))}
    if clone:
        clones.follow(clone, repo)
    workspace = Workspace(repo, clock)
    workspace.store.has_key()  # without one, a start can still be answered
    if adapter.anonymous_subagents:
        call = subagents.attributed(workspace.store, call)
    if not (said := _said(workspace, call, entry=f"{name} {'user' if user_entry else 'project'}")):
        return None
    return adapter.denial(said) if call.occasion == "gate" else adapter.context(call.event, said)


def _worktrees(call: Call, start: str) -> Iterator[Repo]:
    for directory in call.directories:
        folder = os.path.realpath(os.path.join(start, directory))
        while not os.path.isdir(folder):  # a checkout may have deleted the folder that the agent is in
            folder = os.path.dirname(folder)
        try:
            yield locate(folder)
        except NoRepository:
            continue


def _trouble(repo: Repo, *, enrolled: bool) -> str:
    try:
        program.run(repo, "rev-parse", "--git-dir")
        keys.trusted()
    except Unverifiable as error:
        return str(error)
    return f"it cannot read the key {keys.key_path()}" if enrolled and keys.read_key() is None else ""


def _said(workspace: Workspace, call: Call, entry: str) -> str:
    memory, occasion = Memory(workspace.store, call.conversation), call.occasion
    memory.keep()
    if occasion not in ("turn", "gate"):
        workspace.reread()
    if occasion == "compact":
        with memory.turn():
            telling.forget_greeting(memory)
        return ""
    state = memory.load()
    if state.new and call.inherits == "all":
        with memory.turn():
            telling.copy_parent(memory, Memory(workspace.store, call.parent))
        state = memory.load()

    # A conversation that is first heard of at a gate needs its holdings before the tool changes anything.
    sight = Sight(workspace, enforced_only=occasion == "gate" and not state.new)
    standing = _standing(sight)
    said = ""
    if not _is_settled(call, state, sight, standing):
        with memory.turn():
            said = telling.tell(memory, sight, standing, call, entry)
        if occasion not in ("turn", "gate"):
            upkeep.run(workspace.store)
    workspace.save()
    return said


def _standing(sight: Sight) -> branch.Standing | None:
    if not sight.moment or sight.enforced_only:
        return None
    try:
        return branch.standing(sight.workspace, sight.moment)
    except Unverifiable:
        return None


def _is_settled(call: Call, state: State, sight: Sight, standing: branch.Standing | None) -> bool:
    if call.occasion not in ("turn", "gate") or state.new or not sight.agrees_with(state):
        return False
    if call.occasion == "gate":
        return not state.denial
    told = not standing or (standing.head == state.head and standing.changes.keys() <= set(state.mainline))
    if not told or state.owed_greeting or state.lost:
        return False
    start, end = state.transcript_read, transcripts.size(call.transcript)
    return 0 <= end - start < transcripts.UNSAVED_BYTES and not transcripts.shows_compaction(
        call.transcript, start, end
    )
