"""Decides what one call of a hook says about one worktree.

If nothing has changed, and the call reads and writes no file, it neither writes, locks nor starts a program.
"""

from coherency_hooks.agents.adapters.protocol import TIMEOUT_SECONDS, Call
from coherency_hooks.agents.conversation import Conversation, Record, clean_up
from coherency_hooks.agents.visits import Visit
from coherency_hooks.changes import FOLDER, Branch, Comparison, Files, Installs, Notes, Scope, Values
from coherency_hooks.verdict import Holding, Thing
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.agents import notices
lazy from coherency_hooks.changes import BRANCH, FILE, MIGRATION, Change, Learner, move, once
lazy from coherency_hooks.git import history
lazy from coherency_hooks.git.stashing import is_stashed
lazy from coherency_hooks.store import Store

_UNSAVED_BYTES = 1 << 20
"""A silent call reads up to this much of a transcript again, rather than write how far it has read."""
_MOST_WAITING = 100


class Response:
    def __init__(self, worktree: Worktree, call: Call, visit: Visit, entry: str) -> None:
        """`entry` names the entry in the settings through which the call came."""
        self._worktree, self._call, self._visit, self._entry = worktree, call, visit, entry
        self._conversation = Conversation(worktree.store, call.conversation)
        self._is_gate, self._action = call.occasion == "gate", visit.action

    def text(self, room: int) -> str:
        """For the model's context or, before a tool call (a gate), the reason to deny the call. "" for silence.

        What does not fit in `room` characters waits for the next call.
        """
        worktree, call, conversation = self._worktree, self._call, self._conversation
        is_routine = call.occasion in ("turn", "gate")
        conversation.touch()
        if not is_routine:
            worktree.reread()
        if call.occasion == "compact":
            with conversation.locked():
                record = conversation.load()
                record.needs_greeting = True
                self._forget_files(record)
                conversation.save(record)
            return ""
        record = conversation.peek()
        if record.new and call.inherits == "all":
            with conversation.locked():
                _copy_parent(conversation, Conversation(worktree.store, call.parent))
            record = conversation.peek()

        self._comparison, said = Comparison(worktree, self._scope(record)), ""
        if files := self._comparison.of(Files):
            files.must_reread = not is_routine
        if not is_routine or self._needs_update(record):
            with conversation.locked():
                said = self._update(conversation.load(), room)
        if not is_routine:
            clean_up(worktree.store)
        worktree.save()
        return said

    @property
    def _is_move(self) -> bool:
        """Whether the conversation has just come here from another worktree of the clone."""
        return (
            bool(self._visit.beside) and self._visit.folder is not None and self._call.occasion not in ("start", "open")
        )

    @property
    def _works_here(self) -> bool:
        action = self._action
        return (
            not self._visit.beside
            or self._visit.folder is not None
            or bool(action.writes or action.switches or action.folders)
        )

    def _scope(self, record: Record) -> Scope:
        """Before a call that writes or switches, all that it holds is compared: afterwards, what others had changed
        could not be told from its own doing."""
        if not (record.works_here or self._works_here):
            return "files"
        if not self._is_gate:
            return "all"
        return "held" if record.new or self._is_move or not self._action.is_empty else "enforced"

    def _needs_update(self, record: Record) -> bool:
        comparison = self._comparison
        if record.new or self._is_move or not self._action.is_empty or comparison.has_changes(record.holder):
            return True
        if self._is_gate:
            return bool(record.denial)
        if record.waiting or record.needs_greeting or record.lost or comparison.problems != record.problems:
            return True
        if self._unheld_folders(record) or record.works_here < self._works_here:
            return True
        if (branch := comparison.of(Branch)) and branch.head and branch.head.commit != record.head:
            return True
        start, end = record.transcript_read, self._call.transcript.size()
        return not 0 <= end - start < _UNSAVED_BYTES or self._call.transcript.shows_compaction(start, end)

    def _update(self, record: Record, room: int) -> str:
        """Brings the record up to date and saves it, and returns the answer. The conversation's lock is held."""
        call, conversation, comparison = self._call, self._conversation, self._comparison
        if (first := record.new) and not self._begin_record(record):
            # Every call will look like the first, so only a start is answered, and the first turn after a loss.
            is_start = call.occasion not in ("turn", "gate")
            answers = is_start or (not self._is_gate and conversation.mark_untracked())
            return notices.joined([notices.UNTRACKED, *self._notes()]) if answers else ""
        greets = not self._is_gate and (self._record_start(record) or (first and call.occasion != "turn"))
        self._forget_files(record)
        learner = Learner(comparison.of(Files) or Files(self._worktree), record.holder)
        dropped = self._learn(record, learner)
        if is_stashed(self._worktree.repo):  # the disk lacks edits that will soon be back
            record.needs_greeting |= greets
            record.waiting += notices.changed(dropped)
            conversation.save(record)
            return ""

        for thing in [thing for thing in record.holder.holdings if thing.kind == Installs.kind] if greets else ():
            record.holder.release(thing)  # so that a new context hears of it again
        moved = self._move(record)
        enforced = {Thing.value(key) for key in comparison.settings.enforce}
        changes = once(filter(self._is_news, comparison.update(record.holder, learner.own)), enforced)
        if is_stashed(self._worktree.repo):
            return ""  # it began meanwhile, and the record stays as it was
        here = [change for change in changes if not change.is_elsewhere]
        conversation.keep_starting_instructions(record, call.occasion)
        git_command = self._follow_head(record, has_changes=bool(here))
        if denied := [change for change in here if change.thing in enforced]:
            record.denial = [*record.denial[-2:], *notices.changed(denied, git_command)]
        record.waiting = [*record.waiting[-_MOST_WAITING:], *moved]
        if self._is_gate:
            if first and not self._is_move:
                record.hold_starting_instructions()  # a subagent is told of the difference at its next turn
            return self._gate(record, learner, [change for change in here if change not in denied], git_command)

        if greets:  # the greeting lists the notes that are current
            here = [each for each in here if each.thing.kind != Notes.kind or not record.holder.holding(each.thing)]
        problems = [notices.problem(each) for each in comparison.problems if greets or each not in record.problems]
        lines = [
            *record.waiting,
            *notices.changed([*here, *dropped], git_command),
            *problems,
            *notices.elsewhere(changes),
        ]
        if greets and comparison.scope == "all":
            values = comparison.of(Values)
            lines += [notices.INTRODUCTION, notices.LOST_TRACK if record.lost else "", *self._notes()]
            lines += notices.brief(values.current(record.holder, comparison.settings.brief) if values else {})
        elif record.lost:
            lines.append(notices.LOST_TRACK)
        said, record.waiting = notices.fitted(lines, room)
        record.problems, record.needs_greeting, record.lost, record.untold = comparison.problems, False, False, []
        conversation.save(record)
        return said

    def _gate(self, record: Record, learner: Learner, changes: list[Change], git_command: str) -> str:
        """A gate can give no notice, so its changes wait for the end of the call."""
        stale = learner.overwritten(self._action) if self._comparison.settings.denies_stale_overwrite else []
        changes = [each for each in changes if each.group != FILE or each.name not in {one.name for one in stale}]
        record.waiting += notices.changed(changes, git_command)
        record.untold += [change.name for change in changes if change.group == FILE]
        reason, record.denial = notices.joined([notices.overwrite(stale), *record.denial]), []
        if not reason:
            learner.plan(self._action)
        # A denial that could not be recorded would come again at every call.
        return reason if self._conversation.save(record) else ""

    def _learn(self, record: Record, learner: Learner) -> list[Change]:
        """Returns the files that are no longer followed."""
        for thing in self._unheld_folders(record):
            record.holder.hold(thing, Holding("entered", "entered", Files(self._worktree).match))
        # The user's settings and the project's may both deliver one call.
        (call, entry), record.last_call = record.last_call, (self._call.id, self._entry)
        if self._is_gate or (call == self._call.id and entry != self._entry):
            return []
        return learner.learn(self._action, record.untold)

    def _unheld_folders(self, record: Record) -> list[Thing]:
        inside = len(self._worktree.repo.root) + 1
        folders = filter(None, [self._visit.folder, *(folder[inside:] for folder in self._action.folders)])
        return [thing for folder in folders if not record.holder.holding(thing := Thing(FOLDER, folder))]

    def _forget_files(self, record: Record) -> None:
        for thing in [thing for thing in record.holder.holdings if thing.kind == Files.kind and self._call.is_blank]:
            record.holder.release(thing)

    def _move(self, record: Record) -> list[str]:
        """How this worktree differs from the one that it comes from, or that it has worked in so far."""
        begins, record.works_here = self._works_here and not record.works_here, record.works_here or self._works_here
        if not (other := self._visit.beside) or not (self._is_move or (begins and self._visit.folder is None)):
            return []
        left = Conversation(Store(other), self._call.conversation).load()
        told = record.differences.setdefault(other.root, set())
        told |= left.differences.get(self._worktree.repo.root, set())
        written = {path[len(self._worktree.repo.root) + 1 :] for path in self._action.paths() if not self._is_gate}
        changes = move(left.holder, self._worktree, record.holder, told)
        changes = [each for each in filter(self._is_news, changes) if each.group != FILE or each.name not in written]
        return notices.moved(changes, other.root)

    def _is_news(self, change: Change) -> bool:
        """False for a switch or a migration that the call's own command made."""
        if self._is_gate:
            return True
        if change.group == BRANCH and (branch := self._comparison.of(Branch)):
            return not branch.is_named(each.branch for each in self._action.switches)
        return change.group != MIGRATION or not self._action.has_generated(change.name)

    def _begin_record(self, record: Record) -> bool:
        """At a conversation's first call here. Returns whether its record could be saved."""
        call, visit = self._call, self._visit
        # A resume without a record, such as a fork, whose payload does not name its parent.
        record.lost |= call.occasion == "resume" and not visit.beside
        record.needs_greeting |= visit.is_arrival
        record.transcript_read = call.transcript.size()
        if call.inherits == "instructions" and not record.lost:
            record.starting_instructions = Conversation(self._worktree.store, call.parent).starting_instructions()
            record.hold_starting_instructions()
        return self._conversation.save(record)

    def _follow_head(self, record: Record, *, has_changes: bool) -> str:
        """Records HEAD. Returns words such as "after a merge", if a Git command may explain the changes."""
        if not ((branch := self._comparison.of(Branch)) and branch.head):
            return ""
        before, record.head = record.head, branch.head.commit
        is_explained = has_changes and record.head and before not in ("", record.head)
        return notices.git_command(history.last_move(self._worktree.repo)) if is_explained else ""

    def _record_start(self, record: Record) -> bool:
        """Updates the record. Returns whether the agent's context is new or was compacted, and needs a greeting."""
        call, entry, now = self._call, self._entry, self._worktree.clock().wall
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

    def _notes(self) -> list[str]:
        current = notes.current if (notes := self._comparison.of(Notes)) else None
        return notices.listed_notes({label: entry.note["text"] for label, entry in (current or {}).items()})


def _copy_parent(conversation: Conversation, parent: Conversation) -> None:
    if (own := conversation.peek()).new and not own.lost:
        record = parent.load()
        record.lost |= record.new
        record.needs_greeting, record.denial, record.greeted_through = True, [], []
        record.hold_starting_instructions()
        conversation.save(record)
