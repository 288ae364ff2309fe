"""Replies that are for the whole run, and who may give them."""

import pytest

from hilbot import Policy
from hilbot.core.kinds.approval import Approval
from hilbot.core.kinds.question import Question
from hilbot.core.kinds.supervision import Supervision
from hilbot.core.parsing.steering import NOT_AN_ANSWER, answers_with_a_stop, read_steering
from hilbot.core.people import Person
from hilbot.core.policy.access import NeedsLookup
from hilbot.core.policy.run_access import Deciders, deciders_of, require_lookup, run_refusal
from hilbot.core.request import Request


def request(content, **fields):
    place = {"owner": "o", "run_id": "r", "channel": "C", "thread_id": "t"}
    return Request(id="x", content=content, opened_at=0, **place, **{"first_shown": 1, "number": 1} | fields)


def read(text, *requests):
    found = read_steering(text, 5, requests)
    return found and (found.verb if found.verb == "hint" else (found.verb, found.text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[
            (text, ("stop", ""))
            for text in [
                *("stop", "STOP!!!", "Stop run.", "stop the run please", "please stop", "stop it now"),
                *(
                    "`stop run`",
                    "*stop*",
                    "stop stop stop",
                    ":rotating_light: stop :pray:",
                    "ｓｔｏｐ　ｒｕｎ！",
                ),
                "stop run:",
            ]
        ],
        ("stop: wrong database!", ("stop", "wrong database!")),
        ("stop run：数据库错了！", ("stop", "数据库错了！")),
        ("stop run，不对", ("stop", "不对")),
        ("Stop! That is prod", ("stop", "That is prod")),
        ("stop run now - it loops", ("stop", "it loops")),
        ("*stop run: it loops*", ("stop", "it loops")),
        ("stop run\nit loops", ("stop", "it loops")),
        ("resume run", ("resume", "")),
        ("Resume the run, thanks。", ("resume", "")),
        ("tell: use eu: not us", ("tell", "use eu: not us")),
        ("Tell ： 用 staging！", ("tell", "用 staging！")),
        ("*tell*: rm *", ("tell", "rm *")),
        ("tell the agent: a\nb", ("tell", "a\nb")),
        *[
            (text, "hint")
            for text in ["stop run?", "stop run if it fails", "stop by later", "tell:", "resume"]
        ],
        *[(text, "hint") for text in ["resume run?", "resume run: once Bob agrees", "resume run..."]],
        *[(text, None) for text in ["stopped", "don't stop", "~stop run~", "tell Bob: hi", ""]],
        ("resume looks fine", None),
        *[(text, "hint") for text in ["wait stop", "whoa, stop!", "HALT", "abort", "/stop", "kill it"]],
        ("I think that we should stop using this table one day", None),
        *[(text, ("stop", "")) for text in ["#1 stop run", "@here stop run", "@channel: `stop run` now"]],
        ("#1 stop run: if only it worked", ("stop", "if only it worked")),
        ("wait, stop run", ("stop", "wait")),
        ("this is production not staging\nstop run", ("stop", "this is production not staging")),
        ("no no no that is the wrong one, stop run", ("stop", "no no no that is the wrong one")),
        ("I said staging! *Stop the run* - it is prod", ("stop", "I said staging! it is prod")),
        ("不对，stop run", ("stop", "不对")),
        ("resume run, no, stop run", ("stop", "resume run, no")),
        *[
            (text, "hint")
            for text in [
                *("if it fails, stop run", "wait, stop run if it fails", "hm, stop run?", "> stop run"),
                *("I wonder whether it is time for us to stop the run", "to end it, type\nstop run"),
                *("1. drain\n2. stop run", "never, ever, stop run", "```\nstop run\n```", "I can't stop run"),
            ]
        ],
        *[(text, None) for text in ["don't stop run", "it is fine, so do NOT `stop run`"]],
        ("tell: if it fails, stop run", ("tell", "if it fails, stop run")),
        ("tell it: use staging", ("tell", "use staging")),
        *[(text, "hint") for text in ["tell it to use staging", "Tell the agent to use eu: not us"]],
        *[(text, ("revoke", "")) for text in ["revoke", "Revoke it!", "`revoke grants`", "revoke: too wide"]],
        *[(text, "hint") for text in ["revoke?", "revoke the second one"]],
        *[(text, None) for text in ["revoked", "tell items apart", "tell me more"]],
        ("it says prod, stop run", ("stop", "it says prod")),
        ("wrong db, stop run, it should use staging first", ("stop", "wrong db it should use staging first")),
        ("stop run, before it drops more", ("stop", "before it drops more")),
        *[
            (text, "hint")
            for text in [
                *("- drain\n- stop the run\n- restart", "If it touches prod... stop run"),
                *("stop run, but only when it fails", "stop run - only if the tests fail"),
            ]
        ],
        *[
            (f"stop run{mark} {why}", ("stop", why))
            for mark in (",", " -")
            for why in ("or we lose the db", "if it goes on it'll wipe prod", "maybe the wrong account")
        ],
        *[
            (f"{why} - stop run", ("stop", why.strip()))
            for why in ("no 😱", "wrong db!!", "at 100%", "oops ")
        ],
        ("revoke grants - maybe too broad", ("revoke", "")),
    ],
)
def test_what_is_typed(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("card", "text", "stops"),
    [
        (request(Approval(action="a")), "stop: no", True),
        (request(Question(prompt="?", choices=["go", "wait"])), "stop", True),
        (request(Question(prompt="?", choices=["go", "stop"])), "stop", False),
        (request(Question(prompt="?", choices=["go", "Stop run"])), "stop run", False),
        (request(Question(prompt="?")), "stop", False),
        (request(Question(prompt="?")), "stop run", True),
        (request(Question(prompt="?"), closed=4), "stop", True),
        (request(Question(prompt="?"), first_shown=6), "stop", True),
        (request(Question(prompt="?")), "cancel the order", False),
        (request(Question(prompt="?", choices=["go", "abort"]), closed=4), "abort", False),
        (request(Supervision(output="x")), "stop: bad", False),
        (request(Supervision(output="x")), "stop run: bad", True),
        (request(Supervision(output="x")), "continue: drain it, stop run", False),
        (request(Question(prompt="?", choices=["go", "Stop run"])), "#1 stop run", False),
        (request(Question(prompt="?")), "stop, I mean it, stop run", True),
        (request(Question(prompt="?")), "don't stop run", False),
        (request(Question(prompt="?")), "revoke", False),
        (request(Question(prompt="?")), "revoke grant", True),
        (request(Question(prompt="?")), "tell it to use staging", False),
        (request(Approval(action="a")), "no, stop run", True),
        (request(Approval(action="a")), "#1 reject: we may have to stop the run", False),
    ],
)
def test_an_open_card_keeps_the_words_that_it_could_take(card, text, stops):
    assert (read(text, card) is not None) == stops


