"""Brings a snapshot up to date. Only what changed is listed, hashed or parsed again."""

from typing import Any

from coherency_hooks.base.clock import Instant
from coherency_hooks.base.errors import Unverifiable
from coherency_hooks.git.repo import ignore_environment
from coherency_hooks.manifest.build import Manifest
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.schema.model import Definitions, Field, Notes
from coherency_hooks.store.store import Store
from coherency_hooks.tree import nodes, stats
from coherency_hooks.tree.checkouts import Checkouts
from coherency_hooks.tree.live import LiveTree
from coherency_hooks.tree.watch import Watch
from coherency_hooks.verifier import transients
from coherency_hooks.verifier.snapshot import Summary
from coherency_hooks.verifier.tables import Tables
lazy from coherency_hooks.git import worktree
lazy from coherency_hooks.manifest import definitions


class Scan:
    def __init__(self, store: Store, identity: tuple[str, ...], saved: list[Any] | None) -> None:
        self.repo = repo = store.repo
        self.tables, self.unsaved = Tables(store), False
        if saved:
            self.summary, state = Summary._make(saved[0]), saved[1]
        else:
            self.summary = Summary(identity, (), {}, {}, set(), ([], {}, {}, {}), {}, {}, {}, {}, 0, (0, 0, ""))
            state = {"hash": worktree.hash_name(repo), "seen": {}, "definition_hops": set()}
            state |= {"left": {}, "private": set()}
        watch = self._watch = Watch(repo.root, state["hash"])
        watch.signatures, watch.loose, watch.racy = self.summary[2:5]
        watch.seen, watch.private = state["seen"], state["private"]
        self.tree = LiveTree(watch, Checkouts(repo, state.get("checkouts")), state.get("folders"))
        self.definitions = Definitions.restore(self.summary.definitions)
        self.manifest = Manifest(Matcher(self.definitions.fields.values(), self.tables.rules), state.get("manifest"))
        self._definition_hops: set[str] = state["definition_hops"]
        self._left: dict[str, tuple[int, list[str]]] = state["left"]
        """By field: when, by ctime, it was last seen to lose inputs, and which."""

    def state(self) -> dict[str, Any]:
        return {
            "hash": self._watch.hash_name,
            "seen": self._watch.seen,
            "checkouts": self.tree.checkouts.state,
            "folders": self.tree.folders,
            "manifest": self.manifest.state,
            "definition_hops": self._definition_hops,
            "left": self._left,
            "private": self._watch.private,
        }

    def refresh(self, suspects: list[str] | None, notes: Notes | None) -> None:
        """`suspects` are the paths whose `lstat` moved, if the caller has just looked."""
        watch, old, environment = self._watch, self.summary, ignore_environment()
        notes = old.notes if notes is None else notes
        if suspects is None:
            suspects = stats.suspects(watch.root, watch.signatures, watch.loose)
        racy = len(watch.racy)
        recheck = {*suspects, *watch.racy}
        before = {path: watch.signatures.get(path) for path in recheck}
        touched = watch.recheck(recheck)
        written = [path for path, signature in before.items() if watch.signatures.get(path) != signature]

        summary = old
        if touched or not old.environment or environment != old.environment or notes != old.notes:
            summary = self._rebuild(touched, notes, environment != old.environment)
            summary = summary._replace(environment=environment, notes=notes)
        if summary is not old or written:
            newest = max(watch.signatures.values(), default=(0,))[0]
            unmoved = summary.versions is old.versions and all(path[-1] == "/" for path in written)
            summary = summary._replace(newest=newest, stamps=old.stamps if unmoved else self._stamps())
        self.unsaved |= summary is not old or len(watch.racy) != racy
        self.summary = summary

    def hashed_at(self, instant: Instant) -> None:
        """Note that no digest is older than this."""
        self.summary, self.unsaved = self.summary._replace(hashed=instant[:]), True

    def _rebuild(self, touched: set[str], notes: Notes, everything: bool) -> Summary:
        summary, watch = self.summary, self._watch
        listed_at = max((watch.signatures.get(path, (0,))[0] for path in touched if path[-1] == "/"), default=0)
        fields = self.definitions.fields
        if everything or notes != summary.notes or not touched.isdisjoint(self._definition_hops):
            self._define(notes)
            summary = summary._replace(definitions=self.definitions.dump())
        fresh = list(self.definitions.fields.values()) != list(fields.values())
        if fresh:
            self.manifest = Manifest(Matcher(self.definitions.fields.values(), self.tables.rules))
        changes = self.tree.update(touched, self.manifest.matcher.enter, everything=everything or fresh)
        left = [(path, self.manifest.table[path]) for path in changes.removed if path in self.manifest.table]
        moved = self.manifest.update(self.tree, nodes.Changes(dict(self.tree.files()), {}, set()) if fresh else changes)
        for key, bit in self.manifest.matcher.bits.items():
            if paths := [path for path, row in left if (row[0] | row[1]) & bit]:
                self._left[key] = (listed_at, paths[:20])
        if fresh or moved or changes.added or changes.removed or changes.touched - self.manifest.table.keys():
            watch.keep_only(self.tree.watched() | self.manifest.watched() | self._definition_hops)
        problems = self.manifest.problems(self.tree.unreadable())
        return summary._replace(versions=dict(self.manifest.versions), problems=problems)

    def _define(self, notes: Notes) -> None:
        # No folder walked yet: schemas count even if Git ignores them, and they steer the walk.
        disk = LiveTree(self._watch, self.tree.checkouts)
        try:
            self.definitions, self._definition_hops = definitions.read(disk, notes)
        except PermissionError as error:
            raise Unverifiable(f"cannot read .coherency ({error}); make it readable") from None

    def _stamps(self) -> dict[str, int]:
        """By field, a number that moves when any of its inputs is written."""
        by_mask: dict[int, int] = {}
        signatures, hops = self._watch.signatures, self.manifest.hops
        for path, (mask, _, _) in self.manifest.table.items():
            for hop in hops(path) if mask else ():
                by_mask[mask] = by_mask.get(mask, 0) + sum(signatures.get(hop, ()))
        bits = self.manifest.matcher.bits.items()
        return {key: sum(n for mask, n in by_mask.items() if mask & bit) % (1 << 48) for key, bit in bits}

    def written_since(self, key: str, ctime: int) -> list[str]:
        """The field's inputs that were written after a ticket's `newest`."""
        signatures, bit = self._watch.signatures, self.manifest.matcher.bits.get(key, 0)
        inputs = (path for path, row in self.manifest.table.items() if row[0] & bit)
        return [p for p in inputs if any(signatures.get(hop, (0,))[0] > ctime for hop in self.manifest.hops(p))]

    def came_and_went(self, field: Field, ctime: int) -> list[str]:
        """Inputs seen to vanish since then or, failing that, the folders in which one may have done so unseen."""
        at, paths = self._left.get(field.key, (0, []))
        return list(paths) if at > ctime else transients.folders(self.tree, self.manifest, field, ctime)

    def is_private(self, key: str) -> bool:
        """Whether the field has an input that not every user may read."""
        private, bit = self._watch.private, self.manifest.matcher.bits.get(key, 0)
        folders = tuple(path for path in private if path[-1] == "/")
        inputs = (path for path, row in self.manifest.table.items() if (row[0] | row[1]) & bit) if private else ()
        return any(hop in private or hop.startswith(folders) for path in inputs for hop in self.manifest.hops(path))
