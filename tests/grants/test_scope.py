"""What a card offers, and what a grant covers, with no Slack."""

import pytest

from hilbot import Policy
from hilbot.core.actions import Approve, Begin, Terms
from hilbot.core.calls import Call
from hilbot.core.grants import Grant, Offer, is_offered, length_words
from hilbot.core.kinds import Approval, Question
from hilbot.core.people import Person, Who
from hilbot.core.request import Request
from hilbot.slack.render.grants import GrantDialog

OPEN = Policy(grant_for=900)
PLACE = {"id": "r", "asker": "agent", "run_id": "job", "channel": "C1", "thread_id": "t", "number": 3}


def request_for(arguments, *, action="do", approval=None, **fields):
    content = Approval(action=action, arguments=arguments, **approval or {}).for_storage()
    return Request(**{**PLACE, "content": content, "policies": [OPEN], "opened_at": 0, **fields})


def granted(request, **terms):
    assert is_offered(Approve(terms=Terms(60, **terms)), request)
    return Grant.given("g", request, Terms(60, **terms), Who(id="U1", name="a"), 0, "")


def covers(grant, request):
    return grant.covers(Call.of(request, {}), request.policies, request.policy_names)


@pytest.mark.parametrize(
    ("command", "is_covered"),
    [
        *((line, True) for line in ("git diff", "git  diff --stat", "git diff a; git diff b")),
        *((f"git diff{rest}", False) for rest in ("tool", " && rm x", "\nrm x", " | sh", " > x", " $(id)")),
        *((f"git diff{rest}", False) for rest in (" `id`", " & rm x", "\0; rm x", " --password=hunter2xyz")),
        *(
            (line, False)
            for line in ("git -C x diff", "sudo git diff", "A=1 git diff", ["git", "diff"], None)
        ),
    ],
)
def test_a_prefix_covers_only_plain_commands_that_start_with_it(command, is_covered):
    grant = granted(request_for({"command": "git diff a"}), prefixes={"command": ("git", "diff")})
    assert covers(grant, request_for({"command": command})) is is_covered


SAME = {"path": "/app", "n": 1, "note": "a"}


@pytest.mark.parametrize(
    "other",
    [
        *(request_for(SAME | {"path": path}) for path in ("/app/..", "/apple", "/app\0", "/APP", ["/app"])),
        *(request_for(SAME | {"n": n}) for n in (True, "1", 1.5, None)),
        request_for(SAME | {"force": True}),
        request_for({"path": "/app", "n": 1}),
        request_for({"n": 1, "note": "a"}, approval={"omitted": ["path"]}),
        request_for(SAME, approval={"omitted": ["context"]}),
        request_for(SAME, approval={"masked": ["path"]}),
        request_for(SAME, approval={"formats": {"path": "decimal"}}),
        request_for(SAME, action="Do"),
        *(request_for(SAME, **{field: "other"}) for field in ("asker", "run_id", "channel")),
        request_for(SAME, policies=[OPEN, OPEN]),
        request_for(SAME, policy_names=["pushes"]),
        request_for(SAME, content=Question(prompt="do")),
    ],
)
def test_any_difference_outside_the_unpinned_arguments_is_asked(other):
    grant = granted(request_for(SAME), unpinned=frozenset({"note"}))
    assert covers(grant, request_for(SAME | {"note": {"password": "hunter2\0"}}))
    assert not covers(grant, other)


@pytest.mark.parametrize(
    "fields",
    [
        {"policies": [Policy()]},
        {"policies": [OPEN, Policy()]},
        {"policies": [Policy(grant_for=900, quorum=2)]},
        {"patch": {"n": 2}},
        {"doubt": "A rule may forbid it."},
        {"content": Question(prompt="Why?")},
        {"content": Approval(action="do", arguments={f"a{n}": n for n in range(51)})},
    ],
)
def test_cards_that_offer_no_grant(fields):
    request = request_for({"n": 1}, **fields)
    assert not is_offered(Begin("grant"), request)
    assert not is_offered(Approve(terms=Terms(60)), request)


@pytest.mark.parametrize(
    "terms",
    [
        Terms(301),
        Terms(0),
        Terms(60, uses=0),
        Terms(60, frozenset({"command"})),
        Terms(60, frozenset({"missing"})),
        Terms(60, prefixes={"command": ("git",)}),
        Terms(60, prefixes={"note": ("ls",)}),
    ],
)
def test_terms_that_the_dialog_lacks_are_refused(terms):
    request = request_for({"command": "git diff", "note": "ls"}, policies=[OPEN, Policy(grant_for=300)])
    assert is_offered(Approve(terms=Terms(300)), request)
    assert not is_offered(Approve(terms=terms), request)


def test_what_cannot_be_seen_cannot_be_pinned():
    request = request_for({"password": "hunter2", "raw": "a\0", "n": 1}, approval={"omitted": ["db"]})
    assert Offer.of(request).unseen_pins(Terms(60, frozenset({"raw"}))) == ["db", "password"]


def test_an_agents_text_cannot_add_a_line_to_the_scope():
    request = request_for({"a\nb is anything": "x\ny\u202e", "long": "z" * 100})
    assert granted(request).scope.splitlines() == [
        "do, where",
        '"a\\nb is anything" is "x\\ny\\u202e"',
        "long is exactly as on card #3",
    ]


def test_the_dialog_shows_each_value_and_unpins_only_what_was_unticked():
    dialog = GrantDialog(Offer.of(request_for({f"a{n}": n for n in range(12)})))
    groups = [block["element"]["options"] for block in dialog.blocks() if "pins" in block.get("block_id", "")]
    assert [option["description"]["text"] for group in groups for option in group] == [*map(str, range(12))]
    assert dialog.read({"pins:1": ["0"], "length": "300"}) == (
        Approve(terms=Terms(300, frozenset({"a11"}))),
        {},
    )
    assert dialog.read({"length": "901", "uses": "0"})[1].keys() == {"length", "uses"}


def test_a_giver_can_revoke_even_after_losing_the_right_to_approve():
    grant = granted(request_for({}, policies=[Policy(approvers=["U2"], grant_for=60)]))
    refusals = [grant.revoke_refusal(Person(name, name, "member")) for name in ("U1", "U2", "U3")]
    assert [refusal is None for refusal in refusals] == [True, True, False]


def test_lengths_are_exact():
    assert [*map(length_words, (60, 90, 5400, 7200, 86_400, 0.5))] == [
        *("1 minute", "90 seconds", "90 minutes", "2 hours", "1 day", "0.5 seconds")
    ]