@pytest.mark.parametrize(
    ("text", "undone"),
    [
        *(
            (text, "stopped")
            for text in ("#2 stop", "stoprun", "stopp", "wait wait that is the wrong one, stop")
        ),
        ("hey can someone please stop this, it is writing to prod", "stopped"),
        *((text, "resumed") for text in ("ok resume run", "fixed it, resume run")),
        *((text, "revoked") for text in ("wait, revoke grants", "ok revoke grants", "#1 revoke")),
        *((text, "told") for text in ("#1 tell: use staging", "also, tell: use staging")),
    ],
)
def test_a_near_miss_is_not_met_with_silence(text, undone):
    assert read_steering(text, 5, []).text.startswith(f"That {undone} ")


@pytest.mark.parametrize(
    "text", ["revoke all grants on orders", "Revoke all grants, then drop it", "Resume run 17 from the start"]
)
def test_words_that_a_question_did_not_get_are_said_to_be_no_answer(text):
    assert read_steering(text, 5, [request(Question(prompt="?"))]).text.endswith(NOT_AN_ANSWER)


def test_an_exact_revoke_is_no_answer_to_a_question():
    assert read_steering("revoke grants: too broad", 5, [request(Question(prompt="?"))]).verb == "revoke"


def test_only_an_answer_that_urges_a_stop_gets_a_word_about_it():
    question, review = [request(Question(prompt="?"))], [request(Supervision(output="x"))]

    assert all(answers_with_a_stop(text, 5, question) for text in ("wait, stop!", "please stop the agent"))
    assert not answers_with_a_stop("stop using it", 5, question) and not answers_with_a_stop(
        "stop", 5, review
    )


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
    with pytest.raises(NeedsLookup):
        require_lookup(Person("UB", "b", "member"), FINANCE)


def test_a_call_with_no_card_does_not_widen_who_may():
    allowed = request(Approval(action="read"), number=0, policies=[])
    asked = request(Approval(action="pay"), policies=[Policy(["UA", "S1"])])

    assert deciders_of([allowed, asked, asked]) == FINANCE
    assert deciders_of([allowed]) == [Deciders((Policy(),))]
