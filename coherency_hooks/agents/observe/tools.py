"""The agents' tools. Their names and arguments differ, but no two agents give one name two meanings."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from coherency_hooks.agents.adapters.protocol import text
from coherency_hooks.base.files import folders_above
from coherency_hooks.changes import WHOLE_FILE, Action, Read, Write
lazy from coherency_hooks.agents.observe import commands, patches
lazy from coherency_hooks.base.formats import Json

_READERS = ("Read", "ReadFile", "read_file", "view")
_WRITERS = ("Write", "write_file", "create")
_EDITORS = ("Edit", "MultiEdit", "NotebookEdit", "StrReplace", "replace", "edit", "apply_patch", "ApplyPatch")
_SHELLS = ("Bash", "bash", "Shell", "shell", "run_shell_command", "exec_command")
_SKILL_LOADERS = ("Skill", "skill", "activate_skill")
_SKILL_FOLDERS = (".claude", ".agents", ".gemini", ".github", ".cursor")
_PATH = ("file_path", "path", "absolute_path", "notebook_path", "target_file")
_MAY_MATTER = re.compile(
    r"(?<![\w.-])(?:cat|nl|head|tail|sed|awk|less|more|bat|batcat|tee|sponge|cp|mv|rm|perl|truncate|patch|apply_patch|cd"
    r"|pushd|checkout|switch|restore|rebase|branch|bisect|makemigrations"
    r"|revision|generate|rails|(?:ecto\.gen\.)?migrat\w++)\b|>(?!&)"
)
"""Other commands are not parsed."""
_CUT = re.compile(r"(?i)truncated|persisted-output|too large|omitted")
_LONGEST_UNCUT = 8000  # characters. Each agent cuts an output somewhere above this


def command_of(payload: Json) -> str:
    """The shell command of a call, or ""."""
    if text(payload, "tool_name") not in _SHELLS:
        return ""
    match _object(payload, "tool_input").get("command"):
        case str(command) | [str(), "-c" | "-lc", str(command)]:
            return command
    return ""


def start_before_cd(command: str, end: str) -> str:
    """Where a command that ended in `end` started, if it only went down into folders. Otherwise `end`."""
    below = (commands.ends_in(command, end) or end).removeprefix(end)
    return end.removesuffix(below) if below.startswith("/") and not os.path.isdir(end + below) else end


def action_of(payload: Json, folder: str, *, has_run: bool) -> Action:
    """`folder` is where the call started. What cannot be understood is no action."""
    tool, given = text(payload, "tool_name"), _object(payload, "tool_input")
    response = payload.get("tool_response", payload.get("tool_result"))
    result: Json = response if isinstance(response, dict) else {}
    has_failed = text(payload, "hook_event_name").endswith("Failure") or bool(result.get("error"))
    if command := command_of(payload):
        if not _MAY_MATTER.search(command):
            return Action()
        folder = os.path.join(folder, text(given, "dir_path", "workdir", "working_directory", "cwd"))
        output = _output(response, text(payload, "error")) if has_run else None
        # Codex does not say whether a command failed, so its output may be a message in place of the file.
        is_sure = bool(result) and not has_failed and not re.search(r"Exit Code: |exit code [1-9]", str(result)[-300:])
        is_cut = output is not None and (len(output) > _LONGEST_UNCUT or bool(_CUT.search(output)))
        return commands.action_of(command, folder, output, is_cut=is_cut, has_succeeded=is_sure)
    if has_failed or re.match(r"Exit code: [1-9]", response if isinstance(response, str) else ""):
        return Action()
    patch = text(given, "command", "input", "patch") or text(payload, "tool_input")
    if tool in _EDITORS and "*** Begin Patch" in patch:
        return Action(writes=patches.writes(patch, folder))
    if tool in _SKILL_LOADERS:
        return Action(reads=[Read(path) for path in _skill_files(text(given, "skill", "name"), folder)[:1]])
    if not (path := text(given, *_PATH)):
        return Action()
    path = os.path.join(folder, os.path.expanduser(path))
    if tool in _READERS:
        return Action(reads=[_read(path, given, result)])
    if tool == "Delete":
        return Action(writes=[Write(path, "remove")])
    return Action(writes=[_write(path, given, result, tool in _WRITERS)]) if tool in _WRITERS + _EDITORS else Action()


def _skill_files(name: str, folder: str) -> list[str]:
    """The files that may define a skill of the project, the nearest first."""
    places = (f"{above}/{each}" for above in (folder, *folders_above(folder)) for each in _SKILL_FOLDERS)
    return [path for place in places if "/" not in name and os.path.isfile(path := f"{place}/skills/{name}/SKILL.md")]


def _read(path: str, given: Json, result: Json) -> Read:
    match result:
        case {"file": {"content": str(shown), **about}}:  # Claude Code
            match about:
                case {"startLine": int(first), "numLines": int(count), "totalLines": int(total)} if count < total:
                    return Read(path, slice(max(first - 1, 0), max(first - 1, 0) + count), shown)
            return Read(path, WHOLE_FILE if "totalLines" in about else _lines_asked(given), shown)
        case {"llmContent": str(shown)}:  # Gemini CLI
            if cut := re.match(r"(?s)\s*IMPORTANT: .{0,99}?lines (\d+)-(\d+) of .{0,500}?\(truncated\) ---\n", shown):
                return Read(path, slice(int(cut[1]) - 1, int(cut[2])), shown[cut.end() :])
            return Read(
                path, _lines_asked(given), shown, "part" if shown.lstrip().startswith("IMPORTANT:") else "exact"
            )
        case {"text_result_for_llm": str(shown)}:  # Copilot CLI, which may add a remark or refuse a large file
            is_plain = len(shown) < _LONGEST_UNCUT and not _CUT.search(shown) and not re.match(r" *\d+\. ", shown)
            return Read(path, _lines_asked(given), shown, "exact" if is_plain else "part")
    return Read(path, _lines_asked(given))


def _lines_asked(given: Json) -> slice:
    """The tools count lines from 1, and include the last."""
    first, last = given.get("offset", given.get("start_line")), given.get("end_line")
    match given:
        case {"view_range": [int(first), int(last)]}:
            pass
        case {"limit": int(limit)}:
            last = (max(first, 1) if isinstance(first, int) else 1) + limit - 1
    start = first - 1 if isinstance(first, int) and first > 1 else None
    return slice(start, last if isinstance(last, int) and last > 0 else None)


def _write(path: str, given: Json, result: Json, is_whole: bool) -> Write:
    shown = _object(result, "returnDisplay")
    original = _string(result, "originalFile") or _string(shown, "originalContent")
    listed = given.get("edits")
    edits = [each for each in (listed if isinstance(listed, list) else [given]) if isinstance(each, dict)]
    if (edits := [each for each in edits if _string(each, "old_string", "old_str") is not None]) or not is_whole:
        return Write(path, "edit", _string(shown, "newContent"), _replacing(edits) if edits else None, original)
    new = _string({**given, **result, **shown}, "newContent", "content", "file_text", "contents")
    return Write(path, "edit" if new is None else "replace", new)


def _replacing(edits: Sequence[Json]) -> Callable[[str], str | None]:
    def apply(old_text: str) -> str | None:
        for edit in edits:
            old, new = (text(edit, f"{side}_string", f"{side}_str").replace("\r\n", "\n") for side in ("old", "new"))
            if old not in old_text or (not old and old_text):
                return None
            is_everywhere = edit.get("replace_all") or edit.get("allow_multiple")
            old_text = old_text.replace(old, new, -1 if is_everywhere else 1)
        return old_text

    return apply


def _output(response: Any, error: str) -> str | None:
    match response:
        case str(output) | {"stdout": str(output)} | {"returnDisplay": str(output)}:
            return output or None
        case {"text_result_for_llm": str(output)}:
            return re.sub(r"\n?<(?:shellId|exited)[^<>]*>\s*$", "", output) or None
    return error or None


def _object(payload: Json, name: str) -> Json:
    return found if isinstance(found := payload.get(name), dict) else {}


def _string(payload: Json, *names: str) -> str | None:
    """The first of these members that is a string, even an empty one."""
    return next((value for name in names if isinstance(value := payload.get(name), str)), None)
