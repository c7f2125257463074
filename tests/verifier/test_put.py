"""`put` as a compare-and-swap, and `get(derive=...)` on top of it."""

import json
import subprocess
import sys
import time

import pytest
from support import schema, store_value, stored_files

from coherency_hooks import BadInput


@pytest.fixture
def miss(api, settle):
    verifier = api.verifier("api")
    settle()
    report = verifier.get()
    assert (report.verdict, report.values) == ("CACHE_MISS", {})
    time.sleep(0.03)
    return verifier, report.ticket


def test_the_round_through_the_command(api):
    ticket = api.json("get", "-s", "api", "routes", status=1)["ticket"]
    result = api.json("put", "-s", "api", "--ticket", ticket, "-", input='{"routes": ["/a"]}')
    assert api.json("-s", "api", "verify", "--ticket", result["ticket"])["proceed"]
    assert api.json("get", "routes", "-s", "api")["values"] == {"routes": ["/a"]}
    refused = api.json("put", "-s", "api", "--ticket", ticket, "-", input='{"routes": []}', status=1)
    assert (refused["reason"], refused["ticket"]) == ("lost_race", None)


@pytest.mark.parametrize(
    ("steps", "paths"),
    [
        ([{"api/app.py": "v2\n"}], ["api/app.py"]),
        ([{"api/app.py": "v2\n"}, {"api/app.py": "v1\n"}], ["api/app.py"]),
        ([{"api/new.py": ""}], ["api/new.py"]),
        ([{"api/new.py": ""}, {"api/new.py": None}], ["api/"]),
        ([{"api/new.py": ""}, "look", {"api/new.py": None}], ["api/new.py"]),
    ],
)
def test_an_input_written_since_the_ticket_refuses(api, miss, steps, paths):
    verifier, ticket = miss
    for step in steps:
        verifier.verify() if step == "look" else api.write(step)
    ticket = verifier.verify(ticket=ticket).ticket  # a renewal must not hide the write
    result = verifier.put({"routes": []}, ticket=ticket)
    assert (result.reason, list(result.paths), result.ticket) == ("inputs_changed", paths, None)
    store_value(verifier, routes=[])


def test_other_work_does_not_refuse(api, miss):
    verifier, ticket = miss
    api.commit({"src/index.js": "2", "src/new.py": "", "new.txt": "", "docs/guide.md": None})
    assert verifier.put({"routes": [], "owner": "x"}, ticket=ticket).stored


THERE_AND_BACK = {
    "switch": "git switch -q topic; git switch -q main",
    "stash": "git stash apply -q; git stash -uq",
    "a new folder": "mkdir api/v2; touch api/v2/b.py; rm -r api/v2; echo 2 > api/later.md",
    "a folder swapped": "mv api ../kept; mkdir api; touch api/b.py; rm -r api; mv ../kept api; touch later.md",
}


@pytest.mark.parametrize("steps", THERE_AND_BACK.values(), ids=THERE_AND_BACK)
def test_an_input_that_may_have_come_and_gone_refuses(api, settle, steps):
    api.commit({"api/README.md": "1"})
    api.git("switch", "-qc", "topic")
    api.commit(other := {"api/b.py": "", "api/README.md": "2"})
    api.git("switch", "-q", "main")
    api.write(other)
    api.git("stash", "-u")
    api.cli("init")
    verifier = api.verifier("api")
    ticket = verifier.get("routes").ticket
    settle()
    api.run("sh", "-ec", steps)
    result = verifier.put({"routes": []}, ticket=ticket)
    assert (result.reason, list(result.paths)) == ("inputs_changed", ["api/"])
    store_value(verifier, routes=[])


@pytest.mark.parametrize(
    ("spec", "visitor"),
    [
        ({"x-inputs": ["/CLAUDE.md"]}, "docs/imported.md"),
        ({"x-inputs": ["/linked/*.py"]}, "src/b.py"),
        ({"x-inputs": ["/absent/*.py"]}, "absent/b.py"),
        ({"x-listing": ["/docs/*.md"]}, "docs/b.md"),
        ({"x-inputs": ["@dependencies"]}, "src/requirements.txt"),
    ],
)
def test_every_way_to_be_an_input_counts_for_that(project, settle, spec, visitor):
    project.write({".coherency/own.schema.json": schema(f=spec), "CLAUDE.md": "@docs/imported.md\n"})
    (project / "linked").symlink_to("src")
    verifier = project.verifier("own")
    ticket = verifier.get().ticket
    settle()
    project.write({visitor: "x"})
    project.run("rm", "-r", "absent" if "absent" in visitor else visitor)
    project.write({"docs/guide.md": "2", "src/index.js": "2"})
    assert verifier.put({"f": 1}, ticket=ticket).reason == "inputs_changed"


