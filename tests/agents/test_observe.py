"""Which files a payload or a shell command plainly reads and writes."""

import os

import pytest

from coherency_hooks.agents import entry
from coherency_hooks.agents.observe import tools

WHOLE = slice(None)


@pytest.fixture
def folder(tmp_path):
    for name in ("a", "b", "c d", "sub/e.py", "sub/f.py", "[id].ts"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def action(folder, command):
    return tools.action_of({"tool_name": "Bash", "tool_input": {"command": command}}, str(folder), has_run=True)


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("cat a b", "a,b"),
        ("/bin/cat -n 'c d' c\\ d \"c d\" 2>/dev/null", "c d,c d,c d"),
        ("cd sub && head -n 5 e.py; cd ..; tail -20 a", "sub/e.py,a"),
        ("(cd sub; nl -b a e.py) && cat a", "sub/e.py,a"),
        ("cat sub/*.py [id].ts sub/{e,f}.py", "sub/e.py,sub/f.py,[id].ts,sub/e.py,sub/f.py"),
        ('for f in a b; do echo "== $f"; sed -n 1,9p "$f"; done', "a,b"),
        ("F=sub; LC_ALL=C timeout 5 cat ${F}/e.py $UNKNOWN $(ls)", "sub/e.py"),
        ("bash -lc 'cd sub && cat e.py'", "sub/e.py"),
        ("cat a | grep x | head; cat < b", "a,b"),
        ("awk 'NR<9' a", "a"),
        ("cat a | wc -l; cat b > /dev/null; cat a | python -; { cat a; } > out", ""),
        ("echo cat a; grep cat a; x=$(cat a); f() { cat a; } # cat a", ""),
        ("python - <<E\ncat a\nE", ""),
        ("cd $SOMEWHERE && cat a", ""),
        ("sed -i s/x/y/ a", ""),
        ("cat 'a", ""),
        ("cat a; if true; then", ""),
        ("(" * 5000 + "cat a" + ")" * 5000, ""),
        (f"for a in {'x ' * 400}; do for b in {'x ' * 400}; do cat a; done; done", ""),
    ],
    ids=lambda value: value[:40],
)
def test_the_files_that_a_command_shows(folder, command, read):
    assert ",".join(os.path.relpath(each.path, folder) for each in action(folder, command).reads) == read


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("sed -n '5,9p' a", slice(4, 9)),
        ("sed -ne '5,$p' a", slice(4, None)),
        ("nl -ba a | sed -n 7p", slice(6, 7)),
        ("head a", slice(10)),
        ("tail -n +3 a", slice(2, None)),
        ("cat a | tail -n3", slice(-3, None)),
    ],
)
def test_the_lines_that_it_shows(folder, command, lines):
    assert [(each.lines, each.form) for each in action(folder, command).reads] == [(lines, "within")]


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("cd sub && echo x > e.py && make >> log 2>&1", "replace sub/e.py,edit sub/log"),
        ("cat <<E | tee a\nx\nE", "output a"),
        ("make > a 2> b >/dev/null", "output a,output b"),
        ("sed -i '' -E s/x/y/ a b; sed s/x/y/ 'c d'", "edit a,edit b"),
        ("cp a b sub/; mv a b", "replace sub/a,replace sub/b,remove a,edit b"),
        ("git -C sub rm -q e.py; rm -rf sub", "remove sub/e.py,remove sub"),
        ("git checkout main -- a; git restore b; git restore --staged 'c d'; git checkout .", "edit a,edit b"),
        ("echo 'x > a' \">\" b; test 1 -gt 2", ""),
    ],
)
def test_the_files_that_a_command_writes(folder, command, written):
    found = [f"{each.how} {os.path.relpath(each.path, folder)}" for each in action(folder, command).writes]
    assert ",".join(found) == written


def test_a_patch_is_applied_where_its_anchor_says(folder):
    patch = "*** Begin Patch\n*** Update File: a\n*** Move to: z\n@@ two\n-x\n+y\n*** Delete File: b\n*** End Patch"
    payload = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    moved, edit, deleted = tools.action_of(payload, str(folder), has_run=True).writes
    assert [moved.moved_to, edit.path, deleted.path] == [str(folder / name) for name in "zzb"]
    assert [edit.apply(text) for text in ("one\nx\ntwo\n  x\n", "one\nx\n")] == ["one\nx\ntwo\ny\n", None]


def test_cursor_reads_edits_and_is_denied(project):
    def send(event, tool, **given):
        payload = {"conversation_id": "one", "cursor_version": "3", "workspace_roots": [str(project.root)]}
        return entry.answer("cursor", payload | {"hook_event_name": event, "tool_name": tool, "tool_input": given})

    path = str(project / "src/index.js")
    assert send("postToolUse", "Read", file_path=path) is None
    assert send("postToolUse", "Shell", command="cat guide.md", working_directory=str(project / "docs")) is None
    project.write({"src/index.js": "mine\n"})
    assert send("postToolUse", "Write", file_path=path) is None
    project.write({"src/index.js": "theirs\n", "docs/guide.md": "new\n"})
    denial = send("preToolUse", "Write", file_path=path, content="old\n")
    assert denial["permission"] == "deny" and "| -mine\n| +theirs" in denial["agent_message"]
    assert "| +new" in send("postToolUse", "Grep")["additional_context"]


ODD = [None, 7, True, "", "\0", "\ud800", "x" * 5000, "/", "~nobody/x", ".git/HEAD", [], [1, "a"], {"a": []}, -(10**30)]


@pytest.mark.parametrize("tool", ["Read", "Write", "Edit", "Bash", "apply_patch", "Delete"])
def test_a_payload_that_makes_no_sense_holds_nothing_and_blocks_nothing(project, tool):
    names = ["file_path", "command", "content", "old_string", "edits", "offset", "limit", "view_range", "workdir"]
    base = {"session_id": "one", "cwd": str(project.root), "tool_name": tool}
    for odd in ODD:
        named = [dict.fromkeys(names, odd), {"command": f"cd {odd}; cat {odd} > {odd}/x; git -C {odd} switch {odd}"}]
        for given in (odd, *named, dict.fromkeys(names, odd) | {"file_path": "missing", "command": "cat a"}):
            for event in ("PreToolUse", "PostToolUse"):
                payload = base | {"hook_event_name": event, "tool_input": given, "tool_response": odd}
                said = str(entry.answer("claude", payload))
                assert "deny" not in said or "missing" in said
