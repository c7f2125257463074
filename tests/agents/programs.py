"""The real agents, from npm, set up to talk to the scripted model and to nothing else."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from scripted_model import Tool
from support import COHERENCY

_SECONDS = 300


class Program:
    name = ""

    def __init__(self, modules, model, home):
        self.modules, self.model, self.home = Path(modules), model, home
        proxies = {name: model.url for scheme in ("http", "https") for name in _both_cases(f"{scheme}_proxy")}
        # As from a desktop launcher: neither this package nor the shell's variables are to be found.
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(home), "TMPDIR": os.environ["TMPDIR"], "SHELL": "/bin/bash"}
        self.env |= proxies | dict.fromkeys(_both_cases("no_proxy"), "127.0.0.1") | {"GIT_CONFIG_NOSYSTEM": "1"}
        self.prepare()

    def run(self, folder, prompt, *options):
        """One session without a terminal. Returns what the program printed."""
        with tempfile.TemporaryFile("w+") as output:
            process = subprocess.Popen(
                self.command(prompt, *options),
                cwd=folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = process.wait(_SECONDS)
            finally:
                try:
                    os.killpg(process.pid, signal.SIGKILL)
                except ProcessLookupError:
                    pass
            output.seek(0)
            printed = output.read()
        assert (status, self.model.errors, self.model.scripts.get(prompt, [])) == (0, [], []), printed
        return printed

    def write(self, path, text):
        (self.home / path).parent.mkdir(exist_ok=True)
        (self.home / path).write_text(text)

    def node(self, script):
        return [shutil.which("node"), self.modules / script]


def _both_cases(name):
    return name, name.upper()


class Claude(Program):
    name = "claude"

    def prepare(self):
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "scripted"}
        self.env |= {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1"}

    def command(self, prompt, *options):
        program = self.node("@anthropic-ai/claude-code/cli-wrapper.cjs")
        return [
            *program,
            "-p",
            prompt,
            "--permission-mode=default",
            "--allowedTools=Bash,Agent,Read,Edit,Write",
            *options,
        ]

    def shell(self, command):
        return Tool("Bash", {"command": command})

    def read(self, path):
        return Tool("Read", {"file_path": str(path)})

    def edit(self, path, old, new):
        return Tool("Edit", {"file_path": str(path), "old_string": old, "new_string": new})

    def overwrite(self, path, text):
        """It refuses a stale `Write` by itself, before any hook."""
        return self.shell(f"tee {path} <<'END'\n{text}END")

    def subagent(self, prompt):
        return Tool("Agent", {"description": "help", "prompt": prompt, "subagent_type": "general-purpose"})


class Codex(Program):
    name = "codex"

    def prepare(self):
        self.write(
            ".codex/config.toml",
            f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            features = {{ apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false }}
            model_providers.scripted = {{ name = "scripted", base_url = "{self.model.url}/v1" }}
            """,
        )

    def command(self, prompt, *options):
        # A user accepts the hooks at a prompt, which `codex exec` does not show.
        program = [*self.node("@openai/codex/bin/codex.js"), "exec", "--dangerously-bypass-hook-trust"]
        return [*program, "--sandbox=workspace-write", *options, prompt]

    def shell(self, command):
        return Tool("exec_command", {"cmd": command, "yield_time_ms": 30000})

    def read(self, path):
        return self.shell(f"nl -ba {path} | sed -n '1,200p'")

    def edit(self, path, old, new):
        return self._patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}\n")

    def overwrite(self, path, text):
        return self._patch(f"*** Add File: {path}\n+{text}")

    def _patch(self, body):
        return self.shell(f"apply_patch <<'END'\n*** Begin Patch\n{body}*** End Patch\nEND")

    def subagent(self, prompt):
        return Tool("spawn_agent", {"message": prompt}, "multi_agent_v1")


class Gemini(Program):
    name = "gemini"

    def prepare(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": "scripted"}
        self.env |= {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.write(".gemini/settings.json", json.dumps(settings))

    def command(self, prompt, *options):
        program = self.node("@google/gemini-cli/bundle/gemini.js")
        return [*program, "--model=gemini-2.5-pro", "--approval-mode=yolo", *options, "-p", prompt]

    def shell(self, command):
        return Tool("run_shell_command", {"command": command})

    def read(self, path):
        return Tool("read_file", {"file_path": str(path)})

    def edit(self, path, old, new):
        return Tool("replace", {"file_path": str(path), "instruction": "edit", "old_string": old, "new_string": new})

    def overwrite(self, path, text):
        return Tool("write_file", {"file_path": str(path), "content": text})

    def subagent(self, prompt):
        return Tool("invoke_agent", {"agent_name": "generalist", "prompt": prompt})


class Copilot(Program):
    name = "copilot"

    def prepare(self):
        self.env |= {"COPILOT_PROVIDER_BASE_URL": self.model.url, "COPILOT_PROVIDER_TYPE": "anthropic"}
        self.env |= {"COPILOT_PROVIDER_API_KEY": "scripted", "COPILOT_MODEL": "claude-sonnet-4.5"}
        self.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_ALLOW_ALL": "true"}

    def command(self, prompt, *options):
        allowed = ["--allow-all-tools", f"--add-dir={os.path.dirname(COHERENCY)}"]
        return [*self.node("@github/copilot/npm-loader.js"), *allowed, *options, "-p", prompt]

    def shell(self, command):
        return Tool("bash", {"command": command, "description": "run"})

    def read(self, path):
        return Tool("view", {"path": str(path)})

    def edit(self, path, old, new):
        return Tool("edit", {"path": str(path), "old_str": old, "new_str": new})

    def overwrite(self, path, text):
        """Its `create` refuses a file that exists."""
        return self.shell(f"cat > {path} <<'END'\n{text}END")

    def subagent(self, prompt):
        return Tool("task", {"description": "help", "name": "help", "prompt": prompt, "agent_type": "general-purpose"})
