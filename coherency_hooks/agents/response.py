"""Decides the answer to one call of a hook. If nothing has changed, it neither writes, locks nor starts a program."""

from contextlib import suppress

from coherency_hooks.agents.adapters.protocol import TIMEOUT_SECONDS, Call
from coherency_hooks.agents.conversation import Conversation, Record, clean_up
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.changes import Comparison, MainBranch, Notes, Scope, Values
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.agents import notices
lazy from coherency_hooks.changes import once
lazy from coherency_hooks.git import history

_UNSAVED_BYTES = 1 << 20
"""A silent call reads up to this much of a transcript again, rather than write how far it has read."""


def respond(worktree: Worktree, call: Call, entry: str) -> str:
    """The text for the model's context or, before a tool call (a gate), the reason to deny the call. "" for silence.

    `entry` names the entry in the settings through which the call came.
    """
    conversation, is_routine = Conversation(worktree.store, call.conversation), call.occasion in ("turn", "gate")
    conversation.touch()
    if not is_routine:
        worktree.reread()
    if call.occasion == "compact":
        with conversation.locked():
            record = conversation.load()
            record.needs_greeting = True
            conversation.save(record)
        return ""
    record = conversation.peek()
    if record.new and call.inherits == "all":
        with conversation.locked():
            _copy_parent(conversation, Conversation(worktree.store, call.parent))
        record = conversation.peek()

    scope: Scope = "all" if call.occasion != "gate" else "first gate" if record.new else "later gate"
    comparison, said = Comparison.take(worktree, scope), ""
    if not is_routine or _needs_update(call, record, comparison):
        with conversation.locked():
            said = _update(worktree, conversation, comparison, call, entry)
    if not is_routine:
        clean_up(worktree.store)
    worktree.save()
    return said


def _needs_update(call: Call, record: Record, comparison: Comparison) -> bool:
    if record.new or comparison.has_changes(record.holder):
        return True
    if call.occasion == "gate":
        return bool(record.denial)
    if record.needs_greeting or record.lost or comparison.problems != record.problems:
        return True
    if (main := comparison.of(MainBranch)) and main.head not in (None, record.head):
        return True
    start, end = record.transcript_read, call.transcript.size()
    return not 0 <= end - start < _UNSAVED_BYTES or call.transcript.shows_compaction(start, end)


def _update(worktree: Worktree, conversation: Conversation, comparison: Comparison, call: Call, entry: str) -> str:
    """Brings the record up to date and saves it, and returns the answer. The caller holds the conversation's lock."""
    record, occasion = conversation.load(), call.occasion
    if (first := record.new) and not _begin_record(worktree, conversation, record, call):
        # Every call will look like the first, so only a start is answered, and the first turn after a loss.
        answers = occasion not in ("turn", "gate") or (occasion == "turn" and conversation.mark_untracked())
        return notices.joined([notices.UNTRACKED, *_notes(comparison)]) if answers else ""
    if comparison.scope == "first gate" and not first:
        return ""  # a parallel call came first, and a gate could not report what this one finds

    enforced = {Thing.value(key) for key in comparison.settings.enforce}
    changes = once(comparison.update(record.holder), enforced)
    here = [change for change in changes if not change.is_elsewhere]
    conversation.keep_starting_instructions(record, occasion)
    git_command = _follow_head(worktree, record, comparison, has_changes=bool(here))
    if denied := [change for change in here if change.thing in enforced]:
        record.denial = notices.joined([*record.denial.splitlines()[-2:], notices.changed(denied, git_command)])
    if occasion == "gate":
        if first:
            record.hold_starting_instructions()  # a subagent is told of the difference at its next turn
        reason, record.denial = record.denial, ""
        # A denial that could not be recorded would come again at every call.
        return notices.denial(reason) if conversation.save(record) and reason else ""

    greets = _record_start(record, call, entry, worktree.clock().wall) or (first and occasion != "turn")
    if greets:  # the greeting lists the notes that are current
        here = [each for each in here if each.thing.kind != Notes.kind or not record.holder.holding(each.thing)]
    problems = [notices.problem(each) for each in comparison.problems if greets or each not in record.problems]
    lines = [notices.changed(here, git_command), *problems, *notices.elsewhere(changes)]
    if greets:
        values = comparison.of(Values)
        lines += [notices.INTRODUCTION, notices.LOST_TRACK if record.lost else "", *_notes(comparison)]
        lines += notices.brief(values.current(record.holder, comparison.settings.brief) if values else {})
    record.problems, record.needs_greeting, record.lost = comparison.problems, False, False
    conversation.save(record)
    return notices.joined(lines)


def _begin_record(worktree: Worktree, conversation: Conversation, record: Record, call: Call) -> bool:
    """At a conversation's first call. Returns whether its record could be saved."""
    record.lost |= call.occasion == "resume"  # such as a fork, whose payload does not name its parent
    record.transcript_read = call.transcript.size()
    if call.inherits == "instructions" and not record.lost:
        record.starting_instructions = Conversation(worktree.store, call.parent).starting_instructions()
        record.hold_starting_instructions()
    return conversation.save(record)


def _follow_head(worktree: Worktree, record: Record, comparison: Comparison, *, has_changes: bool) -> str:
    """Records HEAD. Returns words such as "after a merge", if a Git command may explain the changes."""
    head, before = main.head if (main := comparison.of(MainBranch)) else None, record.head
    if head is None and (has_changes or comparison.scope == "first gate"):
        with suppress(Unverifiable):
            head = history.commit(worktree.repo)
    if head is not None and (record.new or comparison.scope == "all"):
        record.head = head
    is_explained = has_changes and head and before not in ("", head)
    return notices.git_command(history.last_move(worktree.repo)) if is_explained else ""


def _record_start(record: Record, call: Call, entry: str, now: float) -> bool:
    """Updates the record. Returns whether the agent's context is new or was compacted, and so needs a greeting."""
    start, record.transcript_read = record.transcript_read, call.transcript.size()
    is_new = call.occasion == "start"
    # The user's settings and the project's may both deliver one start. The next start repeats an entry.
    if is_new and record.greeted_through and entry not in record.greeted_through:
        is_new = abs(now - record.greeted_at) >= TIMEOUT_SECONDS
        record.greeted_through.append(entry)
    if is_new:
        record.greeted_through, record.greeted_at = [entry], now
    was_compacted = call.transcript.shows_compaction(start, record.transcript_read)
    return is_new or was_compacted or record.needs_greeting or record.lost


def _copy_parent(conversation: Conversation, parent: Conversation) -> None:
    if (own := conversation.peek()).new and not own.lost:
        record = parent.load()
        record.lost |= record.new
        record.needs_greeting, record.denial, record.greeted_through = True, "", []
        record.hold_starting_instructions()
        conversation.save(record)


def _notes(comparison: Comparison) -> list[str]:
    current = notes.current if (notes := comparison.of(Notes)) else None
    return notices.listed_notes({label: entry.note["text"] for label, entry in (current or {}).items()})
