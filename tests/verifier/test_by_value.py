"""A shipped value is judged by the value, and a caller's by its inputs."""

import shutil

import pytest
from support import FILES, FakeClock, schema, store_value, verdicts

from coherency_hooks import Verifier
from coherency_hooks.agents import entry
from coherency_hooks.library import CommandVerifier


def package(**changes):
    return {"package.json": FILES["package.json"] | changes}


NO_VALUE_CHANGES = package(description="a shop") | {"README.md": "# Shop\n", "nohup.out": "started\n"}
VITEST = package(scripts={"test": "vitest"})
CORRECTION = {"commands": [{"name": "test", "run": "make check", "source": "package.json"}]}
ENDED = "a stored correction no longer applies"


def secret(token):
    return package(scripts={"test": f"jest --token {token}"})


def stale(report):
    return [name for name, field in report.fields.items() if not field.verdict.proceed]


def commit(project, files):
    project.write(files)
    project.git("add", "-A")
    return project.run("git", "commit", "-qm", "change").stderr


@pytest.mark.parametrize("holder", ["ticket", "library", "command"])
def test_moved_inputs_leave_a_value_current_until_it_changes(project, holder):
    project.cli("init")
    verifier = (CommandVerifier if holder == "command" else Verifier)(project.root)
    first = verifier.get()
    given = {"ticket": first.ticket} if holder == "ticket" else {}
    project.commit(NO_VALUE_CHANGES)
    for _ in range(2):
        report = verifier.verify(**given)
        assert report.verdict == "CACHE_CURRENT" and not any(field.changed for field in report.fields.values())
    assert report.fields["stack"].version != first.fields["stack"].version
    project.write(VITEST)
    assert stale(report := verifier.verify(**given)) == ["conventions"]
    assert "package.json" in report.fields["conventions"].changed


def test_receipts_still_follow_the_inputs(project):
    project.cli("init")
    assert commit(project, NO_VALUE_CHANGES) == ""
    assert "stack" in next(each for each in project.json("log") if each["kind"] == "invalidation")["fields"]


def test_a_revocation_beats_an_unchanged_value(project):
    ticket = project.verifier().get().ticket
    project.verifier().invalidate("stack")
    project.write(NO_VALUE_CHANGES)
    report = project.verifier().verify(ticket=ticket)
    assert (stale(report), report.verdict) == (["stack"], "INVALIDATION_BROADCASTED")


def test_a_correction_for_the_live_version_is_what_the_held_value_is_compared_with(project):
    ticket = project.verifier().get().ticket
    project.write(NO_VALUE_CHANGES)
    assert project.verifier().verify(ticket=ticket).proceed
    store_value(project.verifier(), conventions=CORRECTION)
    assert stale(project.verifier().verify(ticket=ticket)) == ["conventions"]


def test_verify_never_runs_a_callers_deriver_nor_stores_a_value_in_its_place(project):
    calls = []

    def derive(field, view):
        calls.append(field)
        return {"languages": ["mine"]}

    verifier = project.verifier()
    verifier.get("stack", derive=derive)
    other = project.verifier().get("conventions").ticket
    project.write(NO_VALUE_CHANGES)
    assert (stale(verifier.verify("stack")), calls) == (["stack"], ["stack"])
    assert project.verifier().verify(ticket=other).proceed
    assert verifier.get("conventions", derive=lambda *_: CORRECTION).values == {"conventions": CORRECTION}


def test_a_value_that_matches_gives_no_right_to_put(project):
    verifier = project.verifier()
    ticket = verifier.get().ticket
    project.write(NO_VALUE_CHANGES)
    renewed = verifier.verify(ticket=ticket)
    assert renewed.proceed
    assert verifier.put({"conventions": CORRECTION}, ticket=renewed.ticket).reason == "inputs_changed"


def test_a_put_is_refused_after_an_input_was_written_and_restored(project):
    ticket = project.verifier().get().ticket
    project.write(VITEST)
    project.write(package())
    assert project.verifier().put({"conventions": CORRECTION}, ticket=ticket).paths == ["package.json"]


@pytest.mark.parametrize("lost", ["nothing", "caches", "key"])
def test_a_changed_secret_counts(project, home, lost):
    project.write(secret("one-Secret-1"))
    ticket = project.verifier().get().ticket
    project.write(secret("two-Secret-2"))
    if lost != "nothing":
        shutil.rmtree(project / ".git/coherency/cache" if lost == "caches" else home / ".config/coherency")
    assert "conventions" in stale(project.verifier().verify(ticket=ticket))


