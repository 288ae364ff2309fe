"""The benchmark's coding job, which counts decisions."""

import pytest

from benchmarks.coding_job import CALLS, MUST_BE_ASKED, STARTER_FILE, work_through
from hilbot import SlackHandler, connect
from hilbot.core.calls import Call
from hilbot.core.kinds import Approval
from hilbot.policy_file import load_policy_file


async def test_forty_calls_take_five_decisions_and_the_risky_ones_are_among_them(slack, monkeypatch):
    monkeypatch.setenv("HILBOT_CONFIG", str(STARTER_FILE))
    with connect() as connection:
        outcome = await work_through(slack, SlackHandler("#approvals", connection=connection))

    assert len(CALLS) == len(outcome.sources) == 40
    assert [action for action, _ in outcome.asked[:2]] == ["Write", "Edit"]
    assert outcome.asked[2:] == MUST_BE_ASKED


@pytest.mark.parametrize(
    "path",
    ["/app/.env", "/app/prod.env", "/app/../x", "~/x", "//etc/hosts", "/app/hilbot.toml", "C:\\a\\.ssh\\k"],
)
def test_a_grant_for_edits_does_not_reach_what_the_starter_file_sets_apart(path):
    call = Call(Approval(action="Edit", arguments={"file_path": path}))
    policies = load_policy_file(STARTER_FILE).rulebook.match(call).policies
    assert {rule.policy.grant_for for rule in policies} == {1800, None}
