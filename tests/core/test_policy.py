import copy
from dataclasses import replace
from datetime import timedelta

import pytest
from pydantic import TypeAdapter

from hilbot.core.calls import Call
from hilbot.core.durations import seconds
from hilbot.core.errors import InvalidRequest
from hilbot.core.kinds.approval import Approval
from hilbot.core.policy import Policy
from hilbot.core.rules import Rule, Rulebook
from tests.core.scene import CHOICE

RULES = [
    Rule("file", "all"),
    Rule("file", "channel", channel="C1"),
    Rule("file", "action", actions=("Drop_*",)),
    Rule("file", "both", channel="C1", actions=("drop_table",)),
]


def test_names_and_times_are_tidied():
    policy = Policy([" U1", "U1", "@ops"], escalate_after=timedelta(minutes=2), escalate_to="U2")

    assert (policy.approvers, policy.escalate_to, policy.escalate_after) == (("U1", "@ops"), ("U2",), 120)


@pytest.mark.parametrize(
    "slip",
    [
        {"quorum": 0},
        {"quorum": True},
        {"quorum": "2"},
        {"approvers": [" "]},
        {"approvers": None},
        {"approvers": []},
        {"approvers": ()},
        {"approvers": set()},
        {"allow_guests": "false"},
        {"confirm": 1},
        {"remind_every": 0},
        {"escalate_after": 60},
        {"escalate_to": ["U1"]},
    ],
    ids=str,
)
def test_a_slip_in_a_policy_is_named(slip):
    with pytest.raises(InvalidRequest, match=next(iter(slip))):
        Policy(**slip)


@pytest.mark.parametrize(
    "duration",
    [
        *(0, -1, True, "60", float("nan"), float("inf"), timedelta(0), timedelta(days=4000)),
        pytest.param(10**400, id="huge"),
    ],
)
def test_a_bad_duration_is_refused(duration):
    with pytest.raises(InvalidRequest, match="timeout"):
        seconds(duration)


@pytest.mark.parametrize(
    ("channel", "content", "places"),
    [
        ("C1", Approval(action="drop_table"), "all channel action both"),
        ("C2", Approval(action=" DROP_TABLE "), "all action"),
        ("C1", Approval(action="undrop_table"), "all channel"),
        ("C1", CHOICE, "all channel"),
    ],
)
def test_every_operator_rule_that_matches_holds(channel, content, places):
    assert [rule.name for rule in Rulebook(RULES).match(Call(content, channel)).policies] == places.split()


def test_approvers_that_were_left_out_stay_so_in_copies_and_in_json():
    adapter = TypeAdapter(Policy)
    stored = adapter.dump_json(Policy())

    assert b'"approvers":[]' in stored
    for policy in (adapter.validate_json(stored), adapter.validate_python({"approvers": []}), Policy()):
        assert replace(copy.deepcopy(policy), quorum=2) == Policy(quorum=2)
