"""Whose list a request is on, when look-ups have failed."""

import pytest

from hilbot import Policy
from hilbot.core.access import Audience
from hilbot.core.kinds import Question
from hilbot.core.people import Person
from hilbot.core.policy import ANY_MEMBER
from hilbot.core.request import Request


@pytest.mark.parametrize(
    ("approvers", "standing", "groups", "awaits"),
    [
        (["S1"], "member", {"S1": True}, True),
        (["S1"], "member", {"S1": False}, False),
        (["S1"], "member", {"S1": None}, None),
        (["S1"], "member", {}, None),
        (["S1"], "guest", {"S1": None}, False),
        (["S1", "U1"], "member", {"S1": None}, True),
        (["U1"], "lookup_failed", {}, None),
        (["U2"], "lookup_failed", {}, False),
    ],
)
def test_a_failed_look_up_is_doubt_only_where_it_could_matter(approvers, standing, groups, awaits):
    place = {"id": "r", "asker": "local", "run_id": "run", "channel": "C1", "thread_id": "t", "number": 1}
    request = Request(
        **place, content=Question(prompt="?"), opened_at=0, policies=[Policy(approvers or ANY_MEMBER)]
    )

    assert Audience.of(request).awaits(Person("U1", "una", standing, groups)) is awaits
