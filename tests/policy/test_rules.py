"""Rules, from the agent's call to what Slack and the record show."""

import asyncio

import pytest

from hilbot import ApprovalUsed, Policy

RULES = """
[[allow]]
name = "small refunds"
action = "refund"
when = "args.amount > 0 && args.amount <= 50"

[[policy]]
name = "large refunds"
action = "refund"
when = "args.amount > 1000"
approvers = ["@oncall"]

[[deny]]
name = "no drops"
action = ["drop_*", "truncate_*"]
message = "Open a migration ticket."

[[deny]]
name = "never a fortune"
action = "refund"
when = "args.amount > 100000"
"""


@pytest.fixture(autouse=True)
def rules(slack, tmp_path, monkeypatch):
    path = tmp_path / "hilbot.toml"
    path.write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(path))
    return path


async def test_an_allowed_call_is_keyed_and_claimed_once_and_takes_no_card_number(slack, anyone):
    decision = await anyone.authorize("refund", {"amount": 20}, key="a")
    await anyone.report(decision)
    with pytest.raises(ApprovalUsed):
        await anyone.authorize("refund", {"amount": 20}, key="a")
    denied = await anyone.approve("drop_table")
    asking = asyncio.create_task(anyone.approve("refund", {"amount": 20}, policy=Policy(confirm=True)))
    await slack.carol.reply(await slack.card("#1 Approval"), "approve")

    assert (decision.approved, decision.source, decision.rule, decision.by) == (
        True,
        "rule",
        "small refunds",
        (),
    )
    assert (denied.outcome, denied.rule, denied.comment) == (
        "rejected",
        "no drops",
        "Open a migration ticket.",
    )
    assert ((await asking).source, (await asking).rule) == ("person", None)
