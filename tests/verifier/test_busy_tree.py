"""Files that are written or made without pause, and that no deriver reads."""

import itertools
import threading
from contextlib import contextmanager

import pytest
from support import FILES, schema

from coherency_hooks.agents import entry
from coherency_hooks.manifest.view import View

VITEST = {"package.json": FILES["package.json"] | {"scripts": {"test": "vitest run"}}}


def append(project, number):
    with open(project / "nohup.out", "a") as stream:
        stream.write(f"{number}\n")


def make(project, number):
    project.write({f"out/{number}.json": "{}", f"out/{number - 20}.json": None if number >= 20 else "{}"})


@contextmanager
def busy(project, write):
    stop = threading.Event()

    def work():
        for number in itertools.count(1):
            write(project, number)
            if stop.wait(0.001):
                break

    write(project, 0)
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def during_first_read(monkeypatch, act):
    read, pending = View.read, [act]

    def interrupted(view, path):
        if pending:
            pending.pop()()
        return read(view, path)

    monkeypatch.setattr(View, "read", interrupted)


@pytest.mark.parametrize("write", [append, make])
def test_get_gives_values(project, write):
    project.commit({".coherency/app.schema.json": schema(package={"x-file": "package.json", "x-inputs": ["**"]})})
    with busy(project, write):
        assert project.json("get")["values"]["conventions"]["commands"][1]["run"] == "jest"
        assert project.json("get", "-s", "app")["values"]["package"]["name"] == "shop"


@pytest.mark.parametrize("write", [append, make])
def test_the_hook_is_silent_and_denies_nothing_until_a_value_changes(project, write):
    project.commit({".coherency/config.toml": 'enforce = ["profile.conventions"]\n'})
    project.cli("init")

    def send(event):
        return entry.answer("claude", {"session_id": "one", "cwd": str(project.root), "hook_event_name": event})

    with busy(project, write):
        send("SessionStart")
        assert [send(event) for event in ("PreToolUse", "PostToolUse") * 3] == [None] * 6
        project.write(VITEST)
        assert "vitest run" in str(send("PreToolUse"))


def test_a_change_to_a_file_that_is_read_starts_the_derivation_again(project, monkeypatch):
    during_first_read(monkeypatch, lambda: project.write(VITEST))
    report = project.verifier().get("conventions")
    assert report.values["conventions"]["commands"][1]["run"] == "vitest run"
    assert project.verifier().verify(ticket=report.ticket).proceed


def test_a_revocation_during_the_derivation_is_known_to_the_ticket(project, monkeypatch):
    during_first_read(monkeypatch, lambda: project.cli("invalidate"))
    report = project.verifier().get("conventions")
    assert report.proceed
    assert project.verifier().verify(ticket=report.ticket).proceed
