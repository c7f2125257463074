"""The decision as a table: one named case for each way of losing trust, and for each way of keeping it."""

from itertools import combinations

import pytest

from coherency_hooks import Instant, Verdict
from coherency_hooks.verdict.decision import Evidence, Reason, decide
from coherency_hooks.verdict.holding import Holding, Match

THEN, NOW = Instant(1000, 100, "boot"), Instant(1010, 110, "boot")
HELD = Holding("v1", "value", Match(THEN, "main", 5, 0, "tip"), log="log")
GOOD = Evidence(HELD, "v1", log="log", stored="value", worktree="main")
TOLERATED = {"version": "v2", "tolerance": 30}
SAME_VALUE = {"version": "v2", "has_same_value": True}
AT_ORIGIN = {"origin": True, "contact": THEN, "tolerance": 30}

UNVERIFIABLE, BROADCAST, STALE, MISS, TOLERANCE, CURRENT = Verdict


def matched_at(*instant):
    return {"held": HELD._replace(match=HELD.match._replace(at=Instant(*instant)))}


# These end trust whatever else is true, most serious first.
ALWAYS = {
    "an input cannot be read": ({"problem": "cannot read a"}, UNVERIFIABLE, Reason.PROBLEM),
    "the log was rolled back": ({"log_is_behind": True}, UNVERIFIABLE, Reason.ROLLED_BACK),
    "nothing is held": ({"held": None}, MISS, Reason.NOT_HELD),
    "the ticket is from another log": ({"log": "other"}, MISS, Reason.OTHER_LOG),
    "the field was revoked": ({"revocations": "r1"}, BROADCAST, Reason.REVOKED),
    "the signer is no longer trusted": ({"signer_withdrawn": True}, BROADCAST, Reason.WITHDRAWN),
    "another value was stored": ({"stored": "better"}, BROADCAST, Reason.REPLACED),
}
CASES = ALWAYS | {
    "the ticket is that of a miss": ({"held": HELD._replace(value="")}, MISS, Reason.NOT_HELD),
    "the inputs changed": ({"version": "v2"}, STALE, Reason.CHANGED),
    "the value is the same, but revoked": (SAME_VALUE | {"revocations": "r1"}, BROADCAST, Reason.REVOKED),
    "the origin had the value too long ago": (AT_ORIGIN | SAME_VALUE | {"tolerance": 9.9}, STALE, Reason.CHANGED),
    "the field is gone": ({"version": ""}, STALE, Reason.CHANGED),
    "a receipt invalidated it": ({"version": "v2", "invalidated_at": 6}, BROADCAST, Reason.INVALIDATED),
    "a receipt ended the tolerance": (TOLERATED | {"invalidated_at": 6}, BROADCAST, Reason.INVALIDATED),
    "the tolerance ran out": (TOLERATED | {"tolerance": 9.9}, STALE, Reason.CHANGED),
    "it matched another worktree": (TOLERATED | {"worktree": "other"}, STALE, Reason.CHANGED),
    "the machine was rebooted": (TOLERATED | matched_at(1000, 100, "earlier"), STALE, Reason.CHANGED),
    "the machine was suspended": (TOLERATED | matched_at(995, 105, "boot"), STALE, Reason.CHANGED),
    "the clock was set back": (TOLERATED | matched_at(1020, 100, "boot"), STALE, Reason.CHANGED),
    "it matched in the future": (TOLERATED | matched_at(1020, 120, "boot"), STALE, Reason.CHANGED),
    "no time passed, but there is no tolerance": ({"version": "v2"} | matched_at(*NOW), STALE, Reason.CHANGED),
    "the origin has another version": (AT_ORIGIN | {"version": "v2"}, STALE, Reason.CHANGED),
    "the origin was asked too long ago": (AT_ORIGIN | {"tolerance": 9.9}, STALE, Reason.CHANGED),
    "the origin was asked before boot": (
        AT_ORIGIN | {"contact": THEN._replace(boot="earlier")},
        STALE,
        Reason.CHANGED,
    ),
    # Trust is kept.
    "all is as it was": ({}, CURRENT, Reason.CURRENT),
    "the inputs moved, and the value did not": (SAME_VALUE | {"invalidated_at": 6}, CURRENT, Reason.CURRENT),
    "the correction that replaced it has ended": (SAME_VALUE | {"stored": "better"}, CURRENT, Reason.CURRENT),
    "the origin had the value a short while ago": (AT_ORIGIN | SAME_VALUE, TOLERANCE, Reason.NOT_ASKED),
    "its entry was pruned": ({"stored": ""}, CURRENT, Reason.CURRENT),
    "the inputs came back after a receipt": ({"invalidated_at": 6}, CURRENT, Reason.CURRENT),
    "another worktree has the same inputs": ({"worktree": "other"}, CURRENT, Reason.CURRENT),
    "the origin was asked in this call": (AT_ORIGIN | {"contact": None}, CURRENT, Reason.CURRENT),
    "the origin was asked a short while ago": (AT_ORIGIN, TOLERANCE, Reason.NOT_ASKED),
    "the inputs changed within the tolerance": (TOLERATED, TOLERANCE, Reason.CHANGED),
    "the tolerance ends at this instant": (TOLERATED | {"tolerance": 10}, TOLERANCE, Reason.CHANGED),
    "the receipt came before the last match": (TOLERATED | {"invalidated_at": 5}, TOLERANCE, Reason.CHANGED),
}


@pytest.mark.parametrize("case", CASES)
def test_verdict(case):
    differences, verdict, reason = CASES[case]
    decision = decide(GOOD._replace(**differences), NOW)
    assert (decision.verdict, decision.reason) == (verdict, reason)


def test_the_table_has_every_verdict_and_reason():
    assert {verdict for _, verdict, _ in CASES.values()} == set(Verdict)
    assert {reason for _, _, reason in CASES.values()} == set(Reason)


@pytest.mark.parametrize("case", ALWAYS)
def test_no_tolerance_outlasts(case):
    differences, verdict, _ = ALWAYS[case]
    for tolerated in (TOLERATED, AT_ORIGIN):
        assert decide(GOOD._replace(**tolerated | differences), NOW).verdict is verdict


def test_of_two_reasons_the_more_serious_is_given():
    for (first, _, reason), (second, _, _) in combinations(ALWAYS.values(), 2):
        assert decide(GOOD._replace(**first | second), NOW).reason == reason


def test_a_tolerance_delays_no_notice():
    assert decide(GOOD._replace(**TOLERATED), NOW).differs
    assert not decide(GOOD._replace(**AT_ORIGIN), NOW).differs


def test_staleness_runs_from_the_last_match():
    assert decide(GOOD._replace(**TOLERATED), NOW).staleness == 10
    assert decide(GOOD._replace(version="v2", **matched_at(900, 0, "earlier")), NOW).staleness == 110
