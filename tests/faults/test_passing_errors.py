"""Slack's errors that pass are retried, and a refusal keeps Slack's own reason."""

import asyncio

import pytest

from hilbot import Policy, SetupError, SlackHandler
from hilbot.sandbox.state.model import ApiError
from hilbot.slack.client.api import SlackFailure
from tests.harness import audit


async def decide(slack, human, prompt):
    asking = asyncio.create_task(human.get_input(prompt, ["go"]))
    card = await slack.card(prompt)
    await slack.alice.click(card, "go")
    assert await asking == "go"
    return card


async def test_each_error_that_passes_is_retried(slack, human):
    slack.add_channel("secret", private=True)
    for method, error in [
        ("auth.test", "org_login_required"),
        ("conversations.members", "fetch_members_failed"),
        ("chat.postMessage", "team_added_to_org"),
        ("chat.update", "update_failed"),
        ("chat.update", "external_channel_migrating"),
    ]:
        slack.faults.error(method, error)
    handler = SlackHandler("#secret", connection=human.connection, policy=Policy([slack.alice.id]))

    card = await decide(slack, handler, "First?")

    await slack.until(lambda: card.buttons == [])
    assert sum(not call.result["ok"] for call in slack.calls) == 5


@pytest.mark.parametrize("error", ["update_failed", "an_error_that_is_new"])
async def test_a_card_that_cannot_be_updated_does_not_cost_the_next_ask(slack, human, error):
    slack.faults.error("chat.update", error, times=None)
    updating = slack.faults.hold("chat.update")
    await decide(slack, human, "First?")
    await slack.until(lambda: any(call.method == "chat.update" for call in slack.calls))
    asking = asyncio.create_task(human.get_input("Second?", ["go"]))
    await slack.until(lambda: len(audit("HIL_REQUEST")) == 2)

    updating.release()

    await slack.alice.click(await slack.card("Second?"), "go")
    assert await asking == "go"
    slack.faults.clear()


async def test_refused_blocks_come_with_slacks_explanation(slack, human, monkeypatch, caplog):
    def refuse(*_):
        raise ApiError("invalid_blocks", "unsupported type: rich_text [json-pointer:/blocks/1/type]")

    monkeypatch.setattr("hilbot.sandbox.api.content.message_blocks", refuse)

    with pytest.raises(SetupError, match=r"invalid_blocks.*unsupported type: rich_text.*/blocks/1/type"):
        await human.ask("Go?")
    assert "/blocks/1/type" in caplog.text
    monkeypatch.undo()


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (SlackFailure("users.info", "ratelimited", retry_after=30), "in 30 s"),
        (SlackFailure("chat.update", "update_failed"), "Try again"),
    ],
)
def test_an_answer_from_slack_is_not_blamed_on_the_network(failure, words):
    advice = str(failure.for_caller())
    assert words in advice and "network" not in advice
