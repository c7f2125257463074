"""The manifest of every field, for any tree. A first build is an update in which everything is new."""

import os
from hashlib import sha256
from typing import Any

from coherency_hooks.base import progress
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import word
from coherency_hooks.manifest import aliases
from coherency_hooks.manifest.closure import Closure
from coherency_hooks.manifest.inputs import FACT, IGNORED, Inputs
from coherency_hooks.manifest.matching import Matcher
from coherency_hooks.manifest.view import View
from coherency_hooks.tree import nodes
from coherency_hooks.tree.nodes import Changes, Tree

_PARTS = ("direct", "facts", "links", "routes", "pulled", "table", "versions", "closure")


class Manifest:
    def __init__(self, matcher: Matcher, state: dict[str, Any] | None = None) -> None:
        self.matcher = matcher
        self.state = state = state or {part: {} for part in _PARTS}
        """Plain data, from which a later process goes on."""
        self._direct: dict[str, tuple[int, int, int, tuple[str, ...]]] = state["direct"]
        """Inputs by their own path: content mask, listing mask, flags and reference finders."""
        self._facts: dict[tuple[str, str], int] = state["facts"]
        self._links: dict[str, tuple[int, set[str], dict[str, int]]] = state["links"]
        self._routes: dict[str, tuple[str, str, tuple[str, ...]]] = state["routes"]
        self._pulled: dict[str, int] = state["pulled"]
        self.table: dict[str, tuple[int, int, str]] = state["table"]
        """Every input and fact: content mask, listing mask and digest."""
        self.versions: dict[str, str] = state["versions"]
        self.closure = Closure(matcher, state["closure"])

    def update(self, tree: Tree, changes: Changes) -> int:
        """Returns the mask of the fields whose inputs moved. The cost follows the changes."""
        first = not self.versions
        added, removed, touched = self._with_aliases(tree, changes)
        moved = self._classify(added, removed)
        for path in [path for path, route in self._routes.items() if not touched.isdisjoint(route[2])]:
            del self._routes[path]
            touched.add(path)

        stale = {path for path in touched if path in self.table} | (added.keys() & self._direct.keys())
        if first or self.closure.outdated(added, removed, touched) or any(map(self._finders, stale)):
            roots = [(path, about[0], about[3]) for path, about in self._direct.items() if about[0] and about[3]]
            pulled = self.closure.update(tree, roots, lambda path: self.route(tree, path))
            stale.update(path for path, _ in pulled.items() ^ self._pulled.items())
            self._pulled.clear()
            self._pulled.update(pulled)

        # In order, which the snapshot then keeps: the kernel looks up neighbours faster.
        for path in progress.track(sorted(stale), "Hashing inputs"):
            moved |= self._enter(tree, path)
        ordered = sorted(self.table.items()) if moved or first else []
        for field in self.matcher.fields:
            bit = self.matcher.bits[field.key]
            if first or moved & bit:
                lines = [f"{path}\0{e[2] if e[0] & bit else ''}\0" for path, e in ordered if (e[0] | e[1]) & bit]
                content = os.fsencode(field.identity + "".join(lines))
                self.versions[field.key] = sha256(content).hexdigest()[:40]
        return moved

    def route(self, tree: Tree, path: str) -> nodes.Route:
        """Where a path leads. Only a listed regular file is known to lead to itself."""
        flags = self._direct[path][2] if path in self._direct else nodes.IS_LINK
        if flags & nodes.IS_SUBMODULE:
            return nodes.Route(path, nodes.SUBMODULE + tree.submodule(path), ())
        if not flags & nodes.IS_LINK:
            return nodes.Route(path, tree.node(path), (path,))
        if path not in self._routes:
            self._routes[path] = (*nodes.follow(tree, path),)
        return nodes.Route(*self._routes[path])

    def watched(self) -> set[str]:
        """Every node and listing that a version depends on."""
        for path in self._routes.keys() - self.table.keys() - self.closure.wanted:
            del self._routes[path]
        content = {path for path, about in self._direct.items() if about[0] or path in self.closure.wanted}
        return content.union(*(route[2] for route in self._routes.values()), *(k[1] for k in self._links.values()))

    def frozen(self) -> Manifest:
        """A copy whose `inputs` and `versions` later updates leave alone."""
        return Manifest(self.matcher, self.state | {"table": dict(self.table), "versions": dict(self.versions)})

    def hops(self, path: str) -> tuple[str, ...]:
        return self._routes[path][2] if path in self._routes else (path,)

    def linked_folders(self) -> dict[str, set[str]]:
        """For each symlink, the nodes and listings behind it."""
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
        unreadable = [(path, e[0], e[2]) for path, e in self.table.items() if e[2].startswith(nodes.UNREADABLE)]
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
        bit, table = self.matcher.bits[key], self.table.items()
        files = {path: digest for path, (content, _, digest) in table if content & bit}
        listed = [path for path, (_, mask, _) in table if mask & bit]
        real = {path: route[0] for path, route in self._routes.items()}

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
        return self._direct[path][3] if path in self._direct else ()

    def _with_aliases(self, tree: Tree, changes: Changes) -> Changes:
        added, removed, touched = dict(changes.added), dict(changes.removed), set(changes.touched)
        todo = {path: flags for path, (flags, hops, _) in self._links.items() if not touched.isdisjoint(hops)}
        for path in [*todo, *(removed.keys() & self._links.keys() - todo.keys())]:
            removed.update(self._links.pop(path)[2])
        todo = {path: flags for path, flags in todo.items() if path not in changes.removed}
        todo.update({path: flags for path, flags in changes.added.items() if flags & nodes.IS_LINK})
        for path, flags in todo.items():
            self._links[path] = (flags, *aliases.expand(tree, self.matcher, path, flags))
            added.update(self._links[path][2])
        for path in [path for path, flags in removed.items() if added.get(path) == flags and path not in changes.added]:
            if path not in changes.removed:
                del added[path], removed[path]
        touched.update(removed, added if self.versions else ())
        return Changes(added, removed, touched)

    def _classify(self, added: dict[str, int], removed: dict[str, int]) -> int:
        """Sort paths into inputs and shape. Returns the mask of the fields whose shape moved."""
        rules, before = self.matcher.rules, dict[tuple[str, str], tuple[bool, str]]()
        for step, paths in ((-1, removed), (1, added)):
            for path, flags in progress.track(paths.items(), "Sorting files"):
                kind = rules.kind(path)
                self._routes.pop(path, None)
                if step < 0:
                    self._direct.pop(path, None)
                elif (masks := self.matcher.masks(path, kind, flags)) != (0, 0):
                    self._direct[path] = (*masks, flags, kind.finders)
                for fact in () if flags & nodes.IS_IGNORED else rules.shape(path, kind):
                    if fact not in before:
                        before[fact] = (fact in self._facts, path)
                    self._facts[fact] = self._facts.get(fact, 0) + step
        moved, users = 0, {name: self.matcher.users(name) for name in {name for name, _ in before}}
        for (name, fact_text), (was, example) in before.items():
            if not self._facts[name, fact_text]:
                del self._facts[name, fact_text]
                moved |= self.table.pop(f"{FACT}{name} {fact_text}", (0, 0))[1]
            elif not was:
                self.table[f"{FACT}{name} {fact_text}"] = (0, users[name], example)
                moved |= users[name]
        return moved

    def _enter(self, tree: Tree, path: str) -> int:
        """Bring one row of the table up to date. Returns the mask of the fields that it moves."""
        content, listed, flags, _ = self._direct.get(path, (0, 0, nodes.IS_LINK, ()))
        content |= self._pulled.get(path, 0)
        real, digest, _ = self.route(tree, path) if content else ("", "", ())
        old = self.table.pop(path, (0, 0, ""))
        if content or listed:
            self.table[path] = (content, listed, digest)
        # A value quotes no ignored file, so whether a file is ignored is part of the version.
        was_hidden, hidden = self.table.pop(IGNORED + path, (0, 0))[1], 0
        if flags & (nodes.IS_IGNORED | nodes.IS_LINK) and nodes.is_file(digest) and not nodes.is_outside(real):
            hidden = content & self.matcher.quoting
            hidden = hidden if hidden and (flags == nodes.IS_IGNORED or not tree.lists(real)) else 0
        if hidden:
            self.table[IGNORED + path] = (0, hidden, path)
        return (old[0] ^ content) | (old[1] ^ listed) | (content if digest != old[2] else 0) | (was_hidden ^ hidden)
