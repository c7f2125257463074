"""The packages that a holder has touched, with the commands and tools that their own files declare.

The repository's values have the root's commands and tools, and every package's dependencies.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from coherency_hooks.base.cache import Dump
from coherency_hooks.base.digests import digest
from coherency_hooks.base.errors import CoherencyError
from coherency_hooks.base.files import folders_above
from coherency_hooks.changes.things import Things
from coherency_hooks.verdict import Holding, Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.change import DETAIL, FIXED, INSTRUCTIONS, Change
lazy from coherency_hooks.changes.facts import between_facts
lazy from coherency_hooks.derive import Fact, facts_of
lazy from coherency_hooks.tree.nodes import InputChanged
lazy from coherency_hooks.verifier import Chosen, derived, hidden, packages

FOLDER = "folder"
"""The kind of a folder in which the holder has worked. Such a holding is never compared."""
_TOUCHED = Thing("touched", "folders")
_FIELDS = ("conventions", "stack")


def touched_folders(holder: Holder) -> set[str]:
    """The root, the folders in which it has worked or holds a file, and those between."""
    found = {"", *_places(holder)}
    return found.union(*map(folders_above, found))


def _places(holder: Holder) -> set[str]:
    things = holder.holdings
    return {name.rpartition("/")[0] if kind == "file" else name for kind, name in things if kind in ("file", FOLDER)}


class Packages(Things):
    kind = "package"

    def versions(self) -> Mapping[Thing, str]:
        fields, versions = self.look.definitions.fields, self.look.versions
        keys = [f"profile.{name}" for name in (*_FIELDS, "topology")]
        is_shipped = all(key in fields and fields[key].shipped and not fields[key].origin for key in keys)
        is_readable = (
            is_shipped and not self.look.definitions.errors.get("") and not any(map(versions.problems.get, keys))
        )
        return {_TOUCHED: " ".join(versions.fields[key] for key in keys)} if is_readable else {}

    @cached_property
    def folders(self) -> set[str] | None:
        """Those of all packages. None if they are not known."""
        with suppress(CoherencyError, InputChanged):
            return packages.all_folders(self.look)
        return None

    def differing(self, holder: Holder) -> list[Thing]:
        held = holder.holding(_TOUCHED)
        return [_TOUCHED] if self.found and (not held or held.version != self._version(holder)) else []

    def update(self, holder: Holder, differing: list[Thing]) -> list[Change]:
        found = []
        touched = touched_folders(holder) - {""}
        if touched and self.folders is None:
            return []
        own = touched & (self.folders or set()) if touched else set()
        try:
            for folder in sorted(own):
                found += self._update_package(holder, Thing(self.kind, folder))
        except CoherencyError, InputChanged:
            return found  # the next call tries again
        for thing in [thing for thing in holder.things(self.kind) if thing.name not in own]:
            holder.release(thing)
        holder.hold(_TOUCHED, self.holding(self._version(holder)))
        return found

    @cached_property
    def _inputs(self) -> dict[str, list[tuple[str, str]]]:
        """By package: the inputs inside it, with their digests."""
        found: dict[str, list[tuple[str, str]]] = {folder: [] for folder in self.folders or ()}
        for path, each in sorted({*(*self.look.versions.inputs(f"profile.{name}").items() for name in _FIELDS)}):
            for folder in found.keys() & folders_above(path):
                found[folder].append((path, each))
        return found

    def _version(self, holder: Holder) -> str:
        return digest(ascii([self.found[_TOUCHED], sorted(_places(holder))]).encode())[:32]

    def _update_package(self, holder: Holder, thing: Thing) -> list[Change]:
        """Its holding's `value` is a digest of its own inputs. It is derived again only if they have changed."""
        held, version, prefix = holder.holding(thing), self.found[_TOUCHED], thing.name + "/"
        if held and held.version == version:
            return []
        value = digest(ascii(self._inputs.get(thing.name)).encode())[:32]
        found = []
        if not held or held.value != value:
            old: dict[str, Dump] = holder.copies.get(thing, {})
            new: dict[str, Dump] = {}
            whole = self.look.fields("profile", _FIELDS)
            for name, live in packages.narrowed(whole, Chosen(thing.name, self.folders or ())).items():
                derivation, digests = derived.derive(self.look.store, live)
                facts = [fact for fact in facts_of("profile", name, derivation) if fact.source.startswith(prefix)]
                digests = {label: each for label, each in digests.items() if label[2].startswith(prefix)}
                believed = None
                if name in old:
                    before, parts = [Fact(*each) for each in old[name][0]], hidden.differing(old[name][1], digests)
                    changes, believed = between_facts(live.field, before, facts, (), parts)
                    found += [each for each in changes if each.group not in (DETAIL, FIXED, INSTRUCTIONS)]
                new[name] = (list(map(tuple, believed or facts)), digests)
            holder.copies[thing] = new
        holder.hold(thing, Holding(version, value, self.match))
        return [change._replace(is_from_files=True) for change in found]
