"""Merges our hooks into one settings file of an agent, and removes them again. Everything else in it stays."""

import errno
import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from coherency_hooks.agents.adapters import ADAPTERS
from coherency_hooks.agents.install import jsonedit
from coherency_hooks.base import files, formats, platform
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.formats import Json
from coherency_hooks.base.text import word


class _Handler(NamedTuple):
    event: str
    place: list[str | int]
    """Its path in the JSON document: "hooks", the event, an index and, in a group, "hooks" and another index."""
    command: str


@dataclass(frozen=True)
class SettingsFile:
    agent: str
    path: str
    shown: str
    """Its name in messages."""
    command: str
    backup: str
    """Where to keep its text from before the merge, since only that shows whether it had an empty list."""
    former_command: str = ""
    """What an earlier release wrote in place of `command`."""
    users_call: str = ""
    """A command that contains this is the user's own call to us. We neither add a second one nor remove it."""
    root: str = ""
    """For a project's file, the working tree, which no symlink may point out of. Empty for the user's file."""

    def install(self) -> None:
        before, after = self.before_and_after()
        if after != before:
            if not self._has_ours(before):
                self._set_backup(before)
            self._write(after)

    def uninstall(self) -> bool:
        """Returns whether it changed the file. Raises BadInput if our hooks stay in it."""
        try:
            now = self._read()
            if now is None or not self._has_ours(now):
                self._set_backup(None)
                return False
            self._refuse_read_only()
        except BadInput, PermissionError:
            if self._mentions_ours():
                raise BadInput(f"{self.shown} cannot be edited; remove our hooks from it by hand") from None
            return False
        original = files.read(self.backup)
        after = self._without_ours(original if original is not None and self._merged(original) == now else now)
        is_linked = os.path.islink(self.path) or os.stat(self.path).st_nlink != 1
        if original is None and self._is_blank(after) and not is_linked:
            files.remove(self.path)
            folder = os.path.dirname(self.path)
            while folder.endswith(("/." + self.agent, "/hooks", "/.github")) and _is_empty_folder(folder):
                os.rmdir(folder)
                folder = os.path.dirname(folder)
        else:
            self._write(after)
        self._set_backup(None)
        return True

    def settings(self) -> Json:
        """Raises BadInput."""
        return self._parsed(self._read())

    def commands(self) -> dict[str, str]:
        """By event, the command that calls us. Empty if the file cannot be read."""
        try:
            return {each.event: each.command for each in _handlers(self.settings()) if self._calls_us(each)}
        except BadInput, OSError:
            return {}

    def before_and_after(self) -> tuple[bytes | None, bytes]:
        """Its text now, and with our hooks. Raises BadInput, with what to add by hand, if it cannot be edited."""
        try:
            before = self._read()
            if (after := self._merged(before or b"")) != before:
                self._refuse_read_only()
        except BadInput as error:
            addition = self._merged(b"").decode()
            raise BadInput(f"{error}\nIt was left alone. Fix it, or add this by hand:\n{addition}") from None
        return before, after

    def _read(self) -> bytes | None:
        path = os.path.realpath(self.path)
        if self.root and (not path.startswith(self.root + "/") or "/.git/" in path[len(self.root) :].lower()):
            raise BadInput(f"{self.shown} is outside the working tree, because of a symlink")
        if os.path.lexists(path) and not os.path.isfile(path):
            raise BadInput(f"{self.shown} is not a regular file")
        if os.path.islink(self.path) and not os.path.isdir(os.path.dirname(path)):
            raise BadInput(f"{self.shown} is a symlink into {word(os.path.dirname(path), 500)}, which is not there")
        return files.read(path)

    def _refuse_read_only(self) -> None:
        if os.path.exists(self.path) and not (os.stat(self.path).st_mode & 0o222 and os.access(self.path, os.W_OK)):
            raise BadInput(f"{self.shown} is read-only")

    def _write(self, data: bytes) -> None:
        """Writes by an atomic rename, unless that would break a hard link or change the owner."""
        path = os.path.realpath(self.path)
        if not os.path.exists(path):
            files.write(path, data, durable=True, mode=0o666 if self.root else 0o600)
            return
        status = os.stat(path)
        if (status.st_nlink, status.st_uid, status.st_gid) != (1, os.geteuid(), os.getegid()):
            _overwrite(path, data)
            return
        try:
            files.write(path, data, durable=True, mode=stat.S_IMODE(status.st_mode))
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EROFS, errno.EBUSY):  # a read-only folder; a mounted file
                raise
            _overwrite(path, data)
        os.chmod(path, stat.S_IMODE(status.st_mode))  # the umask may have cleared some bits

    def _set_backup(self, data: bytes | None) -> None:
        with suppress(OSError):
            if data is None:
                files.remove(self.backup)
            else:
                files.write(self.backup, data, mode=0o600)  # settings may hold secrets

    def _parsed(self, data: bytes | None) -> Json:
        data = _or_empty_object(data or b"")
        found = formats.parse(self.shown, data, "json")
        if not isinstance(found, dict) or not isinstance(hooks := found.get("hooks", {}), dict):
            raise BadInput(f'{self.shown} is not an object, or its "hooks" is not')
        if invalid := [event for event in ADAPTERS[self.agent].events if not isinstance(hooks.get(event, []), list)]:
            raise BadInput(f"in {self.shown}, hooks.{invalid[0]} is not a list")
        try:
            jsonedit.append(data.decode(), [], None, "")  # only to see whether it can be edited
        except UnicodeDecodeError:
            raise BadInput(f"{self.shown} is not UTF-8; save it as UTF-8") from None
        except ValueError as error:
            raise BadInput(f"{self.shown} is not JSON: it has {error}") from None
        return found

    def _is_ours(self, handler: _Handler) -> bool:
        return handler.command in (self.command, self.former_command or self.command)

    def _calls_us(self, handler: _Handler) -> bool:
        return self._is_ours(handler) or bool(self.users_call and self.users_call in handler.command)

    def _has_ours(self, data: bytes | None) -> bool:
        return any(map(self._is_ours, _handlers(self._parsed(data))))

    def _mentions_ours(self) -> bool:
        readable = os.path.isfile(self.path) and os.access(self.path, os.R_OK)
        escaped = json.dumps(self.former_command or self.command)[1:-1].encode()
        return readable and escaped in (files.read(self.path) or b"")

    def _merged(self, data: bytes) -> bytes:
        adapter = ADAPTERS[self.agent]
        data = _or_empty_object(data)
        if self.former_command:
            data = data.replace(json.dumps(self.former_command).encode(), json.dumps(self.command).encode())
        settings, text = self._parsed(data), data.decode()
        for key, value in {**adapter.required, "hooks": dict[str, object]()}.items():
            if key not in settings:
                text = jsonedit.append(text, [], value, key)
        entry = adapter.entry(self.command)
        called = {handler.event for handler in _handlers(settings) if self._calls_us(handler)}
        for event in adapter.events:
            if event not in settings.get("hooks", {}):
                text = jsonedit.append(text, ["hooks"], [entry], event)
            elif event not in called:  # last, because Codex identifies a trusted hook by its position
                text = jsonedit.append(text, ["hooks", event], entry)
        return text.encode()

    def _without_ours(self, data: bytes) -> bytes:
        while ours := list(filter(self._is_ours, _handlers(settings := self._parsed(data)))):
            event, place, _ = ours[-1]
            if len(place) == 3 and len(settings["hooks"][event]) == 1:  # remove what would be left empty
                place = ["hooks"] if len(settings["hooks"]) == 1 else ["hooks", event]
            data = jsonedit.remove(data.decode(), place).encode()
        return data

    def _is_blank(self, data: bytes) -> bool:
        blank = json.dumps(ADAPTERS[self.agent].required)
        return "".join(data.decode().split()) == "".join(blank.split())


def _is_empty_folder(path: str) -> bool:
    return not os.path.islink(path) and not os.listdir(path)


def _or_empty_object(data: bytes) -> bytes:
    return data if data.removeprefix(b"\xef\xbb\xbf").strip() else data + b"{}\n"


def _handlers(settings: Json) -> Iterator[_Handler]:
    for event, entries in settings.get("hooks", {}).items():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            path, group = ["hooks", event, number], isinstance(entry, dict) and entry.get("hooks")
            handlers = [(path, entry)]
            if isinstance(group, list):
                # A group with one handler is removed as a whole.
                handlers = [([*path, "hooks", n] if group[1:] else path, h) for n, h in enumerate(group)]
            for place, handler in handlers:
                yield _Handler(event, place, str(handler.get("command")) if isinstance(handler, dict) else "")


def _overwrite(path: str, data: bytes) -> None:
    """The file first grows by spaces, which JSON allows, so that a full disk leaves it valid."""
    with open(path, "ab") as stream:
        stream.write(b" " * (len(data) - stream.tell()))
    with open(path, "r+b") as stream:
        stream.write(data)
        stream.truncate()
        platform.flush_to_disk(stream.fileno())
