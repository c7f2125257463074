"""Files that a `Verifier` holds, and the diffs and masks behind the notices."""

import random

import pytest

from coherency_hooks import BadInput
from coherency_hooks.base.secrets import in_files
from coherency_hooks.changes.files import comparing, diffs


def test_a_change_is_returned_once_and_the_file_stays_stale_until_it_is_held_again(project):
    verifier, other = project.verifier(), project.verifier()
    verifier.hold("src/index.js", project / "docs/guide.md")
    assert verifier.changes() == [] and verifier.is_current("src/index.js") and not other.is_current("src/index.js")
    project.write({"src/index.js": "2\n"})
    project.git("mv", "docs/guide.md", "GUIDE.md")
    changed, renamed = verifier.changes()
    assert changed[:4] == ("src/index.js", "changed", None, "line 1") and changed.text.endswith("| +2")
    assert renamed[:3] == ("docs/guide.md", "renamed", "GUIDE.md")
    assert verifier.changes() == other.changes() == [] and not verifier.is_current("src/index.js")
    verifier.hold("src/index.js")
    assert verifier.is_current("src/index.js")
    verifier.release("src/index.js")
    project.write({"src/index.js": "3\n"})
    assert verifier.changes() == [] and not verifier.is_current("src/index.js")


def test_the_text_that_was_given_is_what_is_held(project):
    (verifier := project.verifier()).hold("src/index.js", text="older\r\n")
    assert not verifier.is_current("src/index.js")
    assert "| -older\n| +console.log(1)" in verifier.changes()[0].text


def test_a_file_past_the_limit_is_reported_and_not_current(project, monkeypatch):
    monkeypatch.setattr(comparing, "MOST_FILES", 2)
    (verifier := project.verifier()).hold("package.json", "src/index.js", "docs/guide.md")
    assert [each[:2] for each in verifier.changes()] == [
        (name, "not followed") for name in ("package.json", "src/index.js")
    ]
    assert not verifier.is_current("package.json")


@pytest.mark.parametrize(
    ("path", "error"),
    [
        ("missing", "not a file"),
        ("src", "not a file"),
        ("../x", "not in the"),
        (".git/HEAD", "not in the"),
        ("\0", "not in the"),
    ],
)
def test_a_bad_path_is_refused_and_nothing_is_held(project, path, error):
    with pytest.raises(BadInput, match=error):
        (verifier := project.verifier()).hold("package.json", path)
    assert not verifier.is_current("package.json")


@pytest.mark.parametrize("seed", range(50))
def test_a_diff_turns_the_old_text_into_the_new(seed):
    chance = random.Random(seed)
    old, new = ([chance.choice("abcde") for _ in range(chance.randrange(12))] for _ in range(2))
    lines, position = list(old), 0
    for line in diffs.between("\n".join(old), "\n".join(new)).lines:
        if line.startswith("@@"):
            position = int(line.split()[-1]) - 1
        elif line[0] == "-":
            assert lines.pop(position) == line[1:]
        else:
            lines.insert(position, line[1:])
            position += 1
    assert lines == new


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'connect(user="me", password="EXAMPLE1")'),
        ("a.py", 'API_KEY: str = "EXAMPLE1"'),
        ("a.ts", "const config = { clientSecret: 'EXAMPLE1' }"),
        ("a.go", 'dsn := "postgres://me:EXAMPLE1@db/x"'),
        ("a.rb", "x = 'ghp_EXAMPLE1aaaaaaaaaaaaaaaaaaaaaaaaaaaa'"),
        ("a.php", "'password' => 'EXAMPLE1',"),
        ("a.js", "// the password is EXAMPLE1"),
        ("a.yml", "  POSTGRES_PASSWORD: EXAMPLE1"),
        ("a.ini", "password = EXAMPLE1"),
        ("a.xml", "<password>EXAMPLE1</password>"),
        ("a.json", '{"token":"EXAMPLE1"}'),
        ("a.sh", "mysql -pEXAMPLE1 && export GH_TOKEN=EXAMPLE1"),
        ("a.md", "curl -H 'Authorization: Bearer EXAMPLE1'"),
    ],
)
def test_a_secret_is_hidden_in_its_line(path, line):
    assert "EXAMPLE1" not in (masked := in_files.masked(path, f"one\n{line}\ntwo")) and masked.count("\n") == 2


def test_ordinary_code_and_names_are_left_alone():
    code = 'token = next(tokens)\nkey = "name"\ndef f(password=None): ...\nheaders = {"token": token}\ntoken: str'
    assert in_files.masked("a.py", code) == code
    names = ("src/credentials.ts", "docs/secrets.md", ".env.example", "tokens.json", "keyboard.py")
    assert not any(map(in_files.is_secret_name, names))
