"""Each row of the verdict table, on real repositories."""

import shutil

import pytest
from support import FakeClock, Project, conforms, schema, store_value, verdicts

from coherency_hooks import BadInput, Verifier

TOLERANCE = {".coherency/config.toml": '[tolerance]\n"api" = "30s"\n'}


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def tolerant(api, clock):
    """A holder of `routes`, with a signed tolerance of 30 s."""
    api.commit(TOLERANCE)
    api.cli("init")
    verifier = api.verifier("api", clock=clock)
    store_value(verifier, routes=["/"])
    return verifier


def test_the_main_flow(project):
    project.git("switch", "-qc", "other")
    project.commit({"package-lock.json": {"lockfileVersion": 3}})
    project.commit({"package.json": {"dependencies": {"fastify": "^5"}}})
    project.git("switch", "-q", "main")
    project.cli("init")
    first = conforms(project.json("get"), "report")
    conforms(first["values"], "profile")
    assert "express" in str(first["values"]["dependencies"])

    project.git("switch", "-q", "other")
    report = conforms(project.json("verify", status=1), "report")
    assert report["verdict"] == report["fields"]["dependencies"]["verdict"] == "INVALIDATION_BROADCASTED"
    assert report["fields"]["dependencies"]["changed"] == ["package-lock.json", "package.json"]
    assert report["fields"]["vocabulary"]["verdict"] == "CACHE_CURRENT"
    assert "values" not in report

    kept = {path: path.stat().st_ino for path in project.root.glob(".git/coherency/entries/*/*/*")}
    assert "fastify" in str(project.json("get")["values"]["dependencies"])
    assert len(list(project.root.glob(".git/coherency/entries/profile.vocabulary/*/*"))) == 1
    project.git("switch", "-q", "main")
    assert project.json("verify", "--ticket", first["ticket"])["verdict"] == "CACHE_CURRENT"
    assert project.json("get")["values"] == first["values"]
    assert kept.items() <= {p: p.stat().st_ino for p in project.root.glob(".git/coherency/entries/*/*/*")}.items()


def test_no_repository_is_unverifiable(tmp_path):
    report = Verifier(tmp_path).verify()
    assert (report.verdict, report.proceed) == ("UNVERIFIABLE", False)
    assert report.directive.startswith("INVALIDATE")
    conforms(Project(tmp_path).json("get", status=1), "report")


def test_nothing_held_is_a_miss_and_verify_never_derives(project):
    assert project.verifier().verify().verdict == "CACHE_MISS"
    assert not (project / ".git/coherency/entries").exists()


def test_a_ticket_holds_only_its_own_fields(project):
    verifier = project.verifier()
    ticket = verifier.get("stack").ticket
    verifier.get()
    assert verdicts(verifier.verify("stack", "topology", ticket=ticket)) == {
        "stack": "CACHE_CURRENT",
        "topology": "CACHE_MISS",
    }
    assert list(verifier.verify(ticket=ticket).fields) == ["stack"]


def test_another_agents_get_does_not_freshen_what_i_hold(project):
    mine = project.verifier()
    ticket = mine.get().ticket
    project.write({"package.json": {"name": "new"}})
    assert project.verifier().get().proceed
    assert mine.verify("dependencies").verdict == "CACHE_STALE_INVALIDATE"
    renewed = project.verifier().verify(ticket=ticket).ticket
    assert project.verifier().verify("dependencies", ticket=renewed).verdict == "CACHE_STALE_INVALIDATE"
    assert mine.verify("vocabulary").proceed


def test_a_new_worktree_shares_entries_only_where_inputs_are_equal(api, tmp_path):
    store_value(api.verifier("api"), routes=["/"])
    other = api.worktree(tmp_path / "other", "-b", "other")
    assert other.verifier("api").get("routes").values == {"routes": ["/"]}
    other.write({"api/app.py": "v2\n"})
    assert other.verifier("api").get("routes").values == {}
    assert api.verifier("api").get("routes").values == {"routes": ["/"]}


def test_revocation_reaches_every_version_and_worktree(api, tmp_path):
    other = api.worktree(tmp_path / "other", "-b", "other")
    other.write({"api/app.py": "v2\n"})
    tickets = [store_value(each.verifier("api"), routes=["/"], owner="x") for each in (api, other)]
    api.cli("invalidate", "-s", "api", "routes", "--reason", "wrong")
    assert not list(api.root.glob(".git/coherency/entries/api.routes/*/*"))
    for each, ticket in zip((api, other), tickets, strict=True):
        report = each.verifier("api").verify(ticket=ticket)
        assert verdicts(report) == {"routes": "INVALIDATION_BROADCASTED", "owner": "CACHE_CURRENT"}
        assert "wrong" in report.fields["routes"].reason
        store_value(each.verifier("api"), routes=["/"])
        assert not each.verifier("api").verify(ticket=ticket).proceed


