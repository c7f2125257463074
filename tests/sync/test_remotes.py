"""Remotes that refuse our refs, and remotes that want a password."""

import base64
import os
import pty
import select
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import COHERENCY, Project

ONLY_BRANCHES = 'case $1 in refs/heads/* | refs/tags/*) ;; *) echo "no such namespace"; exit 1 ;; esac'


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def remote(project, tmp_path):
    """The project has a value to publish there."""
    remote = project.clone(tmp_path / "remote.git", "--bare")
    project.git("remote", "add", "origin", remote.root)
    project.cli("get")
    return remote


@pytest.mark.parametrize("how", ["update hook", "pre-receive hook", "hidden refs"])
@pytest.mark.parametrize("command", ["sync", "publish"])
def test_a_remote_that_takes_only_branches_and_tags(project, remote, tmp_path, command, how):
    if how == "hidden refs":
        remote.git("config", "receive.hideRefs", "refs/coherency")
    elif how == "update hook":
        script(remote / "hooks/update", ONLY_BRANCHES)
    else:
        script(remote / "hooks/pre-receive", f'seq 9; read -r _ _ ref; set -- "$ref"; {ONLY_BRANCHES}')
    done = project.cli(command, status=1)
    said = done.stdout + done.stderr
    assert "refs/heads and refs/tags" in said and "refs/coherency/*" in said and "git remote add" in said

    project.git("remote", "add", "other", project.clone(tmp_path / "other.git", "--bare").root)
    project.cli(command, "other")
    assert "refs/coherency/" in Project(tmp_path / "other.git").git("for-each-ref")


def test_a_ref_that_cannot_be_locked_is_not_called_refused(project, remote):
    (remote / "refs/coherency").write_text(remote.git("rev-parse", "HEAD") + "\n")
    done = project.cli("sync", status=1)
    assert "git push failed" in done.stdout + done.stderr and "refs/tags" not in done.stdout + done.stderr


@pytest.fixture
def guarded(project, remote, monkeypatch):
    """The remote, behind Git's own HTTP backend on loopback. The user's name and password are both `sesame`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers.get("Authorization") != "Basic " + base64.b64encode(b"sesame:sesame").decode():
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            env = os.environ | {"GIT_PROJECT_ROOT": str(remote.root.parent), "GIT_HTTP_EXPORT_ALL": "1"}
            env |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": self.command, "REMOTE_USER": "me"}
            env |= {"CONTENT_TYPE": self.headers.get("Content-Type", "")}
            answer = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer)

        do_POST = do_GET

    for name in ("SSH_ASKPASS", "SSH_ASKPASS_REQUIRE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        project.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/remote.git")
        yield remote
        server.shutdown()


@pytest.mark.parametrize("setting", ["GIT_ASKPASS", "core.askPass", "SSH_ASKPASS"])
def test_the_users_askpass_helper_answers(project, guarded, tmp_path, monkeypatch, setting):
    helper = script(tmp_path / "askpass", "echo sesame")
    project.git("config", setting, helper) if "." in setting else monkeypatch.setenv(setting, helper)
    assert project.json("sync")["sent"]["entries"]
    assert "refs/coherency/" in guarded.git("for-each-ref")


@pytest.mark.parametrize("helper", ["", "echo Password >/dev/tty && head -1 /dev/tty"], ids=["none", "terminal"])
def test_nothing_is_asked_on_the_terminal(project, guarded, tmp_path, monkeypatch, helper):
    if helper:
        monkeypatch.setenv("GIT_ASKPASS", script(tmp_path / "askpass", helper))
    screen, terminal = pty.openpty()
    try:
        # The leader of a new session gets the first terminal that it opens.
        command = ("sh", "-c", f'exec "$0" sync <>{os.ttyname(terminal)}', COHERENCY)
        said = project.run(*command, status=1, start_new_session=True, timeout=120).stderr
        assert "credential helper" in said
        os.set_blocking(screen, False)
        assert not select.select([screen], [], [], 0)[0]
    finally:
        os.close(screen)
        os.close(terminal)


def test_a_helper_that_never_answers_is_ended(project, guarded, tmp_path, monkeypatch):
    os.mkfifo(alive := tmp_path / "alive")
    reader = os.open(alive, os.O_RDONLY | os.O_NONBLOCK)
    body = f"trap '' TERM; exec 3>{alive}; echo asked >&3; exec sleep 100"
    monkeypatch.setenv("GIT_ASKPASS", script(tmp_path / "askpass", body))
    project.write({".coherency/config.toml": '[origin]\nremote = "origin"\nbranch = "main"\ntimeout = "3s"\n'})
    assert "no answer" in project.cli("sync", status=1).stderr
    assert os.read(reader, 100) == b"asked\n"
    assert select.select([reader], [], [], 30)[0] and os.read(reader, 100) == b""  # its last writer is gone
    os.close(reader)


@pytest.mark.parametrize("own_helper", [True, False])
def test_ssh_may_use_only_a_helper_that_the_user_named(project, remote, tmp_path, monkeypatch, own_helper):
    """ssh-keygen asks for a passphrase as ssh does, and needs no server."""
    project.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "sesame", "-f", key := tmp_path / "id")
    body = f'echo "$SSH_ASKPASS_REQUIRE" >{tmp_path}/told; ssh-keygen -y -f {key} >&2 </dev/null && exec sh -c "$2"'
    monkeypatch.setenv("GIT_SSH", script(tmp_path / "transport", body))
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("DISPLAY", "none")
    monkeypatch.delenv("SSH_ASKPASS_REQUIRE", raising=False)
    monkeypatch.setenv("SSH_ASKPASS", script(tmp_path / "askpass", "echo sesame") if own_helper else "")
    project.git("remote", "set-url", "origin", f"ssh://localhost{remote.root}")
    project.cli("sync", status=0 if own_helper else 1)
    assert (tmp_path / "told").read_text().strip() == ("" if own_helper else "never")
