"""Where a call of an agent's hook arrives: reads its payload, finds its worktrees and prints the answer."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from coherency_hooks.agents import adapters, clones, visits
from coherency_hooks.agents.adapters.protocol import MOST_CHARACTERS, Call, ConversationId, text
from coherency_hooks.agents.observe import tools
from coherency_hooks.agents.response import respond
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
    session, cwd = Session(call.conversation), os.path.realpath(os.path.join(start, call.directories[0]))
    if adapter.anonymous_subagents and (home or session.followed()):
        call = session.attribute_to_subagent(call)
    command, is_gate = tools.command_of(payload), call.occasion == "gate"
    changes_cwd = adapter.cwd_follows_cd and ("cd " in command or "pushd " in command)
    folder, began = session.start_of(command) if command and not is_gate else ("", 0)
    if changes_cwd and not is_gate:
        cwd = folder or tools.start_before_cd(command, cwd)
    action = _observe(payload, cwd, has_run=not is_gate)
    needs_start = is_gate and command and (changes_cwd or action.reads)
    action = action._replace(reads=()) if is_gate else action._replace(began=began)
    call = call._replace(
        id="" if action.is_empty else digest(json.dumps(payload).encode())[:16],
        entry=f"{name} {'user' if user_entry else 'project'}",
    )
    route = visits.route(call, action, cwd, home, user_entry=user_entry)
    if needs_start and (route.visits or session.followed()):
        session.record_start(command, cwd)
    if not (said := _visit_all(route, call, clock)):
        return None
    return adapter.denial(notices.denial(said)) if is_gate else adapter.context(call.event, said)


def _observe(payload: Json, cwd: str, *, has_run: bool) -> Action:
    try:
        action = tools.action_of(payload, cwd, has_run=has_run)
        named = os.fsencode("".join([*action.paths(), *action.folders, *(each.folder for each in action.switches)]))
    except ValueError:  # such as a character that no path can have
        return Action()
    return Action() if b"\0" in named else action


def _visit_all(route: visits.Route, call: Call, clock: clocks.Clock) -> str:
    said = [notices.gone(root) for root in route.gone] + [
        notices.dropped(root, MOST_WORKTREES) for root in route.dropped
    ]
    failures = []
    for visit in route.visits:
        is_home = visit.folder is not None
        room = MOST_CHARACTERS - len("\n".join(said)) - (0 if is_home else _HEADING)
        try:
            with _environment_of(visit.repo):
                worktree = Worktree(visit.repo, clock)
                worktree.store.ensure_key()  # without one, a start can still be answered
                if lines := respond(worktree, call, visit, room):
                    said.append(lines if is_home else notices.in_worktree(lines, visit.repo.root))
        except Exception as error:  # what the other worktrees have recorded as told must still be printed
            failures.append(error)
    if failures and not said:
        raise failures[0]
    return "\n".join(said)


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
