"""`init` and `uninstall`, and the hooks that were there before."""

import os
import shutil
import sys

import pytest
from support import Project, schema
from test_hooks import EVENTS, commit, events, findings, needs, script


def state(folder):
    """Every name, mode, and content or link target."""
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


def test_init_is_safe_to_repeat_and_changes_no_tracked_file(project):
    script(project / ".git/hooks/post-commit", "echo mine")
    first = project.json("init")
    assert [(hook["event"], hook["route"]) for hook in first["hooks"]] == [(e, "script") for e in EVENTS]
    installed = state(project / ".git/hooks")
    assert (first["receipts"], project.json("init")["receipts"]) == (1, 0)
    assert state(project / ".git/hooks") == installed
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert commit(project, {}) == "mine\n"


def test_init_refuses_a_broken_schema_before_changing_anything(project, home):
    project.write({".coherency/app.schema.json": schema(routes={})})
    before = state(project.root), state(home)
    assert "app.schema.json" in project.cli("init", status=2).stderr
    assert (state(project.root), state(home)) == before


def test_init_before_the_first_commit(tmp_path):
    project = Project.create(tmp_path / "it's new", files=None)
    shutil.rmtree(project / ".git/hooks")
    assert "first one gets the receipts" in project.cli("init").stdout
    assert findings(project, 0) == []
    assert commit(project, needs("koa")) == ""
    assert [receipt["kind"] for receipt in project.json("log")] == ["epoch"]


def test_no_hooks_and_an_agent(project):
    before = state(project / ".git/hooks")
    [path] = project.json("init", "--no-hooks", "--agent", "claude", "--project")["agents"]
    assert state(project / ".git/hooks") == before and (project / path).exists()
    assert project.json("uninstall")["agents"] == [path]


def test_an_existing_hook_keeps_its_arguments_input_and_status(project):
    script(project / ".git/hooks/post-checkout", 'echo "$#:$3"; exit 7')
    script(project / ".git/hooks/post-rewrite", 'echo "$1"; cat')
    project.cli("init")
    assert project.run("git", "checkout", "-q", "--", "package.json", status=7).stderr == "3:0\n"
    old = project.git("rev-parse", "HEAD")
    said = project.run("git", "commit", "-q", "--amend", "-m", "other").stderr
    assert said == f"amend\n{old} {project.git('rev-parse', 'HEAD')}\n"


def symlinked(project, hooks):
    script(project / "tools/hook", 'echo "ran $(basename "$0")"')
    (hooks / "post-commit").symlink_to("../../tools/hook")


def dispatcher(project, hooks):
    script(hooks / "dispatch", 'for each in "$0.d"/*; do "$each"; done')
    script(hooks / "post-commit.d/one", "echo ran post-commit")
    (hooks / "post-commit").symlink_to("dispatch")


def sourcing(project, hooks):
    script(hooks / "post-commit", '. "$(dirname "$0")/.lib"; cat "$(dirname "$0")/../../docs/said"')
    script(hooks / ".lib", "printf 'ran '", 0o644)
    project.write({"docs/said": "post-commit\n"})


def python(project, hooks):
    (hooks / "post-commit").write_text(f"#!{sys.executable} -B\nimport sys, lib\nprint('ran', sys.argv[0][-11:])\n")
    (hooks / "post-commit").chmod(0o700)
    (hooks / "lib.py").touch()


def linked_to_another_event(project, hooks):
    script(hooks / "post-merge", 'echo "ran ${0##*/}"')
    (hooks / "post-commit").symlink_to("post-merge")


def searching(project, hooks):
    script(hooks / "post-commit", 'find "$0.d" -type f -exec {} ";"')
    script(hooks / "post-commit.d/one", "echo ran post-commit")


def no_shebang(project, hooks):
    (hooks / "post-commit").write_bytes(b"echo ran post-commit # \xff\n")
    (hooks / "post-commit").chmod(0o750)


def not_executable(project, hooks):
    script(hooks / "post-commit", "echo ran", 0o640)
    (hooks / "post-merge").symlink_to("gone")


@pytest.mark.parametrize(
    "arrange",
    [symlinked, dispatcher, sourcing, searching, python, linked_to_another_event, no_shebang, not_executable],
)
def test_an_existing_hook_runs_as_before_and_is_restored_exactly(project, arrange):
    hooks = project / ".git/hooks"
    arrange(project, hooks)
    project.git("config", "advice.ignoredHook", "false")
    before, said = state(hooks), commit(project, {})
    assert said == ("" if arrange is not_executable else "ran post-commit\n")
    project.cli("init")
    assert commit(project, {}) == said
    project.cli("uninstall")
    assert state(hooks) == before
    assert {path.name for path in (project / ".git").glob("*cohere*")} == {"coherency"}


def test_a_hook_that_another_event_links_to_stays_in_place(project):
    hooks = project / ".git/hooks"
    script(hooks / "post-commit", 'echo "${0##*/}"')
    (hooks / "pre-commit").symlink_to("post-commit")
    script(hooks / "post-checkout", '"${0%/*}/post-commit"')
    routes = {hook["event"]: hook["route"] for hook in project.json("init")["hooks"]}
    assert routes["post-commit"] != "script"
    assert commit(project, {}) == "pre-commit\npost-commit\n"
    assert project.run("git", "switch", "-qc", "topic").stderr == "post-commit\n"


def test_lines_that_others_add_to_our_script_run_and_survive(project):
    project.cli("init")
    with open(project / ".git/hooks/post-commit", "a") as stream:
        stream.write("echo added\n")
    project.cli("init")
    assert commit(project, {}) == "added\n"
    project.cli("uninstall")
    assert (project / ".git/hooks/post-commit").read_text() == "#!/bin/sh\necho added\n"


def test_an_overwritten_script_is_found_and_nothing_is_lost(project):
    hook = script(project / ".git/hooks/post-commit", "echo first")
    project.cli("init")
    script(hook, "echo second")
    assert "overwritten" in findings(project, 1)[0]["detail"]
    assert "displaced-post-commit" in project.cli("init").stdout
    assert commit(project, needs("koa")).endswith("dependency express\nsecond\n")
    project.cli("uninstall")
    assert "second" in hook.read_text() and "first" in next(hook.parent.glob("displaced-*")).read_text()


def test_a_tool_that_renames_our_script_and_calls_it_makes_no_loop(project):
    hook = script(project / ".git/hooks/post-commit", "echo first")
    project.cli("init")
    hook.rename(hook.with_suffix(".orig"))
    script(hook, '"$0.orig"; echo second')
    project.cli("init")
    assert commit(project, {}, timeout=60) == "first\nsecond\n"


def test_a_hook_of_ones_own_that_calls_us_is_left_alone(project):
    hook = script(project / ".git/hooks/post-commit", 'coherency hook post-commit "$@"')
    before = hook.read_text()
    project.cli("init")
    assert hook.read_text() == before
    assert commit(project, needs("koa")).count("\n") == 1


def test_hooks_survive_moving_the_repository(project, tmp_path):
    script(project / ".git/hooks/post-commit", "echo mine")
    project.cli("init")
    moved = Project(project.root.rename(tmp_path / "moved away"))
    assert commit(moved, needs("koa")).endswith("mine\n")
    assert events(moved) == ["post-commit"]
