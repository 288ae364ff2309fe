import asyncio

import pytest

from hilbot import InputTimeout, RequestWithdrawn, SupervisionStopped, Supervisor
from hilbot.agent.connection.client import Client
from hilbot.core.results import Claim
from tests.harness import audit, kinds
from tests.text.samples import TOKEN


def search(q: str):
    return f"Found {q}"


def calc(a: int, b: int):
    return a / b


class Writer:
    """An agent that works for as long as the test holds it."""

    name = "writer"

    def __init__(self):
        self.prompts, self.started, self.free = [], asyncio.Event(), asyncio.Event()
        self.free.set()

    async def __call__(self, prompt):
        self.prompts.append(prompt)
        self.started.set()
        await self.free.wait()
        return f"Version {len(self.prompts) + 1}"


@pytest.fixture
def writer():
    return Writer()


@pytest.fixture
def events():
    return []


@pytest.fixture
def supervise(anyone, writer, events):
    def start(key=None, **options):
        options = {"agents": [writer], "tools": [search, calc], "store": {"plan": "Three parts"}} | options
        supervisor = Supervisor(handler=anyone, on_event=events.append, **options)
        return asyncio.create_task(supervisor.supervise("Version 1", task="Write", key=key))

    return start


async def test_every_typed_command_is_carried_out_and_recorded_once(slack, supervise, writer, events):
    supervising = supervise()
    card = await slack.card("Version 1")
    assert card.buttons == ["Continue", "Retry", "Stop", "Stop with reason"]
    assert all(name in card.text for name in ("writer", "search(q)", "calc(a, b)", "plan"))
    shown = {
        "continue?": "HIL_DECISION unknown",
        "store plan": "Three parts",
        "store other": "nothing under the key",
        "search(a < b on example.com)": "Found a < b on example.com",
        "calc(1, 0)": "ZeroDivisionError",
    }
    for command, result in shown.items():
        await slack.alice.reply(card, command)
        await slack.message(result, thread=card)
    assert "not a clear order" in await slack.alice.private_notice()
    await slack.bob.reply(card, "retry Writer: shorter")
    second = await slack.card("Version 2")

    await slack.alice.click(second, "Continue")

    assert await supervising == "Version 2"
    assert writer.prompts == ["Write\n\nFeedback: shorter"]
    assert kinds() == ["unknown", "store", "store", "tool", "tool", "retry", "continue"]
    assert [(e["kind"], e["command"], e["result"], e["person"]["id"], e["run_id"]) for e in events] == [
        (e.kind, e.data["command"], e.data["result"], e.person.id, e.run_id) for e in audit()
    ]
    assert (second.thread_ts, second.broadcast) == (card.ts, False)
    await slack.until(lambda: card.buttons == [])


async def test_continue_with_text_replaces_the_output(slack, supervise):
    supervising = supervise()

    await slack.alice.reply(await slack.card("Version 1"), "continue: If in doubt, call Q&A.")

    assert await supervising == "If in doubt, call Q&A."


@pytest.mark.parametrize("reason", ["", "Off topic"])
async def test_stop_raises(slack, supervise, events, reason):
    supervising = supervise()
    card = await slack.card("Version 1")

    await (slack.alice.reply(card, f"stop: {reason}") if reason else slack.alice.click(card, "Stop"))

    with pytest.raises(SupervisionStopped) as stopped:
        await supervising
    assert (stopped.value.reason, kinds(), [e["kind"] for e in events]) == (reason, ["stop"], ["stop"])


async def test_the_retry_button_asks_for_an_agent_and_feedback(slack, supervise, writer):
    supervising = supervise(agents={"llama3": str.upper, "llama3:8b": writer})
    await slack.alice.click(await slack.card("Version 1"), "Retry")

    assert await (await slack.alice.modal()).submit({"Agent": "llama3:8b", "Feedback": "Two:\nlines"}) == {}

    await slack.alice.click(await slack.card("Version 2"), "Continue")
    assert await supervising == "Version 2"
    assert writer.prompts == ["Write\n\nFeedback: Two:\nlines"]


async def test_commands_wait_behind_a_slow_retry_and_an_unseen_output_is_not_accepted(
    slack, supervise, writer
):
    writer.free.clear()
    supervising = supervise()
    card = await slack.card("Version 1")
    await slack.alice.reply(card, "retry writer")
    await slack.message("Working: retry writer")

    await slack.bob.reply(card, "store plan")
    assert "wait its turn" in await slack.bob.private_notice()
    await slack.message("Queued: store plan")
    await slack.bob.reply(card, "continue")
    assert "not been shown" in await slack.bob.private_notice()
    writer.free.set()
    await slack.message("Three parts", thread=card)
    second = await slack.card("Version 2")
    await slack.carol.click(card, "Continue")
    assert "not been shown" in await slack.carol.private_notice()
    await slack.carol.click(second, "Continue")

    assert await supervising == "Version 2"
    assert kinds() == ["refused", "retry", "store", "refused", "continue"]


