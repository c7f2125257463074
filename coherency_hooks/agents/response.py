"""Decides whether one call of a hook has anything to do in one worktree.

If nothing has changed, and the call reads and writes no file, it neither writes, locks nor starts a program.
"""

from coherency_hooks.agents.adapters.protocol import Call
from coherency_hooks.agents.conversation import Conversation, Record, clean_up
from coherency_hooks.agents.visits import Visit
from coherency_hooks.changes import Branch, Comparison, Files, Scope
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.agents.update import Update

_UNSAVED_BYTES = 1 << 20
"""A silent call reads up to this much of a transcript again, rather than write how far it has read."""


def respond(worktree: Worktree, call: Call, visit: Visit, room: int) -> str:
    """The text for the model's context or, before a tool call (a gate), the reason to deny the call. "" for silence.

    What does not fit in `room` characters waits for the next call.
    """
    conversation, is_routine = Conversation(worktree.store, call.conversation), call.occasion in ("turn", "gate")
    conversation.touch()
    if not is_routine:
        worktree.reread()
    if call.occasion == "compact":
        with conversation.locked():
            record = conversation.load()
            record.needs_greeting = True
            if call.is_blank:
                record.holder.release_all(Files.kind)
            conversation.save(record)
        return ""
    record = conversation.peek()
    if record.new and call.inherits == "all":
        with conversation.locked():
            _copy_parent(conversation, Conversation(worktree.store, call.parent))
        record = conversation.peek()

    comparison, said = Comparison(worktree, _scope(call, visit, record)), ""
    if files := comparison.of(Files):
        files.must_reread = not is_routine
    if not is_routine or _needs_update(call, visit, record, comparison):
        with conversation.locked():
            said = Update(worktree, conversation, comparison, call, visit).answer(room)
    if not is_routine:
        clean_up(worktree.store)
    worktree.save()
    return said


def _scope(call: Call, visit: Visit, record: Record) -> Scope:
    """Before a call that writes or switches, all that is held is compared. Afterwards, what others had changed could
    not be told apart from what the call did."""
    if not (record.works_here or visit.is_work):
        return "files"
    if call.occasion != "gate":
        return "all"
    return "held" if record.new or visit.is_move or not visit.action.is_empty else "enforced"


def _needs_update(call: Call, visit: Visit, record: Record, comparison: Comparison) -> bool:
    if record.new or visit.is_move or not visit.action.is_empty or comparison.has_changes(record.holder):
        return True
    if call.occasion == "gate":
        return bool(record.denial)
    if record.waiting or record.needs_greeting or record.lost or comparison.problems != record.problems:
        return True
    if (visit.is_work and not record.works_here) or not all(map(record.holder.holding, visit.folders())):
        return True
    if (branch := comparison.of(Branch)) and branch.head and branch.head.commit != record.head:
        return True
    start, end = record.transcript_read, call.transcript.size()
    return not 0 <= end - start < _UNSAVED_BYTES or call.transcript.shows_compaction(start, end)


def _copy_parent(conversation: Conversation, parent: Conversation) -> None:
    if (own := conversation.peek()).new and not own.lost:
        record = parent.load()
        record.lost |= record.new
        record.needs_greeting, record.denial, record.greeted_through = True, [], []
        record.hold_starting_instructions()
        conversation.save(record)
