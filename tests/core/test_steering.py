"""Replies that are for the whole run, and who may give them."""

import pytest

from hilbot import Policy
from hilbot.core.access import Deciders, NotLookedUp, deciders_of, require_lookup, run_refusal
from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.question import Question
from hilbot.core.kinds.supervision import Supervision
from hilbot.core.people import Person
from tests.core.scene import request_with, typed


def request(content, **fields):
    place = {"asker": "o", "run_id": "r", "channel": "C", "thread_id": "t"}
    return request_with(
        id="x", content=content, opened_at=0, **place, **{"first_shown": 1, "number": 1} | fields
    )


def read(text, *requests):
    reading = typed(text, *requests, at=5)
    if reading.steering:
        return reading.steering.verb, reading.steering.text
    return "button" if reading.offers_stop else "held" if reading.doubt else reading.hint and "hint"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[
            (text, ("stop", ""))
            for text in ["stop", "STOP!!!", "Stop run.", "stop the run please", "please stop"]
        ],
        *[
            (text, ("stop", ""))
            for text in ["`stop run`", "*stop*", "ｓｔｏｐ　ｒｕｎ！", "stop run:", "#1 stop run"]
        ],
        ("stop: wrong database!", ("stop", "wrong database!")),
        ("stop run：数据库错了！", ("stop", "数据库错了！")),
        ("*stop run: it loops*", ("stop", "it loops")),
        ("resume run", ("resume", "")),
        ("Resume the run, thanks。", ("resume", "")),
        ("tell: use eu: not us", ("tell", "use eu: not us")),
        ("Tell ： 用 staging！", ("tell", "用 staging！")),
        ("*tell*: rm *", ("tell", "rm *")),
        *[(text, ("revoke", "")) for text in ["revoke", "`revoke grants`"]],
        *[
            (text, "button")
            for text in ["stop run?", "stop run if it fails", "wait, stop run", "@here stop run"]
        ],
        *[
            (text, "button")
            for text in ["it is prod\nstop run", "stop run, wrong db", "don't stop", "~stop run~"]
        ],
        *[(text, "button") for text in ["HALT", "abort", "/stop", "kill it", "stopp", "#2 stop", "不对stop"]],
        *[
            (text, "hint")
            for text in ["resume", "resume run?", "resume run: once Bob agrees", "resume run..."]
        ],
        *[(text, "hint") for text in ["ok resume run", "tell:", "tell it to use eu", "also, tell: use eu"]],
        *[
            (text, "hint")
            for text in ["revoke?", "revoke the second one", "wait, revoke grants", "#1 revoke"]
        ],
        *[(text, None) for text in ["", "revoked", "nonstop skills", "nice work"]],
    ],
)
def test_what_is_typed(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("card", "text", "expected"),
    [
        (request(Approval(action="a")), "stop: no", ("stop", "no")),
        (request(Approval(action="a")), "no, stop run", "button"),
        (request(Approval(action="a")), "reject: we may have to stop the run", "button"),
        (request(Question(prompt="?", choices=["go", "wait"])), "stop", ("stop", "")),
        (request(Question(prompt="?", choices=["go", "stop"])), "stop", None),
        (request(Question(prompt="?", choices=["go", "Stop run"])), "#1 stop run", None),
        (request(Question(prompt="?")), "stop", "button"),
        (request(Question(prompt="?")), "stop run", ("stop", "")),
        (request(Question(prompt="?"), closed=4), "stop", ("stop", "")),
        (request(Question(prompt="?"), first_shown=6), "stop", ("stop", "")),
        (request(Question(prompt="?")), "revoke", None),
        (request(Question(prompt="?")), "revoke grants: too broad", ("revoke", "too broad")),
        (request(Question(prompt="?")), "revoke all grants on orders", "held"),
        (request(Question(prompt="?")), "tell it to use staging", None),
        (request(Supervision(output="x")), "stop: bad", None),
        (request(Supervision(output="x")), "stop run: bad", ("stop", "bad")),
        (request(Supervision(output="x")), "ok resume run", "hint"),
        (request(Supervision(output="x")), "continue: then resume run", None),
    ],
)
def test_an_open_card_keeps_the_words_that_it_could_take(card, text, expected):
    assert read(text, card) == expected


FINANCE = [Deciders((Policy(["UA", "S1"]),))]


@pytest.mark.parametrize(
    ("person", "requester", "may_stop", "may_resume"),
    [
        (Person("UA", "a", "member", {"S1": False}), None, True, True),
        (Person("UB", "b", "member", {"S1": True}), None, True, True),
        (Person("UB", "b", "member", {"S1": False}), None, False, False),
        (Person("UB", "b", "member", {"S1": None}), None, False, False),
        (Person("UB", "b", "guest", {"S1": False}), "UB", True, False),
        (Person("UA", "a", "member", {"S1": False}), "UA", True, False),
        (Person("UA", "a", "deactivated", {"S1": False}), "UA", False, False),
    ],
)
def test_who_may_stop_and_resume(person, requester, may_stop, may_resume):
    require_lookup(person, FINANCE)
    allowed = [run_refusal(person, FINANCE, requester, resuming=each) is None for each in (False, True)]

    assert allowed == [may_stop, may_resume]


def test_groups_are_looked_up_first():
    with pytest.raises(NotLookedUp):
        require_lookup(Person("UB", "b", "member"), FINANCE)


def test_a_call_with_no_card_does_not_widen_who_may():
    allowed = request(Approval(action="read"), number=0, policies=[])
    asked = request(Approval(action="pay"), policies=[Policy(["UA", "S1"])])

    assert deciders_of([allowed, asked, asked]) == FINANCE
    assert deciders_of([allowed]) == [Deciders((Policy(),))]
