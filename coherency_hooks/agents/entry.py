"""Where a call of an agent's hook arrives: reads its payload, finds its worktrees and prints the answer."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from coherency_hooks.agents import adapters, clones, visits
from coherency_hooks.agents.adapters.protocol import MOST_CHARACTERS, Call, ConversationId, text
from coherency_hooks.agents.observe import tools
from coherency_hooks.agents.response import Response
from coherency_hooks.agents.session import MOST_WORKTREES, Session
from coherency_hooks.base import clock as clocks
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes import Action
from coherency_hooks.git.repo import Repo
from coherency_hooks.store import keys
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.agents import notices
lazy from coherency_hooks.base.formats import Json
lazy from coherency_hooks.git import program

_HEADING = 350
"""The room for the line that names another worktree."""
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
    home = visits.home_of(call, start, user_entry=user_entry)
    if is_test_run:
        return home and {"trouble": _trouble(home[0])}
    session = Session(call.conversation)
    if adapter.anonymous_subagents and (home or session.followed()):
        call = session.attribute_to_subagent(call)
    cwd = os.path.realpath(os.path.join(start, call.directories[0]))
    action = _observe(payload, call, cwd, session if adapter.cwd_follows_cd and (home or session.followed()) else None)
    if not action.is_empty:
        call = call._replace(id=digest(json.dumps(payload).encode())[:16])
    route, said = visits.route(call, action, cwd, home, user_entry=user_entry), list[str]()
    for visit in route.visits:
        with _environment_of(visit.repo):
            worktree = Worktree(visit.repo, clock)
            worktree.store.ensure_key()  # without one, a start can still be answered
            response = Response(worktree, call, visit, entry=f"{name} {'user' if user_entry else 'project'}")
            lines = response.text(MOST_CHARACTERS - _HEADING * (visit.folder is None) - sum(map(len, said)) - len(said))
        if lines:
            said.append(lines if visit.folder is not None else notices.in_worktree(lines, visit.repo.root))
    said += [notices.gone(root) for root in route.gone]
    said += [notices.dropped(root, MOST_WORKTREES) for root in route.dropped]
    if route.visits and call.occasion in ("start", "open"):
        session.prune_others()
    if not said:
        return None
    whole = "\n".join(said)
    return adapter.denial(notices.denial(whole)) if call.occasion == "gate" else adapter.context(call.event, whole)


def _observe(payload: Json, call: Call, cwd: str, session: Session | None) -> Action:
    """`session` is given if the payload's directory follows a `cd`, so that a command's start must be recorded."""
    if "tool_name" not in payload:
        return Action()
    is_gate, command = call.occasion == "gate", tools.command_of(payload)
    if session and ("cd " in command or "pushd " in command):
        if is_gate:
            session.record_start(command, cwd)
        else:
            cwd = session.start_of(command) or tools.start_before_cd(command, cwd)
    try:
        action = tools.action_of(payload, cwd, has_run=not is_gate)
        os.fsencode("".join(action.paths()).replace("\0", "\ud800"))  # raises for what no path can hold
    except ValueError:
        return Action()
    return action._replace(reads=(), folders=()) if is_gate else action


@contextmanager
def _environment_of(repo: Repo) -> Iterator[None]:
    """Each clone may have its own key, so its variables are set only while it is looked at."""
    if not (clone := clones.find(repo)):
        yield
        return
    with clone.environment_adopted():
        clones.follow(clone, repo)
        yield


def _trouble(repo: Repo) -> str:
    clone = clones.find(repo)
    with clone.environment_adopted() if clone else nullcontext():
        try:
            program.run(repo, "rev-parse", "--git-dir")
            keys.trusted()
        except Unverifiable as error:
            return str(error)
        return f"it cannot read the key {keys.key_path()}" if clone and keys.read_key() is None else ""