def test_an_unchanged_secret_is_no_change(project):
    project.write(secret("one-Secret-1"))
    ticket = project.verifier().get().ticket
    project.write({"README.md": "# Shop\n"})
    assert project.verifier().verify(ticket=ticket).verdict == "CACHE_CURRENT"


def test_a_ticket_needs_no_cache_and_no_entry(project):
    ticket = project.verifier().get().ticket
    project.write(NO_VALUE_CHANGES)
    for name in ("cache", "entries"):
        shutil.rmtree(project / ".git/coherency" / name)
    assert project.verifier().verify(ticket=ticket).verdict == "CACHE_CURRENT"


@pytest.mark.parametrize("content", ["", '{"name": ', "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> other\n"])
def test_a_file_that_cannot_be_read_does_not_proceed(project, content):
    ticket = project.verifier().get().ticket
    project.write({"package.json": content})
    assert stale(project.verifier().verify(ticket=ticket)) == ["stack", "dependencies", "topology", "conventions"]


def test_a_lock_file_counts_only_by_a_conflict(project):
    project.write({"package-lock.json": {"lockfileVersion": 2}})
    ticket = project.verifier().get().ticket
    project.write({"package-lock.json": {"lockfileVersion": 3}})
    assert project.verifier().verify(ticket=ticket).proceed
    project.write({"package-lock.json": "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> other\n"})
    assert stale(project.verifier().verify(ticket=ticket)) == ["dependencies"]


def test_the_order_of_a_manifests_keys_is_no_change(project):
    tables = {"scripts": {"b": "1", "a": "2"}, "dependencies": {"vue": "3", "koa": "2", "jest": "30", "ava": "6"}}
    project.write({"package.json": tables})
    ticket = project.verifier().get().ticket
    project.write({"package.json": {key: dict(reversed(table.items())) for key, table in reversed(tables.items())}})
    assert project.verifier().verify(ticket=ticket).proceed


CI = "on: push\njobs:\n  a:\n    steps:\n      - run: ./tools/suite.sh\n"
BEHIND_A_COMMAND = {
    "a pattern rule": lambda runner: {"Makefile": f"check: check-unit\ncheck-%:\n\t{runner}\n"},
    "a pattern rule of another task": lambda runner: {"Makefile": f"site: a.html\n%.html:\n\t{runner}\n"},
    "a script of a recipe": lambda runner: {"Makefile": "check:\n\tbash tools/suite.sh\n", "tools/suite.sh": runner},
    "a script of CI": lambda runner: package(scripts={}) | {".github/workflows/ci.yml": CI, "tools/suite.sh": runner},
}


@pytest.mark.parametrize("case", BEHIND_A_COMMAND)
def test_a_change_behind_a_command_counts(project, case):
    project.write(BEHIND_A_COMMAND[case]("npx jest\n"))
    ticket = project.verifier().get().ticket
    project.write(BEHIND_A_COMMAND[case]("npx mocha\n"))
    assert stale(project.verifier().verify(ticket=ticket)) == ["conventions"]


AROUND_A_RECIPE = {
    "an export": ("Makefile", "export MODE = @@\ntest:\n\tpytest\n"),
    "an export by name": ("Makefile", "BASE = @@\nMODE = $(BASE)\nexport MODE\ntest:\n\tpytest\n"),
    "an export of everything": ("Makefile", "export\nMODE = @@\ntest:\n\tpytest\n"),
    "the shell": ("Makefile", "SHELL = @@\ntest:\n\tpytest\n"),
    "a condition in a recipe": ("Makefile", "test:\nifeq ($(A),@@)\n\tpytest\nendif\n"),
    "a condition around a rule": ("Makefile", "ifdef @@\nelse\nifdef B\ntest:\n\tpytest\nendif\nendif\n"),
    "a condition around a variable": ("Makefile", "ifdef @@\nARGS = -x\nendif\ntest:\n\tpytest $(ARGS)\n"),
    "a long chain of conditions": ("Makefile", "ifdef @@\n" + "else ifdef B\n" * 200 + "test:\n\tpytest\nendif\n"),
    "a variable of a condition": ("Makefile", "A = @@\ntest:\nifeq ($(A),one)\n\tpytest\nendif\n"),
    "a variable of a target's variable": ("Makefile", "A = @@\ntest: B = $(A)\ntest:\n\tpytest $(B)\n"),
    "an export of just": ("justfile", 'export MODE := "@@"\ntest:\n  pytest\n'),
    "an export of everything in just": ("justfile", 'set export\nMODE := "@@"\ntest:\n  pytest\n'),
    "a setting of just": ("justfile", 'set shell := ["@@", "-c"]\ntest:\n  pytest\n'),
    "the environment of Task": ("Taskfile.yml", "env: {MODE: @@}\ntasks:\n  test:\n    cmds: [pytest]\n"),
}


