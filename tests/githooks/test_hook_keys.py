"""Hooks sign with the key that `init` used, whatever environment Git is started in."""

import os

import pytest
from test_hooks import commit, events, findings, needs

PEER = "ab" * 32


def without(*names):
    return {name: value for name, value in os.environ.items() if name not in names}


def key_files(*folders):
    return sorted(path for folder in folders for path in folder.rglob("*.pem"))


@pytest.mark.parametrize("variable", ["XDG_CONFIG_HOME", "COHERENCY_KEY_FILE", "HOME"])
def test_a_commit_from_a_program_without_the_shells_variable(project, home, tmp_path, monkeypatch, variable):
    launcher = dict(os.environ)
    monkeypatch.setenv(variable, "../elsewhere.pem" if variable == "COHERENCY_KEY_FILE" else f"{tmp_path}/elsewhere")
    project.cli("init")
    made = key_files(home, tmp_path)
    assert "package.json" in commit(project, needs("koa"), env=launcher)
    assert key_files(home, tmp_path) == made and findings(project, 0) == []


@pytest.mark.parametrize("variable", ["XDG_CONFIG_HOME", "COHERENCY_TRUSTED_KEYS"])
def test_the_trust_list_is_that_of_init(project, home, tmp_path, monkeypatch, variable):
    launcher = dict(os.environ)
    monkeypatch.setenv(variable, f"{tmp_path}/elsewhere")
    project.cli("trust", "add", PEER)
    project.cli("init")
    (home / ".config/coherency").mkdir(parents=True, exist_ok=True)
    (home / ".config/coherency/trusted").write_text("a line that would stop every hook\n")
    assert "package.json" in commit(project, needs("koa"), env=launcher)


def test_keys_that_were_trusted_by_the_variable_stay_trusted(project, tmp_path, monkeypatch):
    other = project.json("init", env=os.environ | {"COHERENCY_KEY_FILE": f"{tmp_path}/other.pem"})["key"]
    monkeypatch.setenv("COHERENCY_TRUSTED_KEYS", other)
    assert project.json("init")["receipts"] == 0  # the baseline is the other key's
    assert "package.json" in commit(project, needs("koa"), env=without("COHERENCY_TRUSTED_KEYS"))


def test_a_key_that_has_gone_is_not_replaced(project, home, tmp_path):
    project.cli("init")
    key = home / ".config/coherency/key.pem"
    away = key.rename(tmp_path / "away")
    assert commit(project, needs("koa")) == "" and not key.exists()
    [failure] = [finding for finding in findings(project, 1) if finding["check"] == "failures"]
    assert str(key) in failure["detail"] and "gone" in failure["detail"]
    away.rename(key)
    project.commit()
    assert events(project) == ["post-commit"]


def test_another_user_of_the_clone_signs_with_their_own_key(project, tmp_path):
    theirs = project.json("init")["key"]
    # The hooks now find that it was another user who ran init.
    (project / f".git/coherency-keys-{os.geteuid()}").rename(record := project / ".git/coherency-keys-54321")
    before, mine = record.read_bytes(), os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "mine")}
    commit(project, needs("koa"), env=mine)
    signers = [receipt["envelope"]["signatures"][0]["keyid"] for receipt in project.json("log", env=mine)]
    assert signers[-1] == project.json("init", env=mine)["key"] != theirs
    assert record.read_bytes() == before


def test_a_push_from_another_environment_is_signed_with_the_key_of_init(project, tmp_path):
    origin = project.clone(tmp_path / "origin.git", "--bare")
    key = origin.json("init", env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "server")})["key"]
    before = origin.git("for-each-ref", "refs/coherency/writers")
    project.commit(needs("koa"))
    project.git("push", "-q", origin.root, "main")
    [after] = origin.git("for-each-ref", "refs/coherency/writers").splitlines()
    assert after != before and key in after
