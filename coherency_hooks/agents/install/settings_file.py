"""Merges our hooks into one settings file of an agent, and takes them out again. All else in it stays."""

import errno
import json
import os
import stat
from collections.abc import Iterator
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
    command: str


@dataclass(frozen=True)
class SettingsFile:
    agent: str
    path: str
    shown: str
    """Its name in messages."""
    command: str
    original: str
    """Where to keep its text from before the merge, which alone shows whether an empty list was there."""
    former_command: str = ""
    """What an earlier release wrote in place of `command`."""
    own_call: str = ""
    """A command that holds this was written by the user to call us. It is neither doubled nor removed."""
    within: str = ""
    """The working tree that a symlink must not lead out of. Without one, the file is the user's own."""

    def check(self) -> None:
        """Raises BadInput, with what to add, if `install` would."""
        self._planned()

    def install(self) -> None:
        before, after = self._planned()
        if after != before:
            if not self._has_ours(before):
                self._keep_original(before)
            self._write(after)

    def uninstall(self) -> bool:
        """Returns whether it changed the file. Raises BadInput if our hooks stay in it."""
        try:
            now = self._read()
            if now is None or not self._has_ours(now):
                self._keep_original(None)
                return False
            self._refuse_read_only()
        except BadInput, PermissionError:
            if self._mentions_ours():
                raise BadInput(f"{self.shown} cannot be edited; remove our hooks from it by hand") from None
            return False
        original = files.read(self.original)
        after = self._stripped(original if original is not None and self._merged(original) == now else now)
        if original is None and self._is_blank(after) and not os.path.islink(self.path) and self._links() == 1:
            files.remove(self.path)
            folder = os.path.dirname(self.path)
            if folder.endswith("/." + self.agent) and not os.path.islink(folder) and not os.listdir(folder):
                os.rmdir(folder)
        else:
            self._write(after)
        self._keep_original(None)
        return True

    def settings(self) -> Json:
        """Raises BadInput."""
        return self._parsed(self._read())

    def commands(self) -> dict[str, str]:
        """By event, the command that calls us. Nothing if the file cannot be read."""
        try:
            return {each.event: each.command for each in _handlers(self.settings()) if self._calls_us(each)}
        except BadInput, OSError:
            return {}

    def _planned(self) -> tuple[bytes | None, bytes]:
        try:
            before = self._read()
            if (after := self._merged(before or b"")) != before:
                self._refuse_read_only()
        except BadInput as error:
            addition = self._merged(b"").decode()
            raise BadInput(f"{error}\nIt was left alone. Mend it, or add this by hand:\n{addition}") from None
        return before, after

    def _read(self) -> bytes | None:
        path = os.path.realpath(self.path)
        if self.within and (not path.startswith(self.within + "/") or "/.git/" in path[len(self.within) :].lower()):
            raise BadInput(f"{self.shown} leads out of the working tree through a symlink")
        if os.path.lexists(path) and not os.path.isfile(path):
            raise BadInput(f"{self.shown} is not a regular file")
        if os.path.islink(self.path) and not os.path.isdir(os.path.dirname(path)):
            raise BadInput(f"{self.shown} is a symlink into {word(os.path.dirname(path), 500)}, which is not there")
        return files.read(path)

    def _refuse_read_only(self) -> None:
        if os.path.exists(self.path) and not (os.stat(self.path).st_mode & 0o222 and os.access(self.path, os.W_OK)):
            raise BadInput(f"{self.shown} is read-only")

    def _links(self) -> int:
        return os.stat(self.path).st_nlink

    def _write(self, data: bytes) -> None:
        """By a rename, which a crash cannot leave half done, unless that would lose a link or an owner."""
        path = os.path.realpath(self.path)
        if not os.path.exists(path):
            files.write(path, data, durable=True, mode=0o666 if self.within else 0o600)
            return
        status = os.stat(path)
        if (status.st_nlink, status.st_uid, status.st_gid) != (1, os.geteuid(), os.getegid()):
            _overwrite(path, data)
            return
        try:
            files.write(path, data, durable=True, mode=stat.S_IMODE(status.st_mode))
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EROFS, errno.EBUSY):  # a closed folder, or a mounted file
                raise
            _overwrite(path, data)
        os.chmod(path, stat.S_IMODE(status.st_mode))  # the umask may have cleared some bits

    def _keep_original(self, data: bytes | None) -> None:
        try:
            if data is None:
                files.remove(self.original)
            else:
                files.write(self.original, data, mode=0o600)  # settings may hold secrets
        except OSError:
            pass

    def _parsed(self, data: bytes | None) -> Json:
        data = _or_empty_object(data or b"")
        found = formats.parse(self.shown, data, "json")
        if not isinstance(found, dict) or not isinstance(hooks := found.get("hooks", {}), dict):
            raise BadInput(f'{self.shown} is not an object, or its "hooks" is not')
        if odd := [event for event in ADAPTERS[self.agent].events if not isinstance(hooks.get(event, []), list)]:
            raise BadInput(f"in {self.shown}, hooks.{odd[0]} is not a list")
        try:
            jsonedit.append(data.decode(), [], None, "")
        except UnicodeDecodeError:
            raise BadInput(f"{self.shown} is not UTF-8; save it as UTF-8") from None
        except ValueError as error:
            raise BadInput(f"{self.shown} is not JSON: it has {error}") from None
        return found

    def _is_ours(self, handler: _Handler) -> bool:
        return handler.command in (self.command, self.former_command or self.command)

    def _calls_us(self, handler: _Handler) -> bool:
        return self._is_ours(handler) or bool(self.own_call and self.own_call in handler.command)

    def _has_ours(self, data: bytes | None) -> bool:
        return any(map(self._is_ours, _handlers(self._parsed(data))))

    def _mentions_ours(self) -> bool:
        readable = os.path.isfile(self.path) and os.access(self.path, os.R_OK)
        spelt = json.dumps(self.former_command or self.command)[1:-1].encode()
        return readable and spelt in (files.read(self.path) or b"")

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
            elif event not in called:  # last, because Codex knows a trusted hook by its position
                text = jsonedit.append(text, ["hooks", event], entry)
        return text.encode()

    def _stripped(self, data: bytes) -> bytes:
        while ours := list(filter(self._is_ours, _handlers(settings := self._parsed(data)))):
            event, place, _ = ours[-1]
            if len(place) == 3 and len(settings["hooks"][event]) == 1:
                place = place[: 1 if len(settings["hooks"]) == 1 else 2]
            data = jsonedit.remove(data.decode(), place).encode()
        return data

    def _is_blank(self, data: bytes) -> bool:
        spelt = json.dumps(ADAPTERS[self.agent].required)
        return "".join(data.decode().split()) == "".join(spelt.split())


def _or_empty_object(data: bytes) -> bytes:
    return data if data.removeprefix(b"\xef\xbb\xbf").strip() else data + b"{}\n"


def _handlers(settings: Json) -> Iterator[_Handler]:
    for event, entries in settings.get("hooks", {}).items():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            path, group = ["hooks", event, number], isinstance(entry, dict) and entry.get("hooks")
            handlers = [(path, entry)]
            if isinstance(group, list):
                # A handler that is alone in its group stands for the group.
                handlers = [([*path, "hooks", n] if group[1:] else path, h) for n, h in enumerate(group)]
            for place, handler in handlers:
                yield _Handler(event, place, str(handler.get("command")) if isinstance(handler, dict) else "")


def _overwrite(path: str, data: bytes) -> None:
    """The file first grows by spaces, which JSON allows, so that a full disk leaves its settings whole."""
    with open(path, "ab") as stream:
        stream.write(b" " * (len(data) - stream.tell()))
    with open(path, "r+b") as stream:
        stream.write(data)
        stream.truncate()
        platform.flush_to_disk(stream.fileno())
