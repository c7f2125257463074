"""Brings a conversation's holdings up to date, and collects what it has to be told."""

from typing import Any

from coherency_hooks.agents import instructions
from coherency_hooks.agents.memory import State
from coherency_hooks.agents.sight import CONVENTIONS, Sight, mark
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.base.text import quoted, word
from coherency_hooks.derive.facts import Fact
from coherency_hooks.schema.model import NOTES
from coherency_hooks.verdict import ticket
from coherency_hooks.verdict.report import Report
from coherency_hooks.verdict.ticket import Holding, Ticket
from coherency_hooks.verifier import differences, getting, handouts, hidden, notes
from coherency_hooks.verifier.differences import Change, Known
from coherency_hooks.verifier.survey import Survey

_KNOWN = "known "
"""Starts the name under which `values` has what the conversation knows of a field beside its value."""
_NOTE_ROOM = 400
_BUG = "deriving failed, which is a bug; `coherency get -s {}` gives the details"


class CatchUp:
    """Changes `state` and `values` in place."""

    def __init__(self, sight: Sight, state: State, values: dict[str, Any]) -> None:
        self._sight, self._state, self._values = sight, state, values
        self._held = {schema: ticket.decode(text).holdings for schema, text in state.tickets.items()}
        self.changes = instructions.changes(sight, state)
        self.moved = {CONVENTIONS} if self.changes else set()
        """The keys whose inputs changed in this worktree, which a move of HEAD may explain."""
        for schema, survey in sight.surveys:
            keys = {name: source.field.key for name, source in survey.sources.items()}
            if names := [name for name, key in keys.items() if sight.marks[key] != state.marks.get(key)]:
                self._renew(schema, names)
        for key in sight.vanished(state):
            schema, _, name = key.partition(".")
            del state.marks[key]
            if self._held.get(schema, {}).pop(name, None):
                self.changes.append(differences.whole(key, "no longer defined"))
        state.tickets = {schema: Ticket(schema, held).encode() for schema, held in self._held.items() if held}
        self.changes = differences.once(self.changes, sight.setting("enforce"))
        held = [(f"{schema}.{name}", each) for schema, fields in self._held.items() for name, each in fields.items()]
        for unheld in values.keys() - {each.value for _, each in held} - {_KNOWN + key for key, _ in held}:
            del values[unheld]

    def values(self, keys: list[str]) -> dict[str, dict[str, Any]]:
        """By schema and name: the values of those among these fields that were seen to hold in this call."""
        found: dict[str, dict[str, Any]] = {}
        for key in keys:
            schema, _, name = key.partition(".")
            held, seen = self._held.get(schema, {}).get(name), self._state.marks.get(key)
            if key in self._sight.marks and held and seen and seen[:2] == (held.version, ""):
                found.setdefault(schema, {})[name] = self._values[held.value]
        return found

    def _renew(self, schema: str, names: list[str]) -> None:
        held, marks = self._held.setdefault(schema, {}), self._state.marks
        try:
            report, new, survey = getting.get(self._sight.workspace, schema, names)
        except Exception as error:  # one schema's failure, be it a bug of ours, must not silence the others
            self._sight.add_trouble(error if isinstance(error, CoherencyError) else _BUG.format(word(schema)))
            return
        known = {name: each for name in names if name in held and (each := self._known(f"{schema}.{name}"))}
        found = differences.changes(survey, held, new, report, self._values, known)
        for name, source in survey.sources.items():
            key, now = source.field.key, mark(survey, name)
            own = [change for change in found if change.key == key]
            if key in marks and now[-1] not in ("", marks[key][-1]) and not own:
                own = self._since_handed_out(survey, name, new, report)
            if source.problem and source.field.derivable and name not in held:
                own = [differences.unverifiable(key, source.problem)]  # or silence would pass for no change
            unsaid = (differences.DETAIL, differences.MENDED, None if source.origin else differences.INSTRUCTIONS)
            self.changes += [change for change in own if change.group not in unsaid]
            if name in held and held[name].version != source.version and not source.origin:
                self.moved.add(key)
            marks[key] = now
            if name in report.values:
                held[name], self._values[new[name].value] = new[name], report.values[name]
                self._keep_known(key, known.get(name) or Known(hidden.load(survey.store, source.version)))
            elif own and not (source.field.derivable or source.problem):
                held.pop(name, None)  # it has been told. Any other is compared once it can be read again
            elif source.field.shipped and not source.problem:
                marks[key] = ("",)  # its inputs kept changing, so the next call tries again

    def _known(self, key: str) -> Known | None:
        if not (saved := self._values.get(_KNOWN + key)):
            return None
        digests, facts = saved
        return Known(digests, facts and list(map(Fact._make, facts)))

    def _keep_known(self, key: str, known: Known) -> None:
        facts = None if known.facts is None else [fact[:] for fact in known.facts]
        self._values[_KNOWN + key] = (known.hidden, facts)

    def _since_handed_out(self, survey: Survey, name: str, new: dict[str, Holding], report: Report) -> list[Change]:
        """A value can be stored, or fetched, and go stale between two calls of the hook."""
        handed = handouts.load(survey.store.local, survey.sources[name].field.key)
        return differences.changes(survey, {name: handed} if handed else {}, new, report, self._values)


def note_changes(sight: Sight, state: State) -> list[Change]:
    """The notes that it was given and that no longer hold, and those that are new to it."""
    if sight.notes is None or state.notes == {name: entry.value_id for name, entry in sight.notes.items()}:
        return []
    shown, found = notes.read(sight.workspace), []
    current = {label: each.entry.value_id for label, each in shown.items() if each.note.state == "current"}
    for name in sorted(state.notes.keys() | current.keys()):
        note, where = shown[name].note if name in shown else None, ""
        if note and name in current:
            if current[name] == state.notes.get(name):
                continue
            what = ("now " if name in state.notes else "") + quoted(note.text, _NOTE_ROOM)
        elif note and note.state == "stale":
            what, where = "stale, as its inputs changed", differences.named(note.changed)
        else:
            what = "cannot be verified" if note and note.state == "unverifiable" else "removed"
        found.append(Change(f"{NOTES}.{name}", differences.WHOLE, f"note {word(name)}", what, source=where))
    state.notes = current
    return found
