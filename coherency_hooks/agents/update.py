"""Brings a conversation's record in one worktree up to date with a call, and works out what the call says."""

from coherency_hooks.agents import notices
from coherency_hooks.agents.adapters.protocol import TIMEOUT_SECONDS, Call
from coherency_hooks.agents.conversation import Conversation
from coherency_hooks.agents.visits import Visit
from coherency_hooks.changes import (
    BRANCH,
    FILE,
    MIGRATION,
    Branch,
    Change,
    Comparison,
    Files,
    Installs,
    Learner,
    Notes,
    Values,
)
from coherency_hooks.store import Store
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Worktree
lazy from coherency_hooks.changes import move, once
lazy from coherency_hooks.git import history
lazy from coherency_hooks.git.stashing import is_stashed

_MOST_WAITING = 100


class Update:
    """The conversation's lock is held for as long as this exists."""

    def __init__(
        self, worktree: Worktree, conversation: Conversation, comparison: Comparison, call: Call, visit: Visit
    ) -> None:
        self._worktree, self._conversation, self._comparison = worktree, conversation, comparison
        self._call, self._visit, self._is_gate = call, visit, call.occasion == "gate"
        self._record = conversation.load()
        self._files = comparison.of(Files) or Files(worktree)
        self._learner = Learner(self._files, self._record.holder)

    def answer(self, room: int) -> str:
        """Saves the record too."""
        call, conversation, record = self._call, self._conversation, self._record
        if (first := record.new) and not self._begin_record():
            # Every call will look like the first, so only a start is answered, and the first turn after a loss.
            is_start = call.occasion not in ("turn", "gate")
            answers = is_start or (not self._is_gate and conversation.mark_untracked())
            return notices.joined([notices.UNTRACKED, *self._notes()]) if answers else ""
        greets = not self._is_gate and (self._record_start() or (first and call.occasion != "turn"))
        record.waiting = [*record.waiting[-_MOST_WAITING:], *notices.changed(self._learn())]
        if is_stashed(self._worktree.repo):  # the disk lacks edits that will soon be back
            record.needs_greeting |= greets
            conversation.save(record)
            return ""

        if greets:
            record.holder.release_all(Installs.kind)  # so that a new context hears of it again
        record.waiting += self._move()
        enforced = {Thing.value(key) for key in self._comparison.settings.enforce}
        changes = list(filter(self._is_news, self._comparison.update(record.holder, self._learner.own)))
        changes = once(changes, enforced) if changes else []
        if changes and is_stashed(self._worktree.repo):
            return ""  # it began meanwhile, and the record stays as it was
        conversation.keep_starting_instructions(record, call.occasion)
        here = [change for change in changes if not change.is_elsewhere]
        git_command = self._follow_head(has_changes=bool(here))
        if denied := [change for change in here if change.thing in enforced]:
            record.denial = [*record.denial[-2:], *notices.changed(denied, git_command)]
        if not self._is_gate:
            return self._notice(changes, git_command, room, greets=greets)
        if first and not self._visit.is_move:
            record.hold_starting_instructions()  # a subagent is told of the difference at its next turn
        return self._denial([change for change in here if change not in denied], git_command)

    def _notice(self, changes: list[Change], git_command: str, room: int, *, greets: bool) -> str:
        record, comparison = self._record, self._comparison
        here = [change for change in changes if not change.is_elsewhere]
        if greets:  # the greeting lists the notes that are current
            here = [each for each in here if each.thing.kind != Notes.kind or not record.holder.holding(each.thing)]
        lines = [*record.waiting, *notices.changed(here, git_command)]
        lines += [notices.problem(each) for each in comparison.problems if greets or each not in record.problems]
        lines += notices.elsewhere(changes)
        lines += [notices.INTRODUCTION] * (greets and comparison.scope == "all") + [notices.LOST_TRACK] * record.lost
        if greets:
            values = comparison.of(Values)
            lines += self._notes()
            lines += notices.brief(values.current(record.holder, comparison.settings.brief) if values else {})
        said, record.waiting = notices.fitted(lines, room)
        record.problems, record.needs_greeting, record.lost, record.untold = comparison.problems, False, False, []
        self._conversation.save(record)
        return said

    def _denial(self, changes: list[Change], git_command: str) -> str:
        """A gate can give no notice, so its changes wait for the end of the call."""
        record, action = self._record, self._visit.action
        stale = self._learner.overwritten(action) if self._comparison.settings.denies_stale_overwrite else []
        changes = [each for each in changes if each.group != FILE or each.name not in {one.name for one in stale}]
        record.waiting += notices.changed(changes, git_command)
        record.untold += [change.name for change in changes if change.group == FILE]
        reason, record.denial = notices.joined([notices.overwrite(stale), *record.denial]), []
        if not reason:
            self._learner.plan(action)
        # A denial that could not be recorded would come again at every call.
        return reason if self._conversation.save(record) else ""

    def _learn(self) -> list[Change]:
        """Returns the files that are no longer followed."""
        record, call = self._record, self._call
        if call.is_blank:
            record.holder.release_all(Files.kind)
        for thing in self._visit.folders():
            record.holder.hold(thing, self._files.holding("entered"))
        # The user's settings and the project's may both deliver one call.
        (last, entry), record.last_call = record.last_call, (call.id, call.entry)
        if self._is_gate or (call.id and last == call.id and entry != call.entry):
            return []
        return self._learner.learn(self._visit.action, record.untold)

    def _move(self) -> list[str]:
        """How this worktree differs from the one that it comes from, or that it has worked in so far."""
        record, visit, root = self._record, self._visit, self._worktree.repo.root
        begins, record.works_here = visit.is_work and not record.works_here, visit.is_work or record.works_here
        if not visit.beside or not (visit.is_move or begins):
            return []
        left = Conversation(Store(visit.beside), self._call.conversation).load()
        told = record.differences.setdefault(visit.beside.root, set())
        told |= left.differences.get(root, set())
        used = {path[len(root) + 1 :] for path in visit.action.paths() if not self._is_gate}
        changes = filter(self._is_news, move(left.holder, self._worktree, record.holder, told))
        return notices.moved(
            [each for each in changes if each.group != FILE or each.name not in used], visit.beside.root
        )

    def _is_news(self, change: Change) -> bool:
        """False for a switch or a migration that the call's own command made."""
        if self._is_gate:
            return True
        if change.group == BRANCH and (branch := self._comparison.of(Branch)):
            return not branch.is_named(each.branch for each in self._visit.action.switches)
        return change.group != MIGRATION or not self._visit.action.has_generated(change.name)

    def _begin_record(self) -> bool:
        """At a conversation's first call here. Returns whether its record could be saved."""
        call, visit, record = self._call, self._visit, self._record
        # A resume without a record, such as a fork, whose payload does not name its parent.
        record.lost |= call.occasion == "resume" and not visit.beside
        record.needs_greeting |= visit.is_arrival
        record.transcript_read = call.transcript.size()
        if call.inherits == "instructions" and not record.lost:
            record.starting_instructions = Conversation(self._worktree.store, call.parent).starting_instructions()
            record.hold_starting_instructions()
        return self._conversation.save(record)

    def _follow_head(self, *, has_changes: bool) -> str:
        """Records HEAD. Returns words such as "after a merge", if a Git command may explain the changes."""
        if not ((branch := self._comparison.of(Branch)) and branch.head):
            return ""
        record = self._record
        before, record.head = record.head, branch.head.commit
        is_explained = has_changes and record.head and before not in ("", record.head)
        return notices.git_command(history.last_move(self._worktree.repo)) if is_explained else ""

    def _record_start(self) -> bool:
        """Updates the record. Returns whether the agent's context is new or was compacted, and needs a greeting."""
        call, record, entry, now = self._call, self._record, self._call.entry, self._worktree.clock().wall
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
