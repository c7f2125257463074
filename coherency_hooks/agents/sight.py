"""One look at all that an agent may hold. While nothing moves, this is the whole of a hook's work."""

from coherency_hooks.agents.memory import FOLDER, State
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput, Unverifiable
from coherency_hooks.schema.model import NOTES
from coherency_hooks.store import notes as stored_notes
from coherency_hooks.store.entries import Entry
from coherency_hooks.verifier import handouts, notes
from coherency_hooks.verifier.origin import UNCONFIRMED
from coherency_hooks.verifier.survey import Survey
from coherency_hooks.verifier.workspace import Moment, Workspace

CONVENTIONS = "profile.conventions"

_FAILED = FOLDER + "/failed-contact"
_PAUSE_FACTOR = 20
"""After a failed contact the origin is left alone for this many times as long as the contact took."""
_LONGEST_PAUSE = 600


class Sight:
    def __init__(self, workspace: Workspace, *, enforced_only: bool = False) -> None:
        self.workspace, self.enforced_only = workspace, enforced_only
        self.moment: Moment | None = None
        self.surveys: list[tuple[str, Survey]] = []
        self.marks: dict[str, tuple[str, ...]] = {}
        self.defined: set[str] = set()
        self.broken: set[str] = set()
        """The schemas that could not be looked at."""
        self.troubles: list[str] = []
        self.instructions = ""
        """The version of the worktree's conventions, which covers every instruction file and import."""
        self.notes: dict[str, Entry] | None = None
        """The current ones. None if they were not looked at."""
        try:
            self._look()
        except Unverifiable as error:
            self.moment, self.surveys, self.marks = None, [], {}
            self.add_trouble(error)

    def setting(self, name: str) -> list[str]:
        return list(self.moment.definitions.settings.get(name, ())) if self.moment else []

    def vanished(self, state: State) -> list[str]:
        """The keys of fields that no schema defines any more."""
        keys = self.setting("enforce") if self.enforced_only or not self.moment else state.marks
        gone = (key for key in keys if key in state.marks and key not in self.defined)
        return [key for key in gone if key.partition(".")[0] not in self.broken]

    def agrees_with(self, state: State) -> bool:
        if not self.marks.items() <= state.marks.items() or self.vanished(state):
            return False
        if self.instructions not in ("", state.instructions[0]):
            return False
        given = state.notes if self.notes is None else {n: e.value_id for n, e in self.notes.items()}
        return self.enforced_only or (self.troubles == state.troubles and given == state.notes)

    def add_trouble(self, problem: object) -> None:
        if str(problem) not in self.troubles:
            self.troubles.append(str(problem))

    def _look(self) -> None:
        written = None if self.enforced_only else stored_notes.read(self.workspace.store)
        self.moment = moment = self.workspace.moment(notes=None if written is None else stored_notes.patterns(written))
        if (field := moment.definitions.fields.get(CONVENTIONS)) and field.shipped:
            wanted = not self.enforced_only or CONVENTIONS in self.setting("enforce")
            self.instructions = moment.summary.versions[CONVENTIONS] if wanted else ""
        remote = moment.origin.definitions.fields.values() if moment.origin else ()
        schemas = [
            *moment.definitions.documents,
            *moment.definitions.errors,
            *(f.schema for f in remote if f.origin),
        ]
        for schema in dict.fromkeys(schemas):
            try:
                if schema not in ("", NOTES):
                    self._survey(moment, schema)
            except BadInput as error:
                self.broken.add(schema)
                self.add_trouble(error)
        try:
            self.notes = None if written is None else notes.current(moment, written)
        except BadInput as error:
            self.add_trouble(error)

    def _survey(self, moment: Moment, schema: str) -> None:
        fields = list(moment.fields(schema).values())
        self.defined.update(field.key for field in fields)
        if self.enforced_only:
            fields = [field for field in fields if field.key in self.setting("enforce")]
        if local := [field.name for field in fields if not field.origin]:
            self._add(schema, moment.survey(schema, local))
        if remote := [field.name for field in fields if field.origin]:
            self._survey_origin(moment, schema, remote)

    def _survey_origin(self, moment: Moment, schema: str, names: list[str]) -> None:
        cache, began = moment.store.local, self.workspace.clock()
        if (failed := cache.get(_FAILED)) and began.since(Instant(*failed[0])) < failed[1]:
            self.add_trouble(failed[2])
            return
        survey = moment.survey(schema, names)
        problems = (source.problem for source in survey.sources.values())
        if failure := next((each for each in problems if each.startswith(UNCONFIRMED)), ""):
            # Git's own message may differ from one attempt to the next.
            trouble = failure.partition(": ")[0] + ", so origin-scoped values may be out of date"
            ended = self.workspace.clock()
            cache.save(_FAILED, (ended[:], min(_PAUSE_FACTOR * ended.since(began), _LONGEST_PAUSE), trouble))
            self.add_trouble(trouble)
        else:
            self._add(schema, survey)

    def _add(self, schema: str, survey: Survey) -> None:
        self.surveys.append((schema, survey))
        self.marks.update({source.field.key: mark(survey, name) for name, source in survey.sources.items()})


def mark(survey: Survey, name: str) -> tuple[str, ...]:
    """While this stays the same, so does all that can be said of the field.

    The last part names the value last handed out in this worktree, if only a `put` can supply one.
    """
    source, ledger, entry = survey.sources[name], survey.ledger, survey.entry(name)
    handed = None if source.field.derivable else handouts.load(survey.store.local, source.field.key)
    stored = entry.value_id if entry else ledger.replacement(source.field.key, source.version)[1]
    about = (source.version, source.problem, ledger.log, ledger.revocations(source.field.key))
    return (*about, stored, str(bool(entry)), " ".join(handed[:4]) if handed and handed.value else "")
