"""The manifest of every field, for any tree. A first build is an update in which everything is new."""

import os
from hashlib import sha256
from typing import TypedDict

from coherency_hooks.base import progress
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.manifest.indirect import Closure, ClosureState, linked_files
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.manifest.view import FACT, IGNORED, Inputs, View
from coherency_hooks.tree import nodes
from coherency_hooks.tree.nodes import Diff, Tree

type Row = tuple[int, int, str]
"""The mask of the fields that take an input's content, the mask of those that take its existence, and its digest."""
_NO_ROW: Row = (0, 0, "")
_UNLISTED = (0, 0, nodes.IS_LINK, ())  # a path that was not listed may be a symlink


class ManifestState(TypedDict):
    """Plain data, from which a later process continues. Rows are plain tuples, as there is one for each input."""

    direct: dict[str, tuple[int, int, int, tuple[str, ...]]]
    """The inputs that a pattern or a table matches: content mask, listing mask, flags and finders."""
    facts: dict[tuple[str, str], int]
    """By set and fact, how many files show it."""
    links: dict[str, tuple[int, set[str], dict[str, int]]]
    """By symlink: its flags, what it depends on, and the files reached through it."""
    targets: dict[str, tuple[str, str, tuple[str, ...]]]
    """The `Target` of each path that may be a symlink."""
    pulled: dict[str, int]
    """The inputs that other inputs refer to, with their masks."""
    table: dict[str, Row]
    """Every input and fact."""
    versions: dict[str, str]
    closure: ClosureState


