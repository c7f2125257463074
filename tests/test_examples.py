"""The examples do what their README says."""

import shutil
import subprocess
import sys

from support import CHECKOUT, FILES, Project

EXAMPLES = CHECKOUT / "examples"


def test_the_agent_loop_learns_of_a_change_before_it_acts(project):
    command, pipe = [sys.executable, EXAMPLES / "agent_loop.py", project.root], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as agent:
        print("test", file=agent.stdin, flush=True)
        assert agent.stdout.readline() == "test: would run 'jest'\n"
        project.write({"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run"}}})
        lines = agent.communicate("test\ninstall\n")[0].splitlines()
    assert lines[0] == 'changed: test command: "jest" -> "vitest run" (package.json)'
    assert lines[-2:] == ["test: would run 'vitest run'", "install: would run 'npm install'"]


def test_the_summary_is_written_once_for_each_state_of_the_source(tmp_path):
    project = Project.create(tmp_path / "shop", files=None)
    shutil.copytree(EXAMPLES / "summary", project.root, dirs_exist_ok=True)
    first, second = (project.run(sys.executable, "summarise.py") for _ in range(2))
    assert (first.stderr, second.stderr) == ("asking the model\n", "")
    assert first.stdout == second.stdout
    project.cli("get", "-s", "summary")
    project.write({"src/orders.py": "def refund(): ...\n"})
    assert "src/orders.py" in project.cli("verify", "-s", "summary", status=1).stdout
    assert "refund" in project.run(sys.executable, "summarise.py").stdout
