"""The fields' values, as things that a conversation or a ticket holds. Their source is this worktree or the origin."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from coherency_hooks.base.cache import CacheFile, Dump
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput, CoherencyError
from coherency_hooks.base.text import word
from coherency_hooks.changes.things import Things, source_state
from coherency_hooks.schema import NOTES, Field
from coherency_hooks.store import Store
from coherency_hooks.verdict import Evidence, Holding, Reason, Thing, Verdict, decide
from coherency_hooks.verifier import Holder, LiveField, last_handout
lazy from coherency_hooks.changes.change import DETAIL, FIXED, INSTRUCTIONS, ORIGIN, Change
lazy from coherency_hooks.changes.facts import between_facts, in_hidden_parts, with_correction
lazy from coherency_hooks.changes.wording import as_differences
lazy from coherency_hooks.derive import Fact, facts_of
lazy from coherency_hooks.verdict import Difference
lazy from coherency_hooks.verifier import Lookup, Wanted, derived, get, hidden

_HANDOUT = "handout"
"""The kind of a second thing for each field that only a `put` can fill: the value last handed out in the worktree.
Such a value can be stored and go stale between two calls of a hook."""

_FAILED_CONTACT: CacheFile[tuple[Dump, float, str]] = CacheFile("failed-contact", format=1)
"""When it ended, for how many seconds the origin is then not asked, and the problem to report."""
_PAUSE_FACTOR = 20  # times as long as the failed contact took
_LONGEST_PAUSE = 600
_BUG = "deriving failed, which is a bug; `coherency get -s {}` gives the details"
_AGAIN = "again"
"""In `Holder.told`. No state of a source equals it, so the next call compares the field again."""


class _Copy(TypedDict):
    value: Any
    hidden: Mapping[tuple[str, str, str], str] | None
    """The digests of its hidden parts."""
    believed: list[Dump] | None
    """While a file is broken, the facts that the holder believes. They include what that file said before."""


class Values(Things):
    kind, is_enforceable = "value", True

    def versions(self) -> Mapping[Thing, str]:
        self._fields: dict[str, LiveField] = {}
        self._defined: set[str] = set()
        self._failed: set[str] = set()  # schemas
        local, remote, self.now = self.look.definitions, self.look.announced, self.look.now
        scoped = [field.schema for field in remote.definitions.fields.values() if field.origin] if remote else []
        for schema in dict.fromkeys([*local.documents, *local.errors, *scoped]):
            try:
                if schema not in ("", NOTES):
                    self._add_schema(schema)
            except BadInput as error:
                self._failed.add(schema)
                self.problems.append(str(error))
        found = {Thing.value(key): live.version for key, live in self._fields.items()}
        fillable = (key for key, live in self._fields.items() if not live.field.derivable)
        return found | {Thing(_HANDOUT, key): _id(last_handout(self.look.store, key)) for key in fillable}

    def evidence(self, thing: Thing, version: str, held: Holding | None) -> Evidence:
        live = self._fields.get(thing.name) if thing.kind == self.kind else None
        return self.look.evidence(live, held) if live else Evidence(held, version)

    def is_gone(self, thing: Thing) -> bool:
        is_undefined = thing.name not in self._defined and thing.name.partition(".")[0] not in self._failed
        return self.only is None and is_undefined

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        keys, found = {thing.name for thing in differing}, list[Change]()
        by_source: dict[tuple[str, bool], list[str]] = {}
        for live in (live for key, live in self._fields.items() if key in keys):
            by_source.setdefault((live.field.schema, bool(live.origin)), []).append(live.field.name)
        for (schema, _), names in by_source.items():
            try:
                lookup = get(self.worktree, Wanted(schema, names))
            except Exception as error:  # one schema's failure, even a bug of ours, must not silence the others
                self._failed.add(schema)
                self.problems.append(str(error) if isinstance(error, CoherencyError) else _BUG.format(word(schema)))
                continue
            found += [change for name in names for change in _update_field(holder, lookup, name)]
        for thing in (thing for thing in differing if thing.name not in self._fields):
            if (held := holder.holding(thing)) and held.value:
                found.append(Change(thing, "undefined"))
            holder.release(thing)
            holder.release(Thing(_HANDOUT, thing.name))
        return found

    def current(self, holder: Holder, keys: Iterable[str]) -> dict[str, dict[str, Any]]:
        """After `update`: by schema and name, those of these values that the holder holds and that are current."""
        found: dict[str, dict[str, Any]] = {}
        for field in (self._fields[key].field for key in keys if key in self._fields):
            thing = Thing.value(field.key)
            if thing in holder.copies and thing not in holder.told and field.schema not in self._failed:
                found.setdefault(field.schema, {})[field.name] = holder.copies[thing]["value"]
        return found

    def _add_schema(self, schema: str) -> None:
        fields = list(self.look.defined(schema).values())
        self._defined.update(field.key for field in fields)
        fields = [field for field in fields if self.only is None or field.key in self.only]
        if local := [field.name for field in fields if not field.origin]:
            self._fields |= {live.key: live for live in self.look.fields(schema, local).values()}
        if remote := [field.name for field in fields if field.origin]:
            self._fields |= {live.key: live for live in self._at_origin(schema, remote)}

    def _at_origin(self, schema: str, names: list[str]) -> Iterable[LiveField]:
        """Nothing if the origin does not answer, or has not answered a short while ago."""
        cache, began, origin = self.look.store.local, self.worktree.clock(), self.look.origin
        ended, pause, problem = cache.get(_FAILED_CONTACT) or (began, 0, "")
        if began.since(Instant(*ended)) >= pause:
            fields = self.look.fields(schema, names).values()
            if not origin or not any(live.problem.startswith(origin.unconfirmed) for live in fields):
                return fields
            # Git's own message is left out, as it may differ from one attempt to the next.
            problem, now = origin.unconfirmed + ", so origin-scoped values may be out of date", self.worktree.clock()
            cache.save(_FAILED_CONTACT, (tuple(now), min(_PAUSE_FACTOR * now.since(began), _LONGEST_PAUSE), problem))
        self.problems.append(problem)
        return ()


def differences(holder: Holder, lookup: Lookup) -> list[Difference]:
    """For `get --since`: how the values of a `get` differ from those that a ticket holds."""
    found = []
    for name, live in lookup.fields.items():
        held, now = holder.holding(live.thing), lookup.holdings.get(name)
        changes, _ = _compare(lookup, name, held and lookup.look.completed(live, held, now.value if now else ""), None)
        found += changes
    return as_differences(found)


def _update_field(holder: Holder, lookup: Lookup, name: str) -> list[Change]:
    look, live = lookup.look, lookup.fields[name]
    held = holder.holding(thing := Thing.value(live.key))
    held = held if held and held.value else None
    found, copy = _compare(lookup, name, held, holder.copies.get(thing))
    if not live.field.derivable:
        handout, seen = last_handout(look.store, live.key), holder.holding(Thing(_HANDOUT, live.key))
        if seen and seen.version != _id(handout) and not found:
            found, _ = _compare(lookup, name, handout, None)
        holder.hold(Thing(_HANDOUT, live.key), Holding(_id(handout), _id(handout), look.match))
    elif live.problem and not held:
        found = [Change(thing, "unverifiable", reason=live.problem)]  # silence would mean that nothing changed

    # A value that cannot be read just now stays held, to be compared once it can.
    if name in lookup.report.values:
        holder.hold(thing, lookup.holdings[name])
        fresh = _Copy(value=None, hidden=hidden.load(look.store, live.version), believed=None)
        holder.copies[thing] = (copy or fresh) | {"value": lookup.report.values[name]}
    elif not held or (found and not (live.field.derivable or live.problem)):
        holder.release(thing)
        holder.hold(thing, look.holding(live))
    kept_changing = live.field.shipped and not live.problem and name not in lookup.report.values
    holder.told.pop(thing, None)
    if told := _AGAIN if kept_changing else source_state(look.evidence(live, holder.holding(thing)), look.now):
        holder.told[thing] = told

    omitted = (DETAIL, FIXED, None if live.origin else INSTRUCTIONS)  # `Instructions` reports those of this worktree
    is_from_files = bool(held and held.version != live.version and not live.origin)
    inputs = tuple(look.changed(live, held)) if held and found and is_from_files else ()
    return [each._replace(is_from_files=is_from_files, inputs=inputs) for each in found if each.group not in omitted]


def _compare(lookup: Lookup, name: str, held: Holding | None, copy: _Copy | None) -> tuple[list[Change], _Copy | None]:
    """The changes to one field, and what the holder knows of its hidden parts and broken files once it is told."""
    if not held or not held.value:
        return [], None
    live, store, values = lookup.fields[name], lookup.look.store, lookup.report.values
    field, thing, inputs_differ = live.field, Thing.value(live.key), held.version != live.version
    is_same = name in values and lookup.holdings[name].value == held.value
    if is_same and not (inputs_differ and hidden.applies(field)):
        return [], copy
    old, believed = (copy["hidden"], copy["believed"]) if copy else (hidden.load(store, held.version), None)
    new = derived.hidden_digests(store, live) if hidden.applies(field) and name in values else {}
    parts = hidden.differing(old, new or {}) if inputs_differ else {}
    is_in_doubt = inputs_differ and new is None and old != {}
    paths = tuple(lookup.look.changed(live, held) if inputs_differ and (parts or is_in_doubt or not is_same) else ())
    if name not in values:
        found = _without_value(lookup, name, held, paths)
    elif is_same:
        found = in_hidden_parts(field, parts, paths)
    elif (before := _facts_held(store, field, held, copy)) is not None:
        found, still = between_facts(field, before, facts_of(field.schema, field.name, values[name]), paths, parts)
        believed = None if still is None else list(map(tuple, still))
    else:
        found = [Change(thing, "replaced", paths=paths)]
    if field.shipped and name in values and not is_same:
        found = with_correction(found, was_stored=held.derived is False, is_stored=not lookup.holdings[name].derived)
    if is_in_doubt:
        found.append(Change(thing, "hidden part may have changed", paths=paths))
    known = _Copy(value=None, hidden={**(old or {}), **new} if believed and new is not None else new, believed=believed)
    return [change._replace(source=ORIGIN if live.origin else "") for change in found], known


def _without_value(lookup: Lookup, name: str, held: Holding, paths: tuple[str, ...]) -> list[Change]:
    look, live, report = lookup.look, lookup.fields[name], lookup.report.fields[name]
    thing, decision = Thing.value(live.key), decide(look.evidence(live, held), look.now)
    if report.verdict is Verdict.UNVERIFIABLE:
        return [Change(thing, "unverifiable", reason=report.reason)]
    if decision.reason in (Reason.INVALIDATED, Reason.CHANGED) and held.version != live.version:
        return [Change(thing, "stale", paths=paths)]
    return [] if decision.verdict.proceed else [Change(thing, "void", reason=look.judge(live, held).reason)]


def _facts_held(store: Store, field: Field, held: Holding, copy: _Copy | None) -> list[Fact] | None:
    if copy:
        return [Fact(*each) for each in copy["believed"] or facts_of(field.schema, field.name, copy["value"])]
    # The id is a digest, so it proves the value whoever signed the entry.
    entry = next((each for each in store.entries.at(field.key, held.version) if each.value_id == held.value), None)
    value = derived.kept(store, held.version) if derived.about(store, held.version)[0] == held.value else None
    return facts_of(field.schema, field.name, entry.value if entry else value) if entry or value else None


def _id(handout: Holding | None) -> str:
    return " ".join(handout.identity) if handout and handout.value else "none"