class Manifest:
    def __init__(self, matcher: Matcher, state: ManifestState | None = None) -> None:
        if state is None:
            closure = ClosureState(found={}, globs={}, wanted=set(), unreadable=[])
            state = ManifestState(
                direct={}, facts={}, links={}, targets={}, pulled={}, table={}, versions={}, closure=closure
            )
        self.matcher, self.state, self.closure = matcher, state, Closure(matcher, state["closure"])
        self._direct, self._facts, self._links = state["direct"], state["facts"], state["links"]
        self._targets, self._pulled = state["targets"], state["pulled"]
        self.table, self.versions = state["table"], state["versions"]

    def update(self, tree: Tree, diff: Diff) -> int:
        """Returns the mask of the fields whose inputs changed. The cost depends on the size of `diff`."""
        first = not self.versions
        added, removed, touched = self._with_aliases(tree, diff)
        changed = self._classify(added, removed)
        for path in [path for path, (_, _, hops) in self._targets.items() if not touched.isdisjoint(hops)]:
            del self._targets[path]
            touched.add(path)

        stale = {path for path in touched if path in self.table} | (added.keys() & self._direct.keys())
        if first or self.closure.update_globs(added, removed, touched) or any(map(self._finders, stale)):
            roots = [(path, mask, finders) for path, (mask, _, _, finders) in self._direct.items() if mask and finders]
            pulled = self.closure.update(tree, roots, lambda path: self.follow(tree, path))
            stale.update(path for path, _ in pulled.items() ^ self._pulled.items())
            self._pulled.clear()
            self._pulled.update(pulled)

        # The snapshot keeps this order, and the kernel looks up neighbouring paths faster.
        for path in progress.track(sorted(stale), "Hashing inputs"):
            changed |= self._update_row(tree, path)
        for path in self._targets.keys() - self.table.keys() - self.closure.wanted:
            del self._targets[path]
        ordered = sorted(self.table.items()) if changed or first else []
        for field in self.matcher.fields:
            bit = self.matcher.bits[field.key]
            if first or changed & bit:
                lines = [
                    f"{path}\0{digest if read & bit else ''}\0"
                    for path, (read, listed, digest) in ordered
                    if (read | listed) & bit
                ]
                content = os.fsencode(field.identity + "".join(lines))
                self.versions[field.key] = sha256(content).hexdigest()[:40]
        return changed

    def follow(self, tree: Tree, path: str) -> nodes.Target:
        """Where a path leads. Only a listed regular file is known to lead to itself."""
        _, _, flags, _ = self._direct.get(path, _UNLISTED)
        if flags & nodes.IS_SUBMODULE:
            return nodes.Target(path, nodes.SUBMODULE + tree.submodule(path), ())
        if not flags & nodes.IS_LINK:
            return nodes.Target(path, tree.node(path), (path,))
        if path not in self._targets:
            self._targets[path] = (*nodes.follow(tree, path),)
        return nodes.Target(*self._targets[path])

    def watched(self) -> set[str]:
        """Every node and listing that a version depends on."""
        content = {path for path, (mask, _, _, _) in self._direct.items() if mask or path in self.closure.wanted}
        return content.union(*map(self.hops, self._targets), *self.linked_folders().values())

    def copy(self) -> Manifest:
        """A read-only copy. Later updates of this manifest do not change its inputs, versions or views."""
        state, closure = self.state.copy(), self.state["closure"].copy()
        closure["found"] = dict(closure["found"])
        closure["globs"] = {glob: (regex, set(found)) for glob, (regex, found) in closure["globs"].items()}
        state["table"], state["versions"] = dict(self.table), dict(self.versions)
        state["targets"], state["closure"] = dict(self._targets), closure
        return Manifest(self.matcher, state)

    def hops(self, path: str) -> tuple[str, ...]:
        return nodes.Target(*self._targets[path]).hops if path in self._targets else (path,)

    def linked_folders(self) -> dict[str, set[str]]:
        """For each symlink, the nodes and listings that were read through it."""
        return {link: hops for link, (_, hops, _) in self._links.items()}

    def inputs(self, key: str) -> Inputs:
        bit = self.matcher.bits.get(key, 0)
        return {
            path: digest if content & bit or path[0] == FACT else ""
            for path, (content, listed, digest) in self.table.items()
            if (content | listed) & bit
        }

    def problems(self, folders: dict[str, str]) -> dict[str, str]:
        """Why fields cannot be verified, given the tree's unreadable folders."""
        unreadable = [
            (path, mask, why) for path, (mask, _, why) in self.table.items() if why.startswith(nodes.UNREADABLE)
        ]
        unreadable += self.closure.unreadable
        for folder, why in folders.items():
            unreadable.append((folder, -1 if folder[0] == "/" else self.matcher.reaching(folder[:-1]), why))
        return {
            key: f"cannot read {word(path)} ({why.removeprefix(nodes.UNREADABLE)}); make it readable, or ignore it"
            for path, mask, why in unreadable
            for key, bit in self.matcher.bits.items()
            if mask & bit
        }

    def view(self, tree: Tree, key: str) -> View:
        self.matcher.rules()  # the shipped derivers would otherwise read the tables, and not their cached copy
        bit, table = self.matcher.bits[key], self.table.items()
        files = {path: digest for path, (content, _, digest) in table if content & bit}
        listed = [path for path, (_, mask, _) in table if mask & bit]
        real = {path: target for path, (target, _, _) in self._targets.items()}

        def read(path: str) -> bytes:
            if nodes.is_outside(real.get(path, path)):
                raise BadInput(f"{word(path)} lies outside the repository, so its content enters no value")
            if not nodes.is_file(files[path]):
                raise BadInput(f"{word(path)} cannot be read as a file ({files[path].partition(':')[0]})")
            return tree.read(real.get(path, path), files[path])

        ignored = {path.removeprefix(IGNORED) for path in listed if path.startswith(IGNORED)}
        facts = [path[1:].partition(" ")[2] for path in listed if path[0] == FACT and not path.startswith(IGNORED)]
        return View(files, (path for path in listed if path[0] != FACT), facts, self.closure.edges(), read, ignored)

    def _finders(self, path: str) -> tuple[str, ...]:
        *_, finders = self._direct.get(path, _UNLISTED)
        return finders

    def _with_aliases(self, tree: Tree, diff: Diff) -> Diff:
        added, removed, touched = dict(diff.added), dict(diff.removed), set(diff.touched)
        todo = {path: flags for path, (flags, hops, _) in self._links.items() if not touched.isdisjoint(hops)}
        for path in [*todo, *(removed.keys() & self._links.keys() - todo.keys())]:
            _, _, reached = self._links.pop(path)
            removed.update(reached)
        todo = {path: flags for path, flags in todo.items() if path not in diff.removed}
        todo.update({path: flags for path, flags in diff.added.items() if flags & nodes.IS_LINK})
        for path, flags in todo.items():
            hops, reached = linked_files(tree, self.matcher, path, flags)
            self._links[path] = (flags, hops, reached)
            added.update(reached)
        for path in [path for path, flags in removed.items() if added.get(path) == flags]:
            if path not in diff.added and path not in diff.removed:  # an alias that is still there
                del added[path], removed[path]
        touched.update(removed, added if self.versions else ())
        return Diff(added, removed, touched)

    def _classify(self, added: dict[str, int], removed: dict[str, int]) -> int:
        """Sort paths into inputs and shape. Returns the mask of the fields whose shape changed."""
        rules, before = self.matcher.rules, dict[tuple[str, str], tuple[bool, str]]()
        ranked = rules().ranking(self._facts) if added or removed else []
        for step, paths in ((-1, removed), (1, added)):
            for path, flags in progress.track(paths.items(), "Sorting files"):
                kind = rules().kind(path)
                self._targets.pop(path, None)
                if step < 0:
                    self._direct.pop(path, None)
                elif (masks := self.matcher.masks(path, kind, flags)) != (0, 0):
                    self._direct[path] = (*masks, flags, kind.finders)
                for fact in () if flags & nodes.IS_IGNORED else rules().shape(path, kind):
                    if fact not in before:
                        before[fact] = (fact in self._facts, path)
                    self._facts[fact] = self._facts.get(fact, 0) + step
        # The ranking follows from the counts, so it is the same however the tree came to be.
        if before and (ranking := rules().ranking(self._facts)) != ranked:
            example = next(path for (_, text), (_, path) in before.items() if text.startswith("core-language:"))
            before |= {fact: (fact in ranked, example) for fact in (*ranked, *ranking)}
            self._facts |= dict.fromkeys(ranked, 0) | dict.fromkeys(ranking, 1)
        changed, users = 0, {name: self.matcher.using_set(name) for name in {name for name, _ in before}}
        for (name, fact_text), (was, example) in before.items():
            if not self._facts[name, fact_text]:
                del self._facts[name, fact_text]
                _, listed, _ = self.table.pop(f"{FACT}{name} {fact_text}", _NO_ROW)
                changed |= listed
            elif not was:
                self.table[f"{FACT}{name} {fact_text}"] = (0, users[name], example)
                changed |= users[name]
        return changed

    def _update_row(self, tree: Tree, path: str) -> int:
        """Bring one row of the table up to date. Returns the mask of the fields for which it changed."""
        content, listed, flags, _ = self._direct.get(path, _UNLISTED)
        content |= self._pulled.get(path, 0)
        real, digest, _ = self.follow(tree, path) if content else ("", "", ())
        old_content, old_listed, old_digest = self.table.pop(path, _NO_ROW)
        if content or listed:
            self.table[path] = (content, listed, digest)
        # A value shows only names from an ignored file, so whether a file is ignored is part of the version.
        (_, was_hidden, _), hidden = self.table.pop(IGNORED + path, _NO_ROW), 0
        if flags & (nodes.IS_IGNORED | nodes.IS_LINK) and nodes.is_file(digest) and not nodes.is_outside(real):
            hidden = content & self.matcher.derived_from_content
            hidden = hidden if hidden and (flags == nodes.IS_IGNORED or not tree.lists(real)) else 0
        if hidden:
            self.table[IGNORED + path] = (0, hidden, path)
        edited = content if digest != old_digest else 0
        return (old_content ^ content) | (old_listed ^ listed) | edited | (was_hidden ^ hidden)
