"""Merges our hooks into an agent's settings in the worktree, and takes them out again."""

import json
import os
import stat
from collections.abc import Iterator
from typing import Any

from coherency_hooks.agents import jsonedit
from coherency_hooks.agents.adapters import ADAPTERS
from coherency_hooks.base import files, formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted, some
from coherency_hooks.git.repo import Repo


def command(name: str) -> str:
    """Never change this: Codex ties a user's trust to it, and `uninstall` finds our hooks by it.

    From / no relative entry of PATH leads into the repository; the payload names the directory.
    Where the tool is missing or fails, cat takes the payload, or the agent would see a broken pipe.
    """
    return f"cd / && coherency agent-hook {name} 2>/dev/null || cat >/dev/null 2>&1 || true"


def install(repo: Repo, name: str) -> str:
    """Returns the settings file, from the root. Raises BadInput, with what to add, if it cannot be edited."""
    if name not in ADAPTERS:
        raise BadInput(f"there is no agent {quoted(name)}; use one of {some(list(ADAPTERS), 9)}")
    try:
        path, before = _read(repo, name)
        after = _merged(name, before or b"")
    except BadInput as error:
        addition = _merged(name, b"").decode()
        raise BadInput(f"{error}\nIt was left alone. Mend it, or add this by hand:\n{addition}") from None
    if after != before:
        _keep_original(repo, name, before)
        _write(path, after)
    return ADAPTERS[name].settings


def uninstall(repo: Repo) -> list[str]:
    """Returns the files that it changed or removed, from the root. Raises BadInput if ours stay in one."""
    changed = []
    for name in installed(repo):
        path, now = _read(repo, name)
        assert now is not None
        original = files.read(_original(repo, name))
        untouched = original is not None and _merged(name, original) == now
        after = original if original is not None and untouched else _stripped(name, now)
        if after == now:
            continue
        linked = os.path.islink(os.path.join(repo.root, ADAPTERS[name].settings))
        if original is None and not linked and _is_blank(name, after):
            files.remove(path)
            if not os.listdir(folder := os.path.dirname(path)) and folder.endswith("/." + name):
                os.rmdir(folder)
        else:
            _write(path, after)
        _keep_original(repo, name, None)
        changed.append(ADAPTERS[name].settings)
    for name, adapter in ADAPTERS.items():
        path = os.path.join(repo.root, adapter.settings)
        if os.path.isfile(path) and os.access(path, os.R_OK) and command(name).encode() in (files.read(path) or b""):
            raise BadInput(f"{adapter.settings} cannot be edited; remove our hooks from it by hand")
    return changed


def installed(repo: Repo) -> list[str]:
    """The names of the agents whose settings call us."""
    found = []
    for name in ADAPTERS:
        try:
            if any(_calls(name, _parsed(name, _read(repo, name)[1] or b"{}"))):
                found.append(name)
        except BadInput, OSError:
            continue
    return found


def _read(repo: Repo, name: str) -> tuple[str, bytes | None]:
    relative = ADAPTERS[name].settings
    path = os.path.realpath(os.path.join(repo.root, relative))
    if not path.startswith(repo.root + "/") or "/.git/" in path[len(repo.root) :].lower():
        raise BadInput(f"{relative} leads out of the working tree through a symlink")
    if os.path.lexists(path) and not os.path.isfile(path):
        raise BadInput(f"{relative} is not a regular file")
    return path, files.read(path)


def _write(path: str, data: bytes) -> None:
    mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
    files.write(path, data, durable=True, mode=0o666 if mode is None else mode)
    if mode is not None:
        os.chmod(path, mode)  # the umask has had its say


def _original(repo: Repo, name: str) -> str:
    return f"{repo.git_dir}/coherency/settings-before-{name}"


def _keep_original(repo: Repo, name: str, data: bytes | None) -> None:
    """The merged text cannot tell whether an empty file, object or list was there before."""
    try:
        if data is None:
            files.remove(_original(repo, name))
        else:
            files.write(_original(repo, name), data, mode=0o600)  # settings may hold secrets
    except OSError:
        pass


def _parsed(name: str, data: bytes) -> dict[str, Any]:
    relative, events = ADAPTERS[name][:2]
    found = formats.parse(relative, data)
    if not isinstance(found, dict) or not isinstance(hooks := found.get("hooks", {}), dict):
        raise BadInput(f'{relative} is not an object, or its "hooks" is not')
    if odd := [event for event in events if not isinstance(hooks.get(event, []), list)]:
        raise BadInput(f"in {relative}, hooks.{odd[0]} is not a list")
    try:
        jsonedit.append(data.decode(), [], None, "")
    except ValueError as error:
        raise BadInput(f"{relative} is not JSON: it has {error}") from None
    return found


def _calls(name: str, settings: dict[str, Any]) -> Iterator[tuple[list[str | int], str]]:
    """The path and the command of each handler that calls us, be it one that the user wrote."""
    for event, entries in settings.get("hooks", {}).items():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            path, group = ["hooks", event, number], isinstance(entry, dict) and entry.get("hooks")
            handlers = [(path, entry)]
            if isinstance(group, list):
                # A handler that is alone in its group stands for the group.
                handlers = [([*path, "hooks", n] if group[1:] else path, h) for n, h in enumerate(group)]
            for place, handler in handlers:
                line = str(handler.get("command")) if isinstance(handler, dict) else ""
                if f"coherency agent-hook {name}" in line:
                    yield place, line


def _merged(name: str, data: bytes) -> bytes:
    adapter = ADAPTERS[name]
    data = data if data.removeprefix(b"\xef\xbb\xbf").strip() else data + b"{}\n"
    settings, text = _parsed(name, data), data.decode()
    for key, value in {**adapter.required, "hooks": dict[str, Any]()}.items():
        if key not in settings:
            text = jsonedit.append(text, [], value, key)
    entry, called = adapter.entry(command(name)), {path[1] for path, _ in _calls(name, settings)}
    for event in adapter.events:
        if event not in settings.get("hooks", {}):
            text = jsonedit.append(text, ["hooks"], [entry], event)
        elif event not in called:  # last, because Codex knows a trusted hook by its position
            text = jsonedit.append(text, ["hooks", event], entry)
    return text.encode()


def _stripped(name: str, data: bytes) -> bytes:
    while ours := [path for path, line in _calls(name, _parsed(name, data)) if line == command(name)]:
        path, hooks = ours[-1], _parsed(name, data)["hooks"]
        if len(path) == 3 and len(hooks[path[1]]) == 1:
            path = path[: 1 if len(hooks) == 1 else 2]
        data = jsonedit.remove(data.decode(), path).encode()
    return data


def _is_blank(name: str, data: bytes) -> bool:
    spelt = json.dumps(ADAPTERS[name].required)
    return "".join(data.decode().split()) == "".join(spelt.split())
