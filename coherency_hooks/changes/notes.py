"""Notes, as things that a conversation holds. A note's version here is the id of its current text."""

from collections.abc import Mapping

from coherency_hooks.base.errors import BadInput
from coherency_hooks.changes.things import Things
from coherency_hooks.store import Entry
from coherency_hooks.verdict import Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.change import NOTE, Cause, Change
lazy from coherency_hooks.verifier import current_notes, show_notes


class Notes(Things):
    kind, announces_new = "note", True
    current: Mapping[str, Entry] | None = None
    """By label. None if the settings are broken."""

    def versions(self) -> Mapping[Thing, str]:
        try:
            self.current = current_notes(self.look) if self.look.histories else {}
        except BadInput as error:
            self.problems.append(str(error))
        return {Thing(self.kind, label): entry.value_id for label, entry in (self.current or {}).items()}

    def is_gone(self, thing: Thing) -> bool:
        return self.current is not None

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        notes, found = show_notes(self.worktree), []
        for thing in sorted(differing):
            held, shown = holder.holding(thing), notes.get(thing.name)
            if shown and shown.note.state == "current":
                if not held or held.value != shown.entry.value_id:
                    found.append(Change(thing, "changed" if held else "added", NOTE, thing.name, new=shown.note.text))
                holder.hold(thing, self.holding(shown.entry.value_id))
            elif held:
                state, paths = (shown.note.state, tuple(shown.note.changed)) if shown else ("", ())
                cause: Cause = "stale" if state == "stale" else "unverifiable" if state == "unverifiable" else "removed"
                found.append(Change(thing, cause, NOTE, thing.name, paths=paths, is_from_files=bool(paths)))
                holder.release(thing)
        return found
