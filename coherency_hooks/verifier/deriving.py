"""Fills misses: derive through the view, validate, and store through the same check as `put`."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput
from coherency_hooks.derive.values import derive_value, validated
from coherency_hooks.manifest.view import View
from coherency_hooks.schema.model import Field
from coherency_hooks.tree.nodes import InputChanged
from coherency_hooks.verdict.ticket import Holding
from coherency_hooks.verifier import hidden, swap
from coherency_hooks.verifier.survey import Source, Survey
from coherency_hooks.verifier.workspace import Workspace
lazy from coherency_hooks.derive.derived import Derived

type Deriver = Callable[[str, View], Any]

WAIT_SECONDS = 600  # for another process's deriver, after which this one derives for itself


class Filler:
    """One `get`'s derived values. They are kept here too, for where they cannot or must not be stored."""

    def __init__(self, workspace: Workspace, schema: str, derive: Deriver | None, began: Instant) -> None:
        self._workspace, self._schema, self._derive, self._began = workspace, schema, derive, began
        self.derived: dict[str, tuple[Holding, Any]] = {}
        self.failures: dict[tuple[str, str], str] = {}
        """By name and version: why a file that is a field's value cannot be one."""

    def is_ready(self, survey: Survey, name: str) -> bool:
        """Whether this call has derived the value that the survey calls for."""
        if name not in self.derived:
            return False
        held, now = self.derived[name][0], survey.holding(name, "")
        return (held.version, held.revocations) == (now.version, now.revocations)

    def fill(self, survey: Survey, names: list[str]) -> bool:
        """Returns whether the survey's versions may be handed out without another look at the tree.

        A view checks every byte against the manifest, so what the package derives is right for the survey's
        version whatever the disk does next. A caller's code may have read the disk itself.
        """
        own = [name for name in names if not self._is_callers(survey.sources[name].field)]
        try:
            accepted = self._derive_and_store(survey, own, "shipped")
            for name in [name for name in names if name not in own]:
                with ExitStack() as stack:
                    if not self._waited_for_value(stack, survey.sources[name]):
                        self._derive_and_store(survey, [name], "callback")
        except InputChanged:
            return False
        return accepted and own == names

    def _is_callers(self, field: Field) -> bool:
        return self._derive is not None and (field.shipped or not field.derivable)

    def _waited_for_value(self, stack: ExitStack, source: Source) -> bool:
        """Of several processes that miss together, one derives. Returns whether another already has."""
        store = self._workspace.store
        if not source.field.cache:
            return False
        try:
            stack.enter_context(files.locked(f"{store.folder}/deriving/{source.version}", WAIT_SECONDS))
        except OSError, files.Busy:
            return False
        return store.standing(store.ledger(), source.field.key, source.version) is not None

    def _derive_and_store(self, survey: Survey, names: list[str], reader: swap.Reader) -> bool:
        values = {}
        for name in names:
            source = survey.sources[name]
            try:
                values[name] = self._value(source)
            except BadInput as error:
                if not source.field.file:
                    raise
                self.failures[name, source.version] = str(error)
        holdings = {name: survey.holding(name, "") for name in values}
        kept = {name: value for name, value in values.items() if survey.sources[name].field.cache}
        refused = []
        try:
            if kept and reader == "shipped":
                result = swap.swap_at(self._workspace, self._schema, survey, kept, holdings)[0]
                refused = [] if result.stored else [result]
            elif kept:
                result = swap.swap(self._workspace, self._schema, kept, holdings, began=self._began, reader=reader)[0]
                refused = [] if result.stored else [result]
        except OSError, files.Busy:
            kept = {}
        if reader == "callback" and values and not kept:  # the caller's code may have read the disk itself
            later = self._workspace.moment(began=self._began).survey(self._schema, list(values), strict=False)
            refused = swap.refusal(self._workspace, self._schema, later, values, holdings, reader)
        if not refused:
            self.derived.update({name: (holdings[name], value) for name, value in values.items()})
        return not refused

    def _value(self, source: Source) -> Any:
        field = source.field
        if self._derive and self._is_callers(field):
            value = self._derive(field.name, _view(source))
            return validated("the derived value", {field.name: value}, source.document)[field.name]
        found = derived(source)
        if hidden.applies(field):
            hidden.save(self._workspace.store, source.version, found.hidden)
        return found.value


def derived(source: Source) -> Derived:
    return derive_value(source.field, source.document, _view(source))


def _view(source: Source) -> View:
    tree, manifest = source.open()
    if manifest.versions.get(source.field.key) != source.version:
        raise InputChanged(source.field.key)
    return manifest.view(tree, source.field.key)
