"""An agent that really reads, writes and runs commands, and sends the payloads that Claude Code sends."""

import subprocess
from pathlib import Path

from coherency_hooks.agents import entry


class Agent:
    def __init__(self, folder, session="one", *, gates=True, **extra):
        """Without `gates`, no hook runs before a tool call."""
        self.cwd, self._gates, self._base = (
            folder if isinstance(folder, Path) else folder.root,
            gates,
            {"session_id": session, **extra},
        )
        self.greeting = self.send("SubagentStart" if "agent_id" in extra else "SessionStart", source="startup")

    def send(self, event, **more):
        answer = entry.answer("claude", {**self._base, "cwd": str(self.cwd), "hook_event_name": event, **more})
        said = answer["hookSpecificOutput"] if answer else {}
        return said.get("permissionDecisionReason" if event == "PreToolUse" else "additionalContext", "")

    def call(self, tool, given, act, meanwhile=lambda: None):
        """What the agent hears. `meanwhile` happens after the tool has run, and before its hook does."""
        if self._gates and (denial := self.send("PreToolUse", tool_name=tool, tool_input=given)):
            return denial
        response = act()
        meanwhile()
        return self.send("PostToolUse", tool_name=tool, tool_input=given, tool_response=response)

    def idle(self):
        return self.run("true")

    def read(self, path, first=1, count=None, **options):
        def act():
            lines = (self.cwd / path).read_text(errors="replace").split("\n")
            shown = lines[first - 1 : count and first - 1 + count]
            about = {"startLine": first, "numLines": len(shown), "totalLines": len(lines)}
            return {"type": "text", "file": {"content": "\n".join(shown), **about}}

        return self.call("Read", {"file_path": str(self.cwd / path)}, act, **options)

    def edit(self, path, old, new, **options):
        def act():
            original = (self.cwd / path).read_text()
            assert old in original
            (self.cwd / path).write_text(original.replace(old, new, 1))
            return {"originalFile": original}

        given = {"file_path": str(self.cwd / path), "old_string": old, "new_string": new}
        return self.call("Edit", given, act, **options)

    def write(self, path, text, **options):
        def act():
            (self.cwd / path).parent.mkdir(parents=True, exist_ok=True)
            (self.cwd / path).write_text(text)
            return {"content": text}

        return self.call("Write", {"file_path": str(self.cwd / path), "content": text}, act, **options)

    def run(self, command, **options):
        def act():
            done = subprocess.run(["bash", "-c", command], cwd=self.cwd, capture_output=True, errors="replace")
            return {"stdout": done.stdout.rstrip(), "stderr": done.stderr}

        return self.call("Bash", {"command": command}, act, **options)
