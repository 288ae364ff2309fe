"""Rules, from the agent's call to what Slack and the record show."""

import asyncio
import json

import pytest

from hilbot import ApprovalUsed, InvalidRequest, Policy, SlackHandler, require_approval
from tests.harness import audit, hilbot, kinds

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


def calls_to(slack, method):
    return [call for call in slack.calls if call.method == method]


async def test_allowed_calls_share_one_tally_and_the_record_verifies(slack, anyone):
    for amount in range(1, 31):
        decision = await anyone.authorize("refund", {"amount": amount})
        await anyone.report(decision, "The bank is down." if amount == 7 else None)
    tally = await slack.message("30 calls allowed, 1 of them failed")

    assert slack.messages() == [tally]
    assert "30 allowed by the rule small refunds: refund" in tally.text
    assert len(calls_to(slack, "chat.update")) < 10
    assert not calls_to(slack, "users.info")
    assert {(e.kind, e.data["rule"], e.person, e.card) for e in audit()} == {
        ("allow", "small refunds", None, None)
    }
    code, out, _ = await hilbot("audit", "verify", "--slack")
    assert (code, "Unverifiable" in out) == (0, False)


async def test_a_denial_is_posted_once_and_its_repeats_are_counted(slack, human):
    for action in ("drop_table", "drop_table", "drop_table", "truncate_table"):
        assert not await human.approve(action, {"table": "users"})

    tally = await slack.message("4 calls denied")
    await slack.message("A rule denied truncate_table")
    said = "\n".join(message.text for message in slack.thread(tally))
    assert said.count("A rule denied drop_table") == 1
    assert "no drops: drop_table (3), truncate_table" in tally.text


async def test_brief_runs_start_few_threads_and_a_card_brings_its_runs_tally(slack, human):
    for number in range(20):
        last = SlackHandler("#approvals", run_id=f"ticket-{number}")
        assert await last.approve("refund", {"amount": 5})

    await slack.message("17 calls allowed")
    await slack.until(lambda: len(slack.messages()) == 4)
    asking = asyncio.create_task(last.approve("refund", {"amount": 60}))
    await slack.message("1 call allowed", thread=await slack.card("ticket-19"))
    asking.cancel()


async def test_a_deleted_tally_comes_back_with_the_next_call(slack, human):
    await human.say("Starting.")
    await slack.message("Starting.")
    await human.approve("refund", {"amount": 5})
    await slack.alice.delete(await slack.message("1 call allowed"))

    await human.approve("refund", {"amount": 5})

    await slack.message("2 calls allowed")


async def test_an_allowed_call_that_needs_person_is_not_run_again_unasked(slack, human):
    await human.authorize("refund", {"amount": 5}, key="a")

    asking = asyncio.create_task(human.authorize("refund", {"amount": 5}, key="a"))
    await slack.alice.click(await slack.card("may have run"), "Reject")

    assert not await asking


async def edit(person, card, amount):
    await person.click(card, "Edit")
    modal = await person.modal()
    return modal, await modal.submit({"amount": str(amount)})


async def test_an_edit_into_another_policy_stands_and_waits_for_those_whom_it_names(slack, anyone):
    asking = asyncio.create_task(anyone.approve("refund", {"amount": 90}, editable=True))
    card = await slack.card("refund")

    modal, errors = await edit(slack.carol, card, 9000)
    assert (errors, "not approved yet" in modal.text) == ({}, True)
    await slack.card("Policy: large refunds")
    await slack.message("As edited, it still needs approval")
    await slack.carol.click(card, "Approve")
    await slack.alice.click(card, "Approve")

    assert ((await asking).arguments, (await asking).by) == ({"amount": 9000}, (slack.alice.id,))
    assert kinds() == ["edit", "refused", "approve"]


async def test_an_edit_crosses_tiers_that_name_different_groups(slack, rules):
    slack.add_group("support", [slack.carol])
    rules.write_text(f'{RULES}[[policy]]\nwhen = "args.amount <= 1000"\napprovers = ["@support"]\n')
    asking = asyncio.create_task(SlackHandler("#approvals").approve("refund", {"amount": 90}, editable=True))

    _, errors = await edit(slack.carol, await slack.card("refund"), 9000)
    assert errors == {}
    await slack.alice.click(await slack.card("Policy: large refunds"), "Approve")

    assert ((await asking).arguments, (await asking).by) == ({"amount": 9000}, (slack.alice.id,))


async def test_an_edit_is_refused_in_the_modal_if_it_is_denied_or_nobody_could_approve_it(slack, human):
    only_carol = Policy([slack.carol.id])
    asking = asyncio.create_task(human.approve("refund", {"amount": 90}, editable=True, policy=only_carol))
    modal, errors = await edit(slack.carol, await slack.card("refund"), 900_000)

    assert "never a fortune" in str(errors)
    assert "only 0 meet" in str(await modal.submit({"amount": "9000"}))
    assert await modal.submit({"amount": "80"}) == {}
    assert (await asking).arguments == {"amount": 80}


async def test_a_deny_that_cannot_be_checked_becomes_a_card_that_says_so(slack, human):
    asking = asyncio.create_task(human.approve("refund", {"amount": "20"}))

    card = await slack.card("“never a fortune” may forbid this call")
    assert "Policy: large refunds" in card.text
    await slack.alice.click(card, "Reject")
    assert not await asking


async def test_an_edit_is_asked_again_if_it_changes_what_a_policy_function_gives(slack, anyone):
    paid = []

    def tier(amount):
        return Policy([slack.alice.id if amount > 1000 or amount < 10 else slack.carol.id])

    @require_approval(anyone, policy=tier, editable=True, key="order-1")
    async def refund(order: str, amount: int):
        paid.append(amount)

    calling = asyncio.create_task(refund("A1", 90))
    await edit(slack.carol, await slack.card("#1 Approval"), 5)  # Which a rule would allow.
    second = await slack.card("edited this call on an earlier card")
    await slack.carol.click(second, "Approve")
    assert paid == []
    await edit(slack.alice, second, 7)
    await calling

    with pytest.raises(ApprovalUsed):
        await refund("A1", 90)
    assert paid == [7]
    assert kinds() == ["edit", "refused", "edit"]


async def test_a_policy_function_must_give_a_policy(human):
    with pytest.raises(InvalidRequest, match="must return a Policy"):
        await require_approval(human, policy=lambda delay: "@finance")(asyncio.sleep)(0)


async def test_a_hook_tells_the_model_that_a_rule_denied_its_call(slack):
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "drop_table", "tool_input": {}}

    _, out, _ = await hilbot("hook", "--channel", "#approvals", stdin=json.dumps(call).encode())

    verdict = json.loads(out)["hookSpecificOutput"]
    assert verdict["permissionDecision"] == "deny"
    assert "rule “no drops” denies it. Open a migration ticket." in verdict["permissionDecisionReason"]