def test_a_replaced_value_stays_replaced_when_its_entry_is_gone(api):
    old = store_value(api.verifier("api"), routes=["old"])
    new = store_value(api.verifier("api"), routes=["new"])
    for _ in range(2):
        assert api.verifier("api").verify(ticket=old).verdict == "INVALIDATION_BROADCASTED"
        assert api.verifier("api").verify(ticket=new).verdict == "CACHE_CURRENT"
        shutil.rmtree(api / ".git/coherency/entries", ignore_errors=True)


def test_a_ticket_from_another_log_is_a_miss(project):
    ticket = project.verifier().get().ticket
    shutil.rmtree(project / ".git/coherency")
    project.verifier().get()
    assert project.verifier().verify(ticket=ticket).verdict == "CACHE_MISS"


def test_a_field_that_left_the_schema_is_stale(api):
    ticket = store_value(api.verifier("api"), routes=["/"])
    api.write({".coherency/api.schema.json": schema(owner={"x-inputs": ["OWNERS"]})})
    assert api.verifier("api").verify(ticket=ticket).verdict == "CACHE_STALE_INVALIDATE"
    with pytest.raises(BadInput, match="has no field"):
        api.verifier("api").verify("routes")


def test_staleness_runs_from_the_last_match(api, tolerant, clock):
    clock.advance(1000)
    assert tolerant.verify("routes").verdict == "CACHE_CURRENT"
    clock.advance(20)
    api.write({"api/app.py": "v2\n"})
    report = tolerant.verify("routes")
    assert (report.verdict, round(report.staleness_sec)) == ("CACHE_WITHIN_TOLERANCE", 20)
    assert report.directive.startswith("PROCEED_WITH_CAUTION")
    assert tolerant.verify("routes", max_staleness="5s").verdict == "CACHE_STALE_INVALIDATE"
    clock.advance(11)
    assert tolerant.verify("routes", max_staleness="1h").verdict == "CACHE_STALE_INVALIDATE"


def test_a_receipt_ends_a_tolerance(api, tolerant):
    api.commit({"api/app.py": "v2\n"})
    assert tolerant.verify("routes").verdict == "INVALIDATION_BROADCASTED"


def test_a_receipt_of_another_worktree_does_not(api, tolerant, tmp_path):
    api.worktree(tmp_path / "other", "-b", "other").commit({"api/app.py": "v3\n"})
    api.write({"api/app.py": "v2\n"})
    assert tolerant.verify("routes").verdict == "CACHE_WITHIN_TOLERANCE"


def test_a_match_in_one_worktree_earns_no_tolerance_in_another(api, tolerant, clock, tmp_path):
    other = api.worktree(tmp_path / "other", "-b", "other")
    other.write({"api/app.py": "v3\n"})
    assert not other.verifier("api", clock=clock).verify(ticket=tolerant.get("routes").ticket).proceed


@pytest.mark.parametrize("mishap", ["steps back", "reboot", "reboot without an id", "suspend"])
def test_no_clock_lengthens_a_tolerance(api, tolerant, clock, mishap):
    api.write({"api/app.py": "v2\n"})
    if mishap == "steps back":
        clock.advance(100)
        clock.wall -= 95
    elif mishap == "suspend":
        clock.wall += 100
    elif mishap == "reboot":
        clock.boot = "next"
    else:
        clock.steady = 3.0
    assert tolerant.verify("routes").verdict == "CACHE_STALE_INVALIDATE"


@pytest.mark.parametrize(("edit", "seconds"), [("1h", 30), ("2s", 2)])
def test_an_uncommitted_tolerance_can_only_lower(api, tolerant, edit, seconds):
    api.write({".coherency/config.toml": f'[tolerance]\napi.routes = "{edit}"\n'})
    assert tolerant.verify("routes").fields["routes"].tolerance_sec == seconds


def test_a_tolerance_that_no_receipt_signed_is_zero(api):
    api.commit(TOLERANCE)
    verifier = api.verifier("api")
    store_value(verifier, routes=["/"])
    api.write({"api/app.py": "v2\n"})
    assert verifier.verify("routes").verdict == "CACHE_STALE_INVALIDATE"


def test_the_worst_verdict_wins(api):
    verifier = api.verifier("api")
    store_value(verifier, routes=["/"])
    assert verifier.verify().verdict == "CACHE_MISS"
    api.write({"api/app.py": "v2\n"})
    assert verifier.verify().verdict == "CACHE_STALE_INVALIDATE"
    verifier.invalidate("routes")
    assert verifier.verify().verdict == "INVALIDATION_BROADCASTED"


def test_a_value_that_a_caller_edits_is_its_own_copy(project):
    verifier = project.verifier()
    verifier.get("stack").values["stack"].clear()
    assert verifier.get("stack").values["stack"]