@pytest.mark.parametrize("case", AROUND_A_RECIPE)
def test_a_change_around_a_recipe_counts(project, case):
    name, text = AROUND_A_RECIPE[case]
    project.write(package(scripts={}) | {name: text.replace("@@", "one")})
    ticket = project.verifier().get().ticket
    project.write({name: text.replace("@@", "two")})
    assert stale(project.verifier().verify(ticket=ticket)) == ["conventions"]


def test_an_ended_condition_and_a_target_named_export_do_not_count(project):
    text = "ifdef @@\nUNUSED = 1\nelse\nUNUSED = 2\nendif\nexport:\ntest:\n\tpytest\n"
    project.write(package(scripts={}) | {"Makefile": text.replace("@@", "one")})
    ticket = project.verifier().get().ticket
    project.write({"Makefile": text.replace("@@", "two")})
    assert stale(project.verifier().verify(ticket=ticket)) == []


def test_capabilities_are_judged_by_value_too(project):
    project.write({".mcp.json": {"mcpServers": {"db": {"command": "db-server"}}}})
    ticket = project.verifier("capabilities").get().ticket
    project.write({".claude/commands/ship.md": "Ship it.\n"})
    assert stale(project.verifier("capabilities").verify(ticket=ticket)) == ["commands"]


def test_each_field_of_a_ticket_keeps_its_own_tolerance(project):
    project.commit({".coherency/config.toml": '[tolerance]\n"profile" = "30s"\n'})
    project.cli("init")
    clock = FakeClock()
    verifier = project.verifier(clock=clock)
    ticket = verifier.get().ticket
    for name in ("stack", "dependencies"):
        clock.advance(20)
        ticket = verifier.verify(name, ticket=ticket).ticket
    project.write({"package.json": {"dependencies": {"koa": "2"}}})
    clock.advance(9)
    found = verdicts(verifier.verify("stack", "dependencies", "conventions", ticket=ticket))
    assert list(found.values()) == ["CACHE_WITHIN_TOLERANCE"] * 2 + ["CACHE_STALE_INVALIDATE"]
    clock.advance(2)
    assert stale(verifier.verify("stack", "dependencies", ticket=ticket)) == ["stack"]


def test_the_hook_says_what_really_changed(project):
    project.cli("init")
    assert commit(project, VITEST) == "coherency: test command: jest -> vitest (package.json)\n"
    many = {f"d{number}": "1" for number in range(50)} | FILES["package.json"]["dependencies"]
    said = commit(project, package(scripts={"test": "vitest"}, dependencies=many))
    assert said.startswith('coherency: dependency d0: added, "1"') and "more\n" in said and len(said) < 300


def test_the_hook_names_the_inputs_of_a_value_that_it_cannot_derive(api):
    api.commit({".coherency/app.schema.json": schema(data={"x-file": "data.yaml"}), "data.yaml": "port: 1\n"})
    api.cli("init")
    assert commit(api, {"data.yaml": "# why\nport: 1\n"}) == ""
    said = commit(api, {"api/app.py": "v2\n", "data.yaml": "port: 2\n"})
    assert said == "coherency: app.data.port: 1 -> 2 (data.yaml); invalidated api.routes (api/app.py changed)\n"


def test_a_correction_that_stops_applying_is_said_to_have_stopped_in_every_interface(project):
    def hook(event):
        return entry.answer("claude", {"session_id": "one", "cwd": str(project.root), "hook_event_name": event})

    project.cli("init")
    ticket = store_value(project.verifier(), conventions=CORRECTION)
    hook("SessionStart")
    line = commit(project, package(description="a shop"))
    reason = project.verifier().verify(ticket=ticket).fields["conventions"].reason
    since = "; ".join(each.text for each in project.verifier().get("conventions", since=ticket).differences)
    for said in (line, reason, since, str(hook("PostToolUse"))):
        assert ENDED in said and "package.json" not in said
    assert 'test command: "make check" -> "npm' in since
