"""Each of the checker's rules notices the faults that it is for, and excuses only what it should."""

import base64
import copy
import dataclasses
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from tests.chaos.checker import RULES, check
from tests.chaos.checker.report import report
from tests.chaos.evidence import Act, CardMark, Delivery, Evidence, Post, Row, Terms
from tests.chaos.jobs import FEWEST_JOBS, Job, make_jobs
from tests.chaos.progress import Progress
from tests.chaos.receiver import has_signature
from tests.chaos.story import Story

LABEL = "job-0-keyed"
ANN = {"id": "UANN", "name": "ann"}
LOST, DOUBLED, INVENTED, RECEIVED, CALLS, RULED, GRANTS, PRESSES, STOPS, STOPPED = list(RULES)[:10]
CARDS, MATCH, THREAD, OUTBOX, CHAIN, CRASH, FAULTS = list(RULES)[10:17]
ENTERED, AS_SEEN, IN_TIME, RESUMES, NOTES, SIGNED, ANNOUNCED, FEED, LEFT, TAKEN, KEYS = list(RULES)[17:28]
GUARDS = "no guard erased"


@pytest.fixture
def evidence():
    """Ann approves a guarded call at time 10, and it runs."""
    ending = {"outcome": "approved", "at": 10.1, "value": None, "by": [ANN], "undelivered": False}
    request = {
        "id": "r",
        "run_id": "run",
        "number": 1,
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
            {"entry": "paid", "label": LABEL, "at": 11, "arguments": {"invoice": LABEL}},
            {"entry": "received", "label": LABEL, "request": "r", "outcome": "approved", "by": ["UANN"]},
            {"entry": "finished", "job": 0},
        ],
        posts=[
            Post("1.0", f"{LABEL} Approved by ann. The call succeeded.", card=CardMark("r", 1, 4)),
            Post("1.0", "HIL_DECISION approve", records=[(1, "aa")]),
        ],
        requests={"r": request},
        events=[event | {"run_id": "run", "person": ANN, "data": {"final": True}}],
        outbox=0,
        verifications={"hilbot audit verify": (0, "OK")},
        mishaps=[],
        injected={"bot killed": 1},
        deliveries=[
            Delivery(
                "decided", "a", 11, True, True, {"request_id": "r", "run_id": "run", "outcome": "approved"}
            ),
            Delivery("audit", "b", 11, True, True, {"seq": 1, "hash": "aa", "blank": False}),
        ],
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


def add_output(e):
    e.requests["r"]["content"]["kind"] = "supervision"
    e.requests["r"]["revision"] = 2


def send_again(number, **changes):
    return lambda e: e.deliveries.append(dataclasses.replace(e.deliveries[number], **changes))


def fill_in(given, stored):
    def happen(e):
        e.acts[0].wish = f'{{"copies": {given}}}'
        e.events[0] |= {"kind": "input", "data": {"value": {"copies": stored}, "final": True}}

    return happen


def reject_with_note(e):
    e.acts[0].wish, e.acts[0].entered = "reject", "too much"
    e.events[0] |= {"kind": "reject", "data": {"comment": None, "final": True}}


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
    "a call run with no claim": (CALLS, assign(lambda e: e.requests["r"], use=None)),
    "a success that never ran": (CALLS, lambda e: e.journal.pop(0)),
    "a command run twice": (CALLS, lambda e: e.journal.extend([{"entry": "commanded", "person": "UA"}] * 2)),
    "a second card": (CARDS, lambda e: e.posts.append(copy.copy(e.posts[0]))),
    "no card": (CARDS, lambda e: e.posts.pop(0)),
    "an output with no card": (CARDS, add_output),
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
    "a form stored with other values": (INVENTED, fill_in(given=2, stored=3)),
    "a rejection's note that was dropped": (ENTERED, reject_with_note),
    "a call run with other arguments": (AS_SEEN, assign(lambda e: e.journal[0]["arguments"], memo="new")),
    "a message with a bad signature": (SIGNED, send_again(0, signed=False)),
    "a repeat under a new id": (SIGNED, send_again(1, id="c")),
    "two messages under one id": (SIGNED, assign(lambda e: e.deliveries[0], id="b")),
    "a decision never announced": (ANNOUNCED, lambda e: e.deliveries.pop(0)),
    "a refused announcement, not sent again": (ANNOUNCED, assign(lambda e: e.deliveries[0], taken=False)),
    "another outcome announced": (ANNOUNCED, assign(lambda e: e.deliveries[0].facts, outcome="rejected")),
    "an announcement of nothing": (ANNOUNCED, send_again(0, id="c", facts={"request_id": "x"})),
    "a feed that ends early": (FEED, assign(lambda e: e.deliveries[1], taken=False)),
    "a record sent with other content": (FEED, assign(lambda e: e.deliveries[1].facts, hash="bb")),
    "a record sent blank for no reason": (FEED, assign(lambda e: e.deliveries[1].facts, blank=True)),
}

