"""Each of the checker's rules notices the faults that it is for, and excuses only what it should."""

import copy

import pytest

from tests.chaos.checker import RULES, check
from tests.chaos.evidence import Act, CardMark, Evidence, Post
from tests.chaos.jobs import Job, make_jobs

LABEL = "job-0-keyed"
ANN = {"id": "UANN", "name": "ann"}
LOST, DOUBLED, INVENTED, RECEIVED, CALLS, CARDS, MATCH, THREAD, OUTBOX, CHAIN, CRASH, FAULTS = RULES


@pytest.fixture
def evidence():
    """Ann approves a guarded call at time 10, and it runs."""
    ending = {"outcome": "approved", "at": 10.1, "value": None, "by": [ANN], "undelivered": False}
    request = {
        "id": "r",
        "run_id": "run",
        "content": {"kind": "approval", "arguments": {"invoice": LABEL}},
        "revision": 1,
        "version": 4,
        "deadline": None,
        "ending": ending,
        "use": {"status": "succeeded"},
    }
    event = {"seq": 1, "hash": "aa", "type": "HIL_DECISION", "kind": "approve", "request_id": "r"}
    return Evidence(
        jobs=[Job(0, "guarded", keyed=True)],
        acts=[Act("UANN", "r", "approve", typed=False, began=10, acknowledged=10.2)],
        journal=[
            {"entry": "paid", "label": LABEL, "at": 11},
            {"entry": "received", "label": LABEL, "request": "r", "outcome": "approved", "by": ["UANN"]},
            {"entry": "finished", "job": 0},
        ],
        posts=[
            Post("1.0", f"{LABEL} Approved by ann. The call succeeded.", card=CardMark("r", 1, 4)),
            Post("1.0", "HIL_DECISION approve", records=[(1, "aa")]),
        ],
        requests={"r": request},
        events=[event | {"person": ANN, "data": {"final": True}}],
        outbox=0,
        verifications={"hilbot audit verify": (0, "OK")},
        mishaps=[],
        injected={"bot killed": 1},
    )


def bob_rejects(began, **seen):
    return lambda e: e.acts.append(Act("UBOB", "r", "reject", began=began, **{"typed": False, **seen}))


def assign(part, **values):
    return lambda e: (found if isinstance(found := part(e), dict) else vars(found)).update(values)


def add_line(seq, thread="1.0"):
    return lambda e: e.posts.append(Post(thread, "", records=[(seq, "aa")]))


def open_twice(e):
    e.requests["r"]["use"] = None
    e.requests["again"] = {**e.requests["r"], "id": "again"}


def decide_twice(e):
    e.events.append({**e.events[0], "seq": 2, "person": {"id": "UBOB"}})


BREACHES = {
    "an acknowledged click that the next one overtook": (LOST, bob_rejects(5, acknowledged=5.1)),
    "a reply that was never read back": (LOST, bob_rejects(-100, typed=True)),
    "a reply that was only promised": (LOST, bob_rejects(-100, typed=True, notices=["It will read it."])),
    "a click on a request that the store lost": (LOST, lambda e: (e.requests.clear(), e.events.clear())),
    "one action recorded twice": (DOUBLED, lambda e: e.events.append({**e.events[0], "data": {}})),
    "a request decided twice": (DOUBLED, decide_twice),
    "a request opened twice": (DOUBLED, open_twice),
    "a rejection stored as an approval": (INVENTED, assign(lambda e: e.acts[0], wish="reject")),
    "a guest's approval": (INVENTED, assign(lambda e: e.acts[0], guest=True)),
    "an approval short of its quorum": (INVENTED, assign(lambda e: e, jobs=[Job(0, "guarded", quorum=2)])),
    "an ending with no record": (INVENTED, lambda e: e.events.clear()),
    "another outcome received": (RECEIVED, assign(lambda e: e.journal[1], outcome="rejected")),
    "another decider received": (RECEIVED, assign(lambda e: e.journal[1], by=["UBOB"])),
    "an agent that never heard": (RECEIVED, lambda e: e.journal.pop()),
    "a request left open": (RECEIVED, assign(lambda e: e.requests["r"], ending=None)),
    "a call run twice": (CALLS, lambda e: e.journal.append(e.journal[0])),
    "a call run before its approval": (CALLS, assign(lambda e: e.journal[0], at=9)),
    "a rejected call that ran": (CALLS, assign(lambda e: e.requests["r"]["ending"], outcome="rejected")),
    "a success that never ran": (CALLS, lambda e: e.journal.pop(0)),
    "a command run twice": (CALLS, lambda e: e.journal.extend([{"entry": "commanded", "person": "UA"}] * 2)),
    "a second card": (CARDS, lambda e: e.posts.append(copy.copy(e.posts[0]))),
    "no card": (CARDS, lambda e: e.posts.pop(0)),
    "an output with no card": (CARDS, assign(lambda e: e.requests["r"], revision=2)),
    "a card for no request": (CARDS, lambda e: e.posts.append(Post("2.0", "", card=CardMark("x", 1, 1)))),
    "a card that is behind": (MATCH, assign(lambda e: e.posts[0].card, version=3)),
    "a card with live buttons": (MATCH, assign(lambda e: e.posts[0], buttons=["Approve"])),
    "a card with other words": (MATCH, assign(lambda e: e.posts[0], text=f"{LABEL} Rejected by ann")),
    "a missing line": (THREAD, lambda e: e.posts.pop()),
    "a line posted twice": (THREAD, add_line(1)),
    "a line in another thread": (THREAD, assign(lambda e: e.posts[1], thread="2.0")),
    "a line with another hash": (THREAD, assign(lambda e: e.events[0], hash="bb")),
    "a line that the store lost": (THREAD, add_line(2)),
    "a call still owed": (OUTBOX, assign(lambda e: e, outbox=1)),
    "a broken chain": (CHAIN, assign(lambda e: e.verifications, verify=(1, "Record 1 was changed"))),
    "a crash": (CRASH, lambda e: e.mishaps.append("bot-0 exited by itself")),
    "a fault that never happened": (FAULTS, assign(lambda e: e.injected, redelivery=0)),
}

HARMLESS = {
    "nothing": lambda e: None,
    "a click with no ack": bob_rejects(5),
    "a click that lost a race": bob_rejects(10, acknowledged=10.3),
    "a reply behind one that was read back late": lambda e: (
        bob_rejects(10.05, typed=True)(e),
        e.requests["r"]["ending"].update(at=200),
    ),
    "a click that drew an apology": bob_rejects(5, acknowledged=5.1, notices=["Nothing was decided."]),
}


@pytest.mark.parametrize("breach", BREACHES)
def test_a_breach_is_noticed(evidence, breach):
    rule, spoil = BREACHES[breach]
    spoil(evidence)

    assert rule in check(evidence)


@pytest.mark.parametrize("happening", HARMLESS)
def test_what_breaks_no_promise_passes(evidence, happening):
    HARMLESS[happening](evidence)

    assert check(evidence) == {}


def test_every_rule_is_shown_to_fail():
    assert {rule for rule, _ in BREACHES.values()} == set(RULES)


def test_the_seed_fixes_the_jobs():
    assert make_jobs(1, 60) == make_jobs(1, 60) != make_jobs(2, 60)
