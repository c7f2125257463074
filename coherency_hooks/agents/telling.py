"""A hook call that may have something to say. It runs under the conversation's lock."""

from coherency_hooks.agents import notices, transcripts
from coherency_hooks.agents.adapters.protocol import TIMEOUT_SECONDS, Call
from coherency_hooks.agents.branch import Standing
from coherency_hooks.agents.catchup import CatchUp, note_changes
from coherency_hooks.agents.memory import Memory, State
from coherency_hooks.agents.sight import Sight
from coherency_hooks.git import history
from coherency_hooks.verifier.differences import Change


def tell(memory: Memory, sight: Sight, standing: Standing | None, call: Call, entry: str) -> str:
    """The text for the model's context or, at a gate, the reason to deny the call. "" for silence.

    `entry` names the entry in the settings through which the call came.
    """
    state, values = memory.load_all()
    first, occasion = state.new, call.occasion
    if first:
        state.lost |= occasion == "resume"  # such as a fork, whose payload does not name its parent
        state.transcript_read = transcripts.size(call.transcript)
        if call.inherits == "instructions" and not state.lost:
            parent = Memory(sight.workspace.store, call.parent)
            state.instructions = state.starting_instructions = parent.starting_instructions()
    if first and not memory.save(state, values):
        # Every call will look like the first, so only a start may speak, and the first turn after a loss.
        speaks = occasion not in ("turn", "gate") or (occasion == "turn" and memory.give_up())
        return notices.joined([notices.UNTRACKED, *_notes(sight)]) if speaks else ""
    if occasion == "gate" and not (first or sight.enforced_only):
        return ""  # a parallel call was the first, and what this one would learn could not be said
    caught = CatchUp(sight, state, values)
    if occasion == "resume" or not state.starting_instructions[0]:
        state.starting_instructions = state.instructions
        # A conversation that moves to this worktree, or is compacted here, keeps what it started with.
        if occasion == "resume" or (occasion == "start" and not memory.starting_instructions()[0]):
            memory.share_start(state)
    if first and occasion == "gate":
        state.instructions = state.starting_instructions  # a subagent hears of the difference at its next turn
    about_notes = [] if occasion == "gate" else note_changes(sight, state)
    cause = _cause(sight, state, standing) if caught.changes or about_notes else ""
    if enforced := [change for change in caught.changes if change.key in sight.setting("enforce")]:
        notice = notices.changed(enforced, cause, caught.moved)
        state.denial = notices.joined([*state.denial.splitlines()[-2:], notice])
    if standing and (first or occasion != "gate"):
        state.head = standing.head
    if occasion == "gate":
        reason, state.denial = state.denial, ""
        # A denial that could not be recorded would come again at every call.
        return notices.denial(reason) if memory.save(state, values) and reason else ""

    reasons = [_is_new_start(state, entry, sight) if occasion == "start" else False, _was_compacted(state, call)]
    greets = any(reasons) or state.owed_greeting or state.lost or (first and occasion != "turn")
    lines = [notices.trouble(problem) for problem in sight.troubles if greets or problem not in state.troubles]
    state.troubles, state.owed_greeting = sight.troubles, False
    if greets:
        about_notes = [change for change in about_notes if change.key.partition(".")[2] not in state.notes]
    moved = caught.moved | {change.key for change in about_notes if change.source}
    lines.insert(0, notices.changed(caught.changes + about_notes, cause, moved))
    lines.append(_about_main(state, standing))
    if greets:
        lines += [notices.INTRODUCTION, notices.FORGOTTEN if state.lost else ""]
        lines += _notes(sight) + notices.brief(caught.values(sight.setting("brief")))
    state.lost = False
    memory.save(state, values)
    return notices.joined(lines)


def forget_greeting(memory: Memory) -> None:
    state, values = memory.load_all()
    state.owed_greeting = True
    memory.save(state, values)


def copy_parent(memory: Memory, parent: Memory) -> None:
    if (own := memory.load()).new and not own.lost:
        state, values = parent.load_all()
        state.lost |= state.new
        state.owed_greeting, state.denial, state.greeted_through = True, "", []
        state.instructions = state.starting_instructions
        memory.save(state, values)


def _is_new_start(state: State, entry: str, sight: Sight) -> bool:
    """The user's settings and the project's may both deliver one start. The next start repeats an entry."""
    now = sight.workspace.clock().wall
    if state.greeted_through and entry not in state.greeted_through and abs(now - state.greeted_at) < TIMEOUT_SECONDS:
        state.greeted_through.append(entry)
        return False
    state.greeted_through, state.greeted_at = [entry], now
    return True


def _was_compacted(state: State, call: Call) -> bool:
    start, state.transcript_read = state.transcript_read, transcripts.size(call.transcript)
    return transcripts.shows_compaction(call.transcript, start, state.transcript_read)


def _notes(sight: Sight) -> list[str]:
    return notices.listed_notes({name: entry.value["text"] for name, entry in (sight.notes or {}).items()})


def _cause(sight: Sight, state: State, standing: Standing | None) -> str:
    repo = sight.workspace.repo
    if not state.head or state.head == (standing.head if standing else history.commit(repo)):
        return ""
    return notices.cause(history.last_move(repo))


def _about_main(state: State, standing: Standing | None) -> str:
    if not standing or not (new := [name for name in standing.changes if name not in state.mainline]):
        return ""
    state.mainline += new
    return notices.elsewhere(standing.main, [Change(*standing.changes[name]) for name in new])