HARMLESS = {
    "nothing": lambda e: None,
    "webhook messages that come twice": lambda e: (send_again(0)(e), send_again(1, taken=False)(e)),
    "a job for which there was no time": assign(
        lambda e: e, jobs=[Job(0, "guarded"), Job(1, "text")], skipped=[1]
    ),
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


def granted(story, uses=2):
    story.grant(story.ask(51), Terms(seconds=60, uses=uses))
    return story


def use(story, amount=51, **place):
    return story.rule("allow", amount, source="grant", **place)


def stopped(story, **seen):
    story.stop(story.approve(story.ask(51)), **seen)
    return story


def allow_again_by_rule(story):
    story.claim(story.rule("allow", 50, key=LABEL))
    story.rule("allow", 50, key=LABEL)


def ask_again_by_card(story):
    story.claim(story.rule("allow", 50, key=LABEL))
    story.approve(story.ask(50, key=LABEL))


def ask_again_and_pass_the_key_on(story):
    ask_again_by_card(story)
    story.evidence.requests["r1"]["key"] = None


def claim_after_end(why):
    def happen(story):
        call = use(granted(story, uses=1))
        story.end_grant(why)
        story.claim(call)

    return happen


def revoke(*, ends, **seen):
    def happen(story):
        granted(story).steer("r0", "revoke", **seen)
        if ends:
            story.end_grant("It was revoked.")

    return happen


def press(shown, decided, ended_before=()):
    def happen(story):
        calls = story.share([story.ask(51) for _ in range(3)])
        for row in ended_before:
            story.approve(calls[row])
        story.press([calls[row] for row in shown], [calls[row] for row in decided])

    return happen


def press_before_a_timer(deadline):
    def happen(story):
        press([0, 1, 2], [0, 1])(story)
        story.time_out("r2", deadline)

    return happen


def claim_after_stop(story):
    call = story.approve(story.ask(51))
    story.stop(call)
    story.claim(call)


def lose_stop(**seen):
    return lambda story: story.steer(story.approve(story.ask(51)), "stop run", **seen)


def stop_at_second_try(story):
    lose_stop(typed=True)(story)
    story.now += 61
    story.stop("r0")


def unposted(happen):
    return lambda story: (happen(story), story.evidence.posts.pop())


def with_lines_swapped(story):
    press([0, 1, 2], [0, 1, 2])(story)
    _, first, _, third = story.evidence.posts
    first.records.append(third.records.pop())


def with_extra_row(story):
    press([0, 1, 2], [0, 1, 2])(story)
    story.evidence.posts[0].rows.append(Row(9, LABEL))


def approved(story, **place):
    return story.approve(story.ask(51, **place))


def run_edited(*, seen, paid):
    return lambda story: story.pay(story.approve(story.edit(story.ask(51), 60), revision=seen), paid)


def within_limit(after, happen):
    def wait_and_happen(story):
        story.evidence.jobs[0] = Job(0, "late")
        call = approved(story)
        story.now += after - 1
        happen(story, call)

    return wait_and_happen


def resumed(story, **seen):
    stopped(story).resume("r0", **seen)
    return story


def told(*given):
    def happen(story):
        calls = [approved(story), approved(story)]
        story.tell(calls[0], "Mind the tax.")
        for number in given:
            story.give_notes(calls[number], "Mind the tax.")

    return happen


def erased(spoil=lambda evidence: None):
    def happen(story):
        story.erase(approved(story, key=LABEL))
        spoil(story.evidence)

    return happen


def left_by_erasure(**said):
    def happen(story):
        approved(story)
        erased(assign(lambda e: e.erasures[0], **said))(story)

    return happen


def with_gap_in_feed(story):
    approved(story), approved(story)
    story.evidence.deliveries[0].taken = False


def mistyped_edit(story):
    run_edited(seen=2, paid=60)(story)
    story.evidence.acts[0].entered = {"amount": 6}


# Each gives the rule that must notice, and some of its words.
BAD_STORIES = {
    "an allowed call that is not listed": (
        "every automatic call listed as it ended",
        "listed as: None",
        lambda s: (s.rule("allow", 50), s.evidence.posts.pop()),
    ),
    "allowed above the rule's limit": (RULED, "say ask", lambda s: s.rule("allow", 51)),
    "allowed over the budget": (
        "no budget overspent",
        "made 3",
        lambda s: [s.rule("allow", 7) for _ in "abc"],
    ),
    "asked within the budget": (RULED, "say allow", lambda s: (s.rule("allow", 7), s.approve(s.ask(7)))),
    "allowed against a deny": (RULED, "say deny", lambda s: s.rule("allow", 1001)),
    "allowed against a policy": (RULED, "say ask", lambda s: s.rule("allow", 13)),
    "allowed in doubt": (RULED, "say ask", lambda s: s.rule("allow", "20")),
    "allowed after it may have run": (RULED, "say ask", allow_again_by_rule),
    "denied with no rule for it": (RULED, "got deny", lambda s: s.rule("deny", 50)),
    "asked in spite of a deny": (RULED, "say deny", lambda s: s.approve(s.ask(1001))),
    "granted in spite of a deny": (RULED, "say deny", lambda s: use(granted(s), 1001)),
    "a rule's ending with no record": (
        INVENTED,
        "no record",
        lambda s: (s.rule("allow", 50), s.evidence.events.pop()),
    ),
    "a first denial that is not posted": (THREAD, "(deny)", unposted(lambda s: s.rule("deny", 1001))),
    "a grant past its limit": (GRANTS, "used 3 times", lambda s: (use(granted(s)), use(s), use(s))),
    "a grant for another value": (GRANTS, "does not cover", lambda s: use(granted(s), 52)),
    "a grant in another run": (GRANTS, "does not cover", lambda s: use(granted(s), run="other")),
    "a grant after its time": (GRANTS, "after its time", lambda s: (setattr(granted(s), "now", 99), use(s))),
    "a grant after its end": (
        GRANTS,
        "(allow) rests",
        lambda s: (granted(s).end_grant("It was used up."), use(s)),
    ),
    "a claim after a revocation": (GRANTS, "(claimed) rests", claim_after_end("It was revoked.")),
    "a revocation that was lost": (GRANTS, "outlived", revoke(ends=False)),
    "a grant that nobody gave": (GRANTS, "nobody gave", use),
    "a press beyond its card": (PRESSES, "did not show", press([0, 1], [0, 1, 2])),
    "a press that lost a call": (PRESSES, "left out", press([0, 1, 2], [0, 1])),
    "a press that lost a call before its deadline": (PRESSES, "left out", press_before_a_timer(1.5)),
    "a press that was lost whole": (LOST, "left no record", press([0, 1, 2], [])),
    "a press whose lines are out of order": (THREAD, "out of order", with_lines_swapped),
    "a row for no request": (CARDS, "has 1 cards", with_extra_row),
    "an acknowledged stop that was lost": (STOPS, "did not stop", lose_stop()),
    "a typed stop that was never read back": (
        STOPS,
        "did not stop",
        lose_stop(typed=True, acknowledged=None),
    ),
    "a stop that took a second try": (STOPS, "did not stop", stop_at_second_try),
    "a guest's stop": (STOPS, "nobody with the right", lambda s: stopped(s, guest=True)),
    "denied by no stop": (STOPS, "names a stop", lambda s: s.rule("deny", 50, source="stop")),
    "a stop that is not posted": (THREAD, "(stopped)", unposted(stopped)),
    "claimed after a stop": (STOPPED, "(claimed)", claim_after_stop),
    "allowed after a stop": (STOPPED, "(allow)", lambda s: stopped(s).rule("allow", 50)),
    "approved after a stop": (STOPPED, "(approve)", lambda s: stopped(s).approve(s.ask(51))),
    "an edit stored with another value": (ENTERED, "{'amount': 60}", mistyped_edit),
    "an approval from before an edit": (AS_SEEN, "from before", run_edited(seen=1, paid=60)),
    "a call run without its edit": (AS_SEEN, "ran with", run_edited(seen=2, paid=51)),
    "a claim after its time": (IN_TIME, "was claimed", within_limit(1.01, Story.claim)),
    "a lapse before its time": (IN_TIME, "was lapsed", within_limit(0.99, Story.lapse)),
    "a lapse with no limit": (IN_TIME, "was lapsed", lambda s: s.lapse(approved(s))),
    "a resume that was lost": (RESUMES, "did not resume", lambda s: stopped(s).steer("r0", "resume run")),
    "a guest's resume": (RESUMES, "nobody with the right", lambda s: resumed(s, guest=True)),
    "an old approval claimed after a resume": (STOPPED, "(claimed)", lambda s: resumed(s).claim("r0")),
    "a stop in the operator's name": (
        STOPS,
        "nobody with the right",
        lambda s: (s.steer_as_operator(approved(s), "stop", "stopped"), s.evidence.steering.clear()),
    ),
    "a note that never arrived": (NOTES, "got []", told()),
    "a note given twice": (NOTES, "tax.', 'Mind", told(0, 1)),
    "a note that nobody left": (NOTES, "was told []", lambda s: s.give_notes(approved(s), "Pay.")),
    "a gap in the feed": (FEED, "had taken only 0", with_gap_in_feed),
    "a request left in silence": (LEFT, "outlived its erasure", left_by_erasure(code=1, output="Left: r9")),
    "a request left after success": (LEFT, "outlived its erasure", left_by_erasure(code=0, output="r0")),
    "an erasure that failed": (LEFT, "exited with 2", erased(assign(lambda e: e.erasures[0], code=2))),
    "a trace in Slack": (LEFT, "still named", erased(lambda e: e.traces.update({0: ["the post 1.0"]}))),
    "a record left": (LEFT, "outlived its request", erased(lambda e: e.events[0].pop("erased"))),
    "another run erased": (TAKEN, "request r0", erased(assign(lambda e: e.erasures[0], run="other"))),
    "a kept request's record erased": (
        TAKEN,
        "record 1 was",
        erased(lambda e: e.requests["r0"].pop("erased")),
    ),
    "a blank record that none lists": (
        TAKEN,
        "disagree",
        erased(assign(lambda e: e.events[-1]["data"], records=[])),
    ),
    "a run's approvers erased": (GUARDS, "may steer", erased(lambda e: e.guarded_runs.clear())),
    "a rejection erased": (
        GUARDS,
        "a grant could",
        erased(assign(lambda e: e.requests["r0"]["ending"], outcome="rejected", source="person")),
    ),
    "an erased key that asks again": (
        KEYS,
        "Pending",
        erased(assign(lambda e: e.asked_again, r0="Pending()")),
    ),
}

GOOD_STORIES = {
    "asked at the budget's limit": lambda s: (s.rule("allow", 7), s.rule("allow", 7), s.approve(s.ask(7))),
    "what the rules say": lambda s: (
        s.claim(s.rule("allow", 50)),
        s.rule("deny", 1001),
        s.approve(s.ask(13)),
    ),
    "a person for a call that may have run": ask_again_by_card,
    "the same, once its key has gone back to the call that ran": ask_again_and_pass_the_key_on,
    "a grant up to its limit": lambda s: (use(granted(s)), use(s)),
    "a claim of a grant's last use": claim_after_end("It was used up."),
    "a revocation": revoke(ends=True),
    "a revocation with no ack": revoke(ends=False, acknowledged=None),
    "a press on a card that was out of date": press([0, 1, 2], [0, 2], ended_before=[1]),
    "a press after a call's deadline, and before its timer": press_before_a_timer(0.1),
    "a stop, which comes before an allow": lambda s: stopped(s).rule("deny", 50, source="stop"),
    "a stop of another run": lambda s: stopped(s).rule("allow", 50, run="other"),
    "a stop with no ack": lose_stop(acknowledged=None),
    "a stop that was refused": lose_stop(notices=["That was refused."]),
    "an edit, approved and run": run_edited(seen=2, paid=60),
    "a claim just in time": within_limit(0.99, Story.claim),
    "a lapse just after its time": within_limit(1.01, Story.lapse),
    "a new call after a resume": lambda s: resumed(s).claim(approved(s)),
    "an operator's stop and resume": lambda s: (
        s.steer_as_operator(approved(s), "stop", "stopped"),
        s.steer_as_operator("r0", "resume", "resumed"),
    ),
    "a note in a decision that is rejoined": told(1, 1),
    "an erasure": erased(),
    "an erasure that names what it left": left_by_erasure(code=1, output="Request r0 is open."),
}


@pytest.mark.parametrize("name", BAD_STORIES)
def test_a_breach_in_a_story_is_noticed(name):
    (rule, words, happen), story = BAD_STORIES[name], Story()
    happen(story)

    assert words in " ".join(check(story.evidence).get(rule, []))


@pytest.mark.parametrize("name", GOOD_STORIES)
def test_a_story_that_keeps_the_promises_passes(name):
    story = Story()
    GOOD_STORIES[name](story)

    assert check(story.evidence) == {}


def test_every_rule_is_shown_to_fail():
    assert {rule for rule, *_ in [*BREACHES.values(), *BAD_STORIES.values()]} == set(RULES)


def test_a_report_tells_all_that_happened_in_the_run_of_a_breach():
    story = Story()
    story.rule("allow", 50, run="other")
    calls = story.approve(story.ask(51)), story.approve(story.ask(51))
    story.evidence.posts.reverse()

    text = report(story.evidence, check(story.evidence))

    assert "record 3 is above record 2" in text
    for call in calls:
        assert f"approve request={call}" in text and f"request='{call}', wish='approve'" in text
    assert "post in run [3]" in text
    assert "record 1 allow" not in text


def test_the_receiver_takes_only_a_signature_of_that_body_under_its_key():
    key, now = b"k" * 32, datetime.now(UTC)
    signature = Webhook(base64.b64encode(key).decode()).sign("msg", now, "{}")
    headers = {
        "webhook-id": "msg",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signature,
    }

    assert has_signature(key, headers, b"{}")
    assert not has_signature(key, headers, b"[]")
    assert not has_signature(b"x" * 32, headers, b"{}")


def test_a_journal_line_that_is_half_written_is_read_once_it_is_whole(tmp_path):
    journal = tmp_path / "journal"
    journal.write_text('{"entry": "finished", "job": 0}\n{"entry": "fini')
    progress = Progress([journal])
    progress.catch_up()
    journal.write_text(journal.read_text() + 'shed", "job": 1}\n')
    progress.catch_up()

    assert [entry["job"] for entry in progress.entries] == [0, 1]


@pytest.mark.parametrize("seed", range(3))
def test_the_shortest_run_deals_every_kind_of_job_and_every_end_of_a_grant(seed):
    def kinds(count):
        return {(job.kind, job.grant_end) for job in make_jobs(seed, count)}

    assert kinds(FEWEST_JOBS) == kinds(2000)


def test_the_seed_fixes_the_jobs():
    assert make_jobs(1, 60) == make_jobs(1, 60) != make_jobs(2, 60)
