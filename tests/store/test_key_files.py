"""The key and the trust list, as editors and shells really save them."""

import pytest

PEER = "ab" * 32
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-le"),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_key_is_the_same_key(project, home, how):
    public, path = project.json("init")["key"], home / ".config/coherency/key.pem"
    path.write_bytes(SAVED[how](path.read_text()))
    assert project.json("key") == {"key": public}
    assert project.json("doctor")["healthy"]


@pytest.mark.parametrize("how", SAVED)
def test_a_trust_list_is_the_same_list_and_can_be_added_to(project, home, how):
    (path := home / ".config/coherency/trusted").parent.mkdir(parents=True)
    path.write_bytes(SAVED[how](f"# team\n{PEER} Zoë\n"))
    project.cli("trust", "add", "cd" * 32)
    assert project.json("trust", "list") == [{"key": PEER, "label": "Zoë"}, {"key": "cd" * 32, "label": ""}]


@pytest.mark.parametrize(("first", "then"), [("utf-8", "utf-16-le"), ("utf-16", "utf-8")])
def test_a_line_appended_in_another_encoding_is_named_and_kept(project, home, first, then):
    (path := home / ".config/coherency/trusted").parent.mkdir(parents=True)
    path.write_bytes(mixed := f"{PEER}\n".encode(first) + f"{'cd' * 32}\r\n".encode(then))
    for command in (["list"], ["add", "ef" * 32]):
        said = project.cli("trust", *command, status=1).stderr
        assert "line 2" in said and "UTF-16" in said
    assert path.read_bytes() == mixed


def test_an_empty_key_file_is_called_empty(project, home):
    (path := home / ".config/coherency/key.pem").parent.mkdir(parents=True)
    path.touch()
    assert "is empty" in project.cli("key", status=1).stderr
