"""Answers one call of an agent's hook.

A call that finds everything as it was takes one look, and neither writes, locks nor starts a program.
"""

import os

from coherency_hooks.agents import branch
from coherency_hooks.agents.adapters import cursor, named
from coherency_hooks.agents.adapters.protocol import Call, Json
from coherency_hooks.agents.memory import Memory, State
from coherency_hooks.agents.sight import Sight
from coherency_hooks.base import clock as clocks
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import NoRepository, Repo, locate
from coherency_hooks.verifier.workspace import Workspace


def answer(name: str, payload: Json, start: str = ".", clock: clocks.Clock = clocks.now) -> Json | None:
    """What to print, if anything. A relative directory in the payload runs from `start`."""
    adapter = named("cursor" if cursor.is_sender(payload) else name)
    if not (call := adapter.read(payload)):
        return None
    repo = _worktree(call, start)
    said = _said(Workspace(repo, clock), call) if repo else ""
    if call.occasion == "gate":
        return adapter.denial(said) if said else None
    return adapter.context(call.event, said) if said else None


def _worktree(call: Call, start: str) -> Repo | None:
    """Of the first of the call's directories that lies in one."""
    for directory in call.directories:
        try:
            return locate(os.path.join(start, directory))
        except NoRepository:
            continue
    return None


def _said(workspace: Workspace, call: Call) -> str:
    workspace.store.has_key()  # without one, a start can still be answered
    memory, occasion = Memory(workspace.store, call.conversation), call.occasion
    state = memory.load()
    if occasion == "compact":
        from coherency_hooks.agents import telling

        with memory.turn():
            telling.forget_greeting(memory)
        return ""

    # A conversation that is first heard of at a gate needs its holdings before the tool changes anything.
    sight = Sight(workspace, enforced_only=occasion == "gate" and not state.new)
    standing = _standing(sight)
    said = ""
    if not _is_settled(call, state, sight, standing):
        from coherency_hooks.agents import telling, upkeep

        with memory.turn():
            said = telling.tell(memory, sight, standing, occasion)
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
    return told and not state.owed_greeting
