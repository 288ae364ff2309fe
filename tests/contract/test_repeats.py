"""A call that is asked for again after people rejected it."""

import asyncio

import pytest

from hilbot import ApprovalDenied, SlackHandler, require_approval
from hilbot.adapters._shared import why_not_run

CALL = {"amount": 900, "order": "A-17"}
WARNING = "was rejected"


async def ask(slack, human, reply, arguments=CALL, **options):
    """Returns the card as it was first shown, and the decision."""
    asking = asyncio.create_task(human.approve("refund", arguments, **options))
    card = await slack.card("refund")
    shown = card.snapshot()
    await (slack.bob.click(card, reply) if reply.istitle() else slack.alice.reply(card, reply))
    decision = await asking
    await slack.until(lambda: "Reject" not in card.buttons)
    return shown, decision


async def test_a_repeat_says_who_rejected_it_and_from_the_third_time_it_stays_in_the_thread(slack, anyone):
    first, _ = await ask(slack, anyone, "reject: fraud <!here>")
    second, twice = await ask(slack, anyone, "Reject", dict(reversed(CALL.items())), reason="Please")
    third, thrice = await ask(slack, anyone, "#3 reject: still no")

    assert WARNING not in first.text
    assert "This same call was rejected in this run.\nBy alice, on card #1:\nfraud" in second.text
    assert all(part in third.text for part in ("rejected 2 times", "fraud", "By bob, on card #2"))
    assert (second.broadcast, third.broadcast, third.mentions) == (True, False, set())
    assert "Do not ask" not in why_not_run("refund", twice)
    assert "Do not ask for it again" in why_not_run("refund", thrice)
    assert (thrice.comment, twice.advice) == ("still no", None)


async def test_another_call_or_run_is_no_repeat_and_an_approval_ends_the_count(slack):
    human = SlackHandler("#approvals")
    await ask(slack, human, "Reject")

    other_call, _ = await ask(slack, human, "Approve", {**CALL, "amount": 90})
    other_run, _ = await ask(slack, SlackHandler("#approvals", run_id="other"), "Approve")
    repeat, _ = await ask(slack, human, "Approve")
    afterwards, _ = await ask(slack, human, "Approve")

    assert [WARNING in card.text for card in (other_call, other_run, repeat, afterwards)] == [0, 0, 1, 0]


async def test_calls_with_a_masked_value_are_warned_of_but_never_kept_from_the_channel(slack):
    human = SlackHandler("#approvals")
    for number in range(3):
        card, decision = await ask(slack, human, "Reject", {"password": f"correct horse {number}"})

    assert "A call that looked the same was rejected 2 times" in card.text
    assert card.broadcast and "Do not ask" not in why_not_run("refund", decision)


async def test_a_guarded_functions_error_tells_its_caller_to_stop(slack):
    human = SlackHandler("#approvals")

    @require_approval(human)
    async def refund(amount, order):
        raise AssertionError("It ran.")

    for told in (False, False, True):
        calling = asyncio.create_task(refund(**CALL))
        card = await slack.card("refund")
        await slack.bob.click(card, "Reject")
        with pytest.raises(ApprovalDenied) as denied:
            await calling
        await slack.until(lambda card=card: "Reject" not in card.buttons)
        assert ("Do not ask for it again" in str(denied.value)) == told
