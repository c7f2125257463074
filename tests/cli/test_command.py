"""The command's help, exit statuses, colour and pipes."""

import os
import pty
import re
import shlex
import subprocess

import pytest
from support import COHERENCY, Project, stored_files

from coherency_hooks import __version__
from coherency_hooks.cli import main, parse
from coherency_hooks.cli.commands import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(name, capsys):
    with pytest.raises(SystemExit) as caught:
        main([*name.split(), "--help"])
    example = capsys.readouterr().out.partition("example:")[2].partition("<")[0]
    assert caught.value.code == 0
    assert parse(shlex.split(example)[1:])[0] is COMMANDS[name]


def test_version_and_overview(project):
    assert project.cli("--version").stdout == f"coherency {__version__}\n"
    assert all(name in project.cli("--help").stdout for name in ("verify", "note add"))
    assert "verify" not in project.cli("trust", status=2).stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("verfy", "did you mean `coherency verify`?"),
        ("verify --ticket nonsense", "the ticket is garbled"),
        ("verify --max-staleness soon", "is not a duration"),
        ("verify --nope", "see `coherency verify --help`"),
        ("get nope", "has no field"),
        ("get -s nope", "there is no schema"),
        ("invalidate nope", "has no field"),
        ("put --ticket x missing.json", "cannot read missing.json"),
        ("trust add nonsense", "is not a public key"),
        ("sync", "no remote is named origin"),
        ("-C nowhere log", "is not a directory"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(project, args, message):
    project.verifier().get()
    before = stored_files(project)
    done = project.cli(*args.split(), status=2)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n"), stored_files(project)) == ("", 1, before)


def test_options_stand_anywhere_and_a_subfolder_is_the_same_repository(project, tmp_path):
    report = Project(tmp_path).json("-C", project / "src", "get", "stack", "-s", "profile", "topology")
    assert list(report["values"]) == ["stack", "topology"]
    assert project.json("verify", "stack", "topology")["manifest_digest"] == report["manifest_digest"]


def test_explain_names_each_rule(project):
    project.write({"CLAUDE.md": "@docs/guide.md", "x.log": ""})
    paths = [
        "../yarn.lock",
        "a.zzz",
        "index.js",
        "../docs/guide.md",
        "../node_modules/a/package.json",
        "../../a",
    ]
    found = project.json("-C", "src", "explain", *paths)
    assert [each["rule"] for each in found] == [
        "recognised",
        "unknown",
        "inert",
        "reference",
        "ignored",
        "outside",
    ]
    assert found[1]["fields"] == ["stack", "dependencies", "topology", "conventions"]
    assert (found[2]["fields"], found[3]["fields"]) == ([], ["conventions"])


def test_the_text_of_a_large_profile_stays_short_and_counts_the_rest(project):
    project.write({"package.json": {"dependencies": {f"package-{n}": "^1.0.0" for n in range(400)}}})
    text = project.cli("get").stdout
    assert len(text) < 4600
    assert text.count("package-") + int(re.search(r"and (\d+) more", text)[1]) == project.cli(
        "get", "--full"
    ).stdout.count("package-")


def on_terminal(project, *args, **env):
    leader, follower = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([COHERENCY, *args], cwd=project.root, stdout=follower, env=environment | {"TERM": "xterm", **env})
    text = os.read(leader, 1 << 16).decode()
    os.close(leader)
    os.close(follower)
    return text


def test_colour_only_on_a_terminal_and_never_with_no_color(project):
    project.cli("get")
    assert "\x1b[32mCACHE_CURRENT" in on_terminal(project, "verify")
    assert not re.search(r"\x1b\[[\d;]*3\dm", on_terminal(project, "verify", NO_COLOR="1"))
    assert "\x1b" not in project.cli("verify").stdout


def test_a_closed_pipe_is_quiet(project):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COHERENCY, "inputs"], cwd=project.root, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
