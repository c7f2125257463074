"""Learns from an agent's own actions which files it holds, and which changes are its own."""

import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase

from coherency_hooks.base.cache import Dump
from coherency_hooks.changes.action import WHOLE_FILE, Action, Read, Write
from coherency_hooks.changes.change import Change
from coherency_hooks.changes.files import content
from coherency_hooks.changes.files.comparing import Files
from coherency_hooks.changes.files.content import ABSENT, Content
from coherency_hooks.changes.files.copies import IGNORED
from coherency_hooks.verdict import Holding, Thing
from coherency_hooks.verifier import Holder
lazy from coherency_hooks.changes.files import diffs

_PLANNED = Thing("planned", "writes")
"""In `Holder.copies`: by path, the version before and after each edit that has been announced, and when."""
_LONGEST_CALL = 900
"""Seconds. A file that was last written before that did not change while a tool showed it."""
_LONGEST_SHOWN_LINE = 2000  # agents cut longer lines
_UNKNOWN = Content("unknown")
_MOST_DENIED = 20


class Learner:
    """One holder's files in one worktree, during one call."""

    def __init__(self, files: Files, holder: Holder) -> None:
        self._files, self._holder, self._root = files, holder, files.worktree.repo.root + "/"
        self.own: set[str] = set()
        """The files whose content is all the holder's own doing in this call."""

    def plan(self, action: Action) -> None:
        """Before a call runs. Its edit may reach the disk before the hook of another, parallel call looks."""
        for write in action.writes:
            if write.text is not None or write.apply:
                now = self._files.on_disk(path := self._inside(write.path))
                text = write.apply(now.text) if write.apply and now.text is not None else write.text
                if text is not None:
                    planned = (now.version, content.of_text(text).version, self._files.now.wall)
                    self._holder.copies.setdefault(_PLANNED, {})[path] = planned

    def learn(self, action: Action, untold: Collection[str] = ()) -> list[Change]:
        """After a call. Returns the files that are no longer followed.

        `untold` are those whose last change the holder has yet to hear of.
        """
        self._untold = untold
        if len(paths := action.paths()) > 1:
            self._files.copies.classify(map(self._inside, paths))
        self._adopt_planned()
        adopted = set(self.own)
        for read in action.reads:
            self._read(read, action.began)
        for write in action.writes:
            self._holder.copies.get(_PLANNED, {}).pop(path := self._inside(write.path), None)
            if write.how == "remove":
                self._removed(path, self._inside(write.moved_to))
            elif path not in adopted:
                self._wrote(path, write)
        return self._files.release_oldest(self._holder) if paths else []

    def overwritten(self, action: Action) -> list[Change]:
        """What the call would destroy that the holder has not read. Each version on disk is returned once."""
        found = []
        for write in (each for each in action.writes if each.how in ("replace", "output")):
            thing = self._thing(path := self._inside(write.path))
            if not (held := self._holder.holding(thing)):
                continue
            now, about = self._files.on_disk(path), self._holder.copies.setdefault(thing, {})
            written = "" if write.text is None else content.of_text(write.text).version
            if now.version in (held.value, written, *about.get("denied", ())):
                continue
            change = self._files.describe(path, held.value, now)
            if write.how == "output" and change.reason == IGNORED:
                continue  # a log, which a program of its own has gone on writing
            if now.version == ABSENT and about.get("renamed_to"):
                change = change._replace(cause="renamed", paths=(about["renamed_to"],))
            about["denied"] = [*about.get("denied", ())[-_MOST_DENIED:], now.version]
            found.append(change)
        return found

    def _read(self, read: Read, began: float) -> None:
        path = self._inside(read.path)
        held = self._holder.holding(self._thing(path))
        if shown := self._shown(read, self._files.on_disk(path), held, began):
            self._files.give(self._holder, path, shown)

    def _shown(self, read: Read, now: Content, held: Holding | None, began: float) -> Content | None:
        """What the holder has of a file after a read. None if that is still what it had before."""
        output = None if read.output is None else content.normal(read.output)
        is_whole = read.lines == WHOLE_FILE and read.form != "part"
        if now.version in (ABSENT, content.SPECIAL, content.UNREADABLE):
            was_there = output and is_whole and read.form == "exact" and now.version == ABSENT
            return content.of_text(output or "") if was_there else None
        if now.text is None:
            return now if not held or is_whole else None
        lines = now.text.removesuffix("\n").split("\n")
        # The disk may have moved on since the tool read it. An output that differs shows that, unless it was cut.
        is_fresh = now.changed_at > (began or self._files.now.wall - _LONGEST_CALL)
        if output is not None and is_fresh and not _shows(output, lines[read.lines], is_exact=read.form == "exact"):
            is_uncut = read.form != "part" and max(map(len, lines)) < _LONGEST_SHOWN_LINE
            if is_uncut and read.form == "exact" and (is_whole or not held):
                return _with_part(lines, read.lines, output)
            has_run = not set(_words(output)).isdisjoint(_words(now.text))
            if not held and (began or (is_uncut and has_run)):
                return _UNKNOWN
        is_known = not held or held.value == now.version or self._was_shown_the_change(read, held, lines, output)
        return now if is_known else None

    def _was_shown_the_change(self, read: Read, held: Holding, lines: list[str], output: str | None) -> bool:
        """Whether a read covers all that differs from the version that the holder last read or wrote."""
        first, last, _ = read.lines.indices(len(lines))
        start, end, old = 0, len(lines), self._files.copies.text(held.value)
        if old is not None:
            start, end = diffs.span(before := old.removesuffix("\n").split("\n"), lines)
            if output and read.form != "exact" and start == end and _shows(output, before):
                return False  # the lines were removed after the command had shown them
        if not first <= start <= end <= last or (read.form == "part" and output is None):
            return False
        if output is None or (read.form == "exact" and read.lines == WHOLE_FILE):
            return True
        return _shows(output, lines[max(first, start - 1) : min(last, end + 1)])

    def _wrote(self, path: str, write: Write) -> None:
        now, held = self._files.on_disk(path), self._holder.holding(self._thing(path))
        if not held and (now.version == ABSENT or write.is_blind):
            self.own.add(path)
            return
        text = self._edited(write, held, now) if write.apply else write.text
        can_be_fitted = now.text is not None and self._holder.copies.get(self._thing(path), {}).get("is_text", True)
        if write.apply and held and (held.version == now.version or (text is None and can_be_fitted)):
            return  # the comparison tells of whatever differs
        is_explained = text is None or (now.text is not None and _lines(text) == _lines(now.text))
        is_explained |= now.text is None and now.version != ABSENT and content.may_be_saved_as(text or "", now)
        seen = held.value if held and write.how == "edit" and path in self._untold else ""
        self._files.give(self._holder, path, now if is_explained else content.of_text(text or ""), seen=seen)
        self.own |= {path} if is_explained else set()

    def _edited(self, write: Write, held: Holding | None, now: Content) -> str | None:
        """The text that an edit makes of the one that the holder had."""
        assert write.apply
        original = None if write.original is None else content.of_text(write.original)
        if original and original.text is not None and (not held or held.version == original.version):
            # The tools match more loosely than we do, and each says what it did.
            fitted = write.apply(original.text) if write.text is None else write.text
            return now.text if fitted is None else fitted
        return None if not held or (copy := self._files.copies.text(held.version)) is None else write.apply(copy)

    def _removed(self, path: str, moved_to: str) -> None:
        self.own.add(path)
        for thing in self._holder.things(Files.kind):
            name = thing.name
            is_named = name == path or name.startswith(path + "/") or fnmatchcase(name, path)
            if not is_named or self._files.on_disk(name).version != ABSENT:
                continue
            held, rest = self._holder.holdings[thing], name.removeprefix(path)
            self._holder.release(thing)
            self.own.add(name)
            # `mv a b` makes `b/a` if `b` is a folder.
            names = (
                f"{moved_to}/{os.path.basename(path)}{rest}",
                f"{moved_to}/{os.path.basename(name)}",
                moved_to + rest,
            )
            if moved_to and (new := next((each for each in names if os.path.isfile(self._root + each)), "")):
                self._holder.hold(self._thing(new), held._replace(stamp=content.UNSETTLED))
                self.own.add(new)

    def _adopt_planned(self) -> None:
        planned: dict[str, Dump] = self._holder.copies.get(_PLANNED, {})
        for path, (before, after, at) in list(planned.items()):
            now, held = self._files.on_disk(path), self._holder.holding(self._thing(path))
            if before != after == now.version and (not held or held.version == before):
                self._files.give(self._holder, path, now, seen=held.value if held and path in self._untold else "")
                self.own.add(path)
            if now.version != before or self._files.now.wall - at > _LONGEST_CALL:
                del planned[path]

    def _inside(self, path: str) -> str:
        return path.removeprefix(self._root)

    def _thing(self, path: str) -> Thing:
        return Thing(Files.kind, path)


def _lines(text: str) -> list[str]:
    """Some tools drop the spaces at the end of each line."""
    return [line.rstrip() for line in content.normal(text).rstrip().split("\n")]


def _words(text: str) -> list[str]:
    """The lines that are not blank, without the numbers that `nl`, `cat -n` or `grep -n` put before them."""
    return list(filter(None, map(str.strip, re.sub(r"(?m)^(?: *+\d++[\t:])++", "", text).split("\n"))))


def _shows(output: str, lines: list[str], *, is_exact: bool = False) -> bool:
    text = "\n".join(lines)
    return (
        _lines(output.lstrip()) == _lines(text.lstrip())
        if is_exact
        else "\n".join(_words(text)) in "\n".join(_words(output))
    )


def _with_part(lines: list[str], part: slice, output: str) -> Content:
    """The file as the holder takes it to be: what it was shown, and around that what is on disk."""
    shown = list(lines)
    shown[part] = output.removesuffix("\n").split("\n")
    return content.of_text("\n".join(shown))
