"""The profile's short ticket: its length, and that what it leaves out never makes a holding younger or current."""

import random
from base64 import urlsafe_b64encode

import pytest

from coherency_hooks import BadInput, Instant
from coherency_hooks.verdict import Holding, Match, completed, decode_ticket, encode_ticket, short_ticket, stands_for

FIELDS = short_ticket.FIELDS
NOW = Instant(1_800_000_000.5, 90_000_000.25, "boot")


def holding(generator, *, lag, worst=False):
    def text(digits):
        return f"{generator.getrandbits(4 * digits):0{digits}x}"

    def sometimes(digits):
        return text(digits) if worst or generator.random() < 0.3 else ""

    seconds = generator.choice([0.0004, 1.2345, 29, 86400, 86400 * 60]) * lag
    at = Instant(NOW.wall - seconds, NOW.steady - seconds, generator.choice(["boot"] * 5 + ["earlier"] * lag))
    seq, worktree = 1000 - lag * generator.choice([0, 1, 254, 900]), generator.choice(["main"] * 5 + ["other"] * lag)
    match = Match(at, worktree, seq, seq * 700, text(12))
    terms = ("log", sometimes(10), sometimes(12), generator.getrandbits(48), generator.getrandbits(62), True)
    return Holding(text(40), text(24), match, *terms)


def cases(count):
    generator = random.Random(12)
    for number in range(count):
        names = FIELDS if number % 2 else generator.sample(FIELDS, generator.randint(1, 5))
        lags = [0, *(generator.randint(0, 1) for _ in names[1:])]
        held = {name: holding(generator, lag=lag, worst=number % 4 == 1) for name, lag in zip(names, lags, strict=True)}
        yield held, generator.choice(["", "0123456789"])


def test_no_ticket_of_the_profile_is_longer_than_200_characters():
    assert 190 < max(len(encode_ticket("profile", held, package)) for held, package in cases(400)) <= 200


def test_what_is_abbreviated_stands_for_its_own_text_and_for_no_other():
    for held, package in cases(100):
        found = decode_ticket(encode_ticket("profile", held, package))
        assert (found.schema, found.package, set(found.holdings)) == ("profile", package, set(held))
        for name, short in found.holdings.items():
            for abbreviated, text in zip(short.identity, held[name].identity, strict=True):
                assert completed(abbreviated, ["0" * 40, text]) == text
                assert not stands_for(abbreviated, text + "0")


def test_no_holding_becomes_younger_however_often_its_ticket_is_renewed():
    timed = 0
    for held, package in cases(200):
        ticket = encode_ticket("profile", held, package)
        assert encode_ticket(*decode_ticket(ticket)) == ticket
        for name, short in decode_ticket(ticket).holdings.items():
            match = held[name].match
            age = NOW.since(short.match.at._replace(boot=completed(short.match.at.boot, ["boot", "earlier"])))
            assert age >= NOW.since(match.at) - 1e-5 and short.match.seq <= match.seq
            assert short.newest <= held[name].newest
            if age < 1e12:
                timed += match.at != NOW
                assert age < NOW.since(match.at) + 0.002 and match.worktree == "main"
    assert timed > 20


def test_a_field_from_another_log_stays_in_the_ticket_and_holds_no_value():
    generator = random.Random(1)
    old = holding(generator, lag=0)
    old = old._replace(log="older", match=old.match._replace(at=Instant(1, 1, "boot")))
    found = decode_ticket(encode_ticket("profile", {"stack": old, "topology": holding(generator, lag=0)})).holdings
    assert (found["stack"].value, bool(found["topology"].value)) == ("", True)


def test_a_garbled_ticket_is_refused():
    ticket = encode_ticket("profile", next(cases(1))[0])
    wrong = [ticket[:at] + ("B" if ticket[at] != "B" else "C") + ticket[at + 1 :] for at in range(len(ticket) - 1)]
    for word in (*wrong, *(ticket[:at] for at in range(len(ticket))), ticket + "AAAA"):
        with pytest.raises(BadInput, match="garbled"):
            decode_ticket(word)


def test_a_forged_ticket_is_judged(project):
    generator, verifier = random.Random(3), project.verifier()
    verifier.get()
    for _ in range(60):
        data = generator.randbytes(generator.randint(60, 140))
        ticket = "ct2_" + urlsafe_b64encode(data + short_ticket._checksum(data)).decode().rstrip("=")
        assert not verifier.verify(ticket=ticket).proceed