async def test_a_failed_retry_keeps_the_output_and_secrets_stay_out_of_slack(slack, supervise):
    supervising = supervise(agents={"broken": lambda _: 1 / 0, "leaky": lambda _: f"Use {TOKEN}"})
    card = await slack.card("Version 1")

    await slack.alice.reply(card, "retry broken")
    await slack.message("broken failed with ZeroDivisionError", thread=card)
    assert "Continue" in card.buttons
    await slack.alice.reply(card, "retry leaky")
    await slack.alice.click(await slack.card("Use [masked]"), "Continue")

    assert await supervising == f"Use {TOKEN}"
    await slack.message("HIL_DECISION continue")
    assert TOKEN not in str([call.arguments for call in slack.calls]) + str(audit(None))


async def test_a_time_out_takes_the_default_as_nobodys_command(slack, anyone, supervise, events):
    await anyone.say("Starting.")  # So that the short time-out does not also cover the start.

    assert await supervise(timeout=1, default="continue") == "Version 1"

    assert [(event.kind, event.person) for event in audit()] == [("continue", None)]
    assert [(e["person"], e["timed_out"]) for e in events] == [(None, True)]


@pytest.mark.parametrize(("default", "recorded"), [(None, ["timeout"]), ("store plan", ["store", "timeout"])])
async def test_with_no_default_that_ends_it_a_time_out_raises(slack, anyone, supervise, default, recorded):
    await anyone.say("Starting.")

    with pytest.raises(InputTimeout):
        await supervise(timeout=1, default=default)

    assert kinds() == recorded


async def test_a_key_resumes_at_the_current_output_and_then_replays(slack, supervise, writer, events):
    first = supervise(key="review")
    await slack.alice.reply(await slack.card("Version 1"), "retry writer")
    card = await slack.card("Version 2")
    await slack.until(lambda: events)
    first.cancel()
    await asyncio.wait([first])
    await slack.alice.reply(card, "search(while away)")

    second = supervise(key="review", store={"plan": "Three parts", "new": "A key more"})
    await slack.message("Found while away")
    await slack.alice.click(card, "Continue")

    assert await second == await supervise(key="review") == "Version 2"
    assert [event["kind"] for event in events] == kinds() == ["retry", "tool", "continue"]
    assert len(writer.prompts) == 1


async def test_an_interrupted_command_is_not_run_again(slack, supervise, writer):
    writer.free.clear()
    first = supervise(key="review")
    card = await slack.card("Version 1")
    await slack.alice.reply(card, "retry writer")
    await writer.started.wait()
    first.cancel()
    await slack.message("It was not run again", thread=card)

    second = supervise(key="review")
    await slack.alice.click(card, "Continue")

    assert (await second, len(writer.prompts)) == ("Version 1", 1)


async def test_cancelling_withdraws_a_review_with_no_key(slack, supervise):
    supervising = supervise()
    card = await slack.card("Version 1")

    supervising.cancel()

    await slack.message("HIL_DECISION withdrawn", thread=card)
    await slack.until(lambda: card.buttons == [])


async def test_a_withdrawn_review_raises(slack, anyone, supervise):
    supervising = supervise(key="review")
    await slack.card("Version 1")

    await anyone.withdraw("review")

    with pytest.raises(RequestWithdrawn):
        await supervising


async def test_a_dead_agents_late_claim_does_not_hold_the_review(slack, supervise, writer, monkeypatch):
    first = supervise(key="draft")
    card = await slack.card("Version 1")
    first.cancel()
    await asyncio.wait([first])
    await slack.alice.reply(card, "retry writer: shorter")
    await slack.until(lambda: kinds("HIL_COMMAND") == ["accepted"])
    claim = Client.claim

    async def overtaken(client, request_id, own):
        await claim(client, request_id, Claim(token="of-the-dead-agent", command=own.command))
        return await claim(client, request_id, own)

    monkeypatch.setattr(Client, "claim", overtaken)
    second = supervise(key="draft")
    await slack.message("may or may not have finished")
    await slack.alice.reply(card, "continue")

    assert await second == "Version 1" and writer.prompts == []
