"""A hook call that may have something to say. It runs under the conversation's lock."""

from coherency_hooks.agents import notices
from coherency_hooks.agents.adapters.protocol import Occasion
from coherency_hooks.agents.branch import Standing
from coherency_hooks.agents.catchup import CatchUp, note_changes
from coherency_hooks.agents.memory import Memory, State
from coherency_hooks.agents.sight import Sight
from coherency_hooks.git import history
from coherency_hooks.verifier.differences import Change


def tell(memory: Memory, sight: Sight, standing: Standing | None, occasion: Occasion) -> str:
    """The text for the model's context or, at a gate, the reason to deny the call. "" for silence."""
    state, values = memory.load_all()
    first = state.new
    if first and not memory.save(state, values):
        # Every call will look like the first, so only a start may speak.
        return "" if occasion in ("turn", "gate") else notices.joined([notices.UNTRACKED, *_notes(sight)])
    if occasion == "gate" and not (first or sight.enforced_only):
        return ""  # a parallel call was the first, and what this one would learn could not be said
    caught = CatchUp(sight, state, values)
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

    greets = occasion == "start" or state.owed_greeting or (first and occasion != "turn")
    lines = [notices.trouble(problem) for problem in sight.troubles if greets or problem not in state.troubles]
    state.troubles, state.owed_greeting = sight.troubles, False
    if greets:
        about_notes = [change for change in about_notes if change.key.partition(".")[2] not in state.notes]
    moved = caught.moved | {change.key for change in about_notes if change.source}
    lines.insert(0, notices.changed(caught.changes + about_notes, cause, moved))
    lines.append(_about_main(state, standing))
    if greets:
        lines += [notices.INTRODUCTION, notices.FORGOTTEN if first and occasion == "resume" else ""]
        lines += _notes(sight) + notices.brief(caught.values(sight.setting("brief")))
    memory.save(state, values)
    return notices.joined(lines)


def forget_greeting(memory: Memory) -> None:
    state, values = memory.load_all()
    if not state.new:
        state.owed_greeting = True
        memory.save(state, values)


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