def test_storing_the_value_already_there_succeeds(api, miss):
    verifier, ticket = miss
    first = store_value(api.verifier("api"), routes=["/"])
    assert verifier.put({"routes": ["/"]}, ticket=ticket).stored
    assert verifier.verify(ticket=first).proceed


def test_a_revocation_since_the_ticket_refuses(miss):
    verifier, ticket = miss
    verifier.invalidate("routes")
    assert verifier.put({"routes": []}, ticket=ticket).reason == "revoked"


def test_all_or_nothing(api, miss):
    verifier, ticket = miss
    api.write({"OWNERS": "else"})
    assert list(verifier.put({"routes": [], "owner": "x"}, ticket=ticket).fields) == ["owner"]
    assert verifier.get().values == {}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"routes": "no"}, r"\$\.routes: has the wrong type; make it array"),
        ({"rotes": []}, "has no field"),
        ([], "must be an object"),
        ({"routes": [float("nan")]}, "cannot hold nan"),
        ({"routes": ["x" * (5 << 20)]}, "limit of 4 MiB"),
        ({"routes": json.loads("[" * 200 + "]" * 200)}, "limit of 100 levels"),
    ],
)
def test_a_bad_value_changes_nothing(api, miss, values, message):
    verifier, ticket = miss
    before = stored_files(api)
    with pytest.raises(BadInput, match=message):
        verifier.put(values, ticket=ticket)
    assert stored_files(api) == before


def test_a_deriver_sees_only_its_inputs(api):
    api.write({"api/test_app.py": ""})
    report = api.verifier("api").get("routes", derive=lambda field, view: [field, *view.paths, view.text("api/app.py")])
    assert report.values == {"routes": ["routes", "api/app.py", "v1\n"]}
    with pytest.raises(BadInput, match="not an input"):
        api.verifier("api").get("owner", derive=lambda field, view: view.text("api/app.py"))


@pytest.mark.parametrize("through_view", [True, False])
def test_an_edit_during_derivation_starts_it_again(api, through_view):
    def derive(field, view):
        if (api / "api/app.py").read_text() == "v1\n":
            api.write({"api/app.py": "v2\n"})
            return [view.text("api/app.py") if through_view else "v1\n"]
        return [view.text("api/app.py")]

    assert api.verifier("api").get("routes", derive=derive).values == {"routes": ["v2\n"]}
    api.write({"api/app.py": "v1\n"})
    assert api.verifier("api").get("routes").values == {}


def test_inputs_that_never_rest_give_no_value(api):
    def derive(field, view):
        api.write({"api/app.py": view.text("api/app.py") + "more"})
        return []

    report = api.verifier("api").get("routes", derive=derive)
    assert (report.verdict, report.values) == ("UNVERIFIABLE", {})


DERIVER = """
import os, sys, time
from coherency_hooks import Verifier

def derive(field, view):
    with open(sys.argv[1], "a") as calls:
        calls.write("x")
    if sys.argv[2] == "die":
        os.kill(os.getpid(), 9)
    time.sleep(0.5)
    return [os.getpid()]

print(Verifier(".", "api").get("routes", derive=derive).values["routes"])
"""


def test_of_ten_that_miss_together_one_derives_and_a_dead_one_blocks_nobody(api, tmp_path):
    calls = tmp_path / "calls"
    api.run(sys.executable, "-c", DERIVER, calls, "die", status=-9)
    command = [sys.executable, "-c", DERIVER, calls, "live"]
    processes = [subprocess.Popen(command, cwd=api.root, stdout=subprocess.PIPE) for _ in range(10)]
    answers = {process.communicate()[0] for process in processes}
    assert [process.returncode for process in processes] == [0] * 10
    assert (len(answers), calls.read_text()) == (1, "xx")


def test_a_derivers_own_scratch_files_do_not_refuse_it(api):
    def derive(field, view):
        time.sleep(0.03)
        api.write({"api/scratch": ""})
        api.write({"api/scratch": None})
        return []

    assert api.verifier("api").get("routes", derive=derive).values == {"routes": []}
