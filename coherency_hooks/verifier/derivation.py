"""Fills the misses of one `get`: derives each value through its view, and stores it with the checks of `put`."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

from coherency_hooks.base import files
from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import BadInput
from coherency_hooks.schema import Field
from coherency_hooks.store import value_id
from coherency_hooks.tree.nodes import InputChanged
from coherency_hooks.verdict import Holding
from coherency_hooks.verifier import derived
from coherency_hooks.verifier.live import LiveField
from coherency_hooks.verifier.look import Look, Worktree
lazy from coherency_hooks.derive import validated
lazy from coherency_hooks.manifest import View
lazy from coherency_hooks.verifier.storing import Offer, refusal, store_values

type Deriver = Callable[[str, View], Any]

WAIT_SECONDS = 600  # for another process's deriver, after which this one derives for itself


class Derivation:
    def __init__(self, worktree: Worktree, derive: Deriver | None, began: Instant) -> None:
        self._worktree, self._derive, self._began = worktree, derive, began
        self._derived_for: dict[str, Holding] = {}
        self.values: dict[str, Any] = {}
        """By name. They are kept here too, since some cannot or must not be stored."""
        self.failures: dict[tuple[str, str], str] = {}
        """By name and version: why the file of an `x-file` field cannot be used."""

    def holding(self, look: Look, live: LiveField) -> Holding | None:
        """None unless this call has derived the value for the look's version."""
        held, now = self._derived_for.get(name := live.field.name), look.holding(live)
        if held is None or (held.version, held.revocations) != (now.version, now.revocations):
            return None
        return now._replace(value=value_id(self.values[name]), derived=held.derived)

    def has_tried(self, look: Look, live: LiveField) -> bool:
        return self.holding(look, live) is not None or (live.field.name, live.version) in self.failures

    def fill(self, look: Look, fields: Mapping[str, LiveField]) -> bool:
        """Returns whether the look's versions may be handed out without another look at the tree.

        A view checks every byte against the manifest, so what the package derives is right for the look's
        version whatever the disk does next. A caller's code may have read the disk itself.
        """
        own = {name: live for name, live in fields.items() if not (self._derive and _takes_deriver(live.field))}
        try:
            is_accepted = self._derive_own(look, own)
            for name, live in fields.items():
                if self._derive and name not in own:
                    self._derive_callers(look, live, self._derive)
        except InputChanged:
            return False
        return is_accepted and own == fields

    def _derive_own(self, look: Look, fields: Mapping[str, LiveField]) -> bool:
        values = {}
        for name, live in fields.items():
            try:
                values[name], _ = derived.derive(look.store, live)
            except BadInput as error:
                if not live.field.file:
                    raise
                self.failures[name, live.version] = str(error)
        offers = [
            Offer(fields[name], value, look.holding(fields[name], is_derived=True)) for name, value in values.items()
        ]
        with suppress(OSError, files.Busy):
            kept = [offer for offer in offers if offer.live.field.cache]
            if kept and not store_values(self._worktree, look, kept, "package").stored:
                return False
        self._accept(offers)
        return True

    def _derive_callers(self, look: Look, live: LiveField, derive: Deriver) -> None:
        """Of several processes that miss together, one derives."""
        name, store = live.field.name, look.store
        with ExitStack() as stack:
            with suppress(OSError, files.Busy):
                if live.field.cache:
                    stack.enter_context(files.locked(f"{store.folder}/deriving/{live.version}", WAIT_SECONDS))
                    if store.served(store.read_ledger(), live.key, live.version):
                        return
            value = validated("the derived value", {name: derive(name, live.versions.view(live.key))}, live.document)
            later = self._worktree.look(began=self._began)
            offer = Offer(later.fields(live.field.schema, [name], strict=False)[name], value[name], look.holding(live))
            if refusal(self._worktree, later, [offer], "callback") is not None:
                return
            with suppress(OSError, files.Busy):
                if live.field.cache and not store_values(self._worktree, later, [offer], "callback").stored:
                    return
            self._accept([offer])

    def _accept(self, offers: list[Offer]) -> None:
        for live, value, held in offers:
            self.values[live.field.name], self._derived_for[live.field.name] = value, held


def _takes_deriver(field: Field) -> bool:
    """Whether a caller's deriver applies. It does not where a file or a list of paths is the value."""
    return field.shipped or not field.derivable
