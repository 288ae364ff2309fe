"""A caller that is cancelled while its approval is being claimed never makes the call."""

import asyncio
import gc
import threading

import pytest
from sqlalchemy import select

from hilbot import SlackHandler, Unavailable
from hilbot.agent.blocking import LoopThread
from hilbot.hub.agents import AgentApi
from hilbot.store import schema
from tests.harness import kinds, opened_store

RULES = '[[allow]]\naction = "refund"\n[[budget]]\nname = "one"\naction = "refund"\nlimit = 1\nwindow = "1h"'


@pytest.fixture(autouse=True)
def _rules(slack, tmp_path, monkeypatch):
    (tmp_path / "rules.toml").write_text(RULES)
    monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "rules.toml"))


async def cancelled_during(step, call, slack, monkeypatch, *, is_stored):
    """Holds the hub's `step` up, before or after its commit, until `call` has been cancelled."""
    real, reached, go_on = getattr(AgentApi, step), threading.Event(), threading.Event()

    async def held(*arguments):
        state = await real(*arguments) if is_stored else None
        reached.set()
        await asyncio.to_thread(go_on.wait, 10)
        return state or await real(*arguments)

    monkeypatch.setattr(AgentApi, step, held)
    task = asyncio.ensure_future(call)
    await slack.until(reached.is_set)
    task.cancel()
    await asyncio.sleep(0)
    go_on.set()
    with pytest.raises(asyncio.CancelledError):
        await task
    monkeypatch.setattr(AgentApi, step, real)
    await slack.until(lambda: kinds("HIL_EXECUTION") == ["claimed", "lapsed"], timeout=5)


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize(("key", "wait"), [(None, True), ("k", True), ("k", False)])
async def test_an_allowed_call_gives_its_budget_back(slack, connection, monkeypatch, key, wait, is_stored):
    human = SlackHandler("#approvals", run_id="job", connection=connection, wait=wait)

    await cancelled_during(
        "open", human.authorize("refund", key=key), slack, monkeypatch, is_stored=is_stored
    )

    with opened_store() as store:
        assert not store.read(lambda tx: tx.run(select(schema.charges)).all())
    assert (await human.authorize("refund", key=key)).source == "rule"


async def test_a_person_is_asked_again_with_no_false_warning(slack, anyone, monkeypatch):
    asking = asyncio.ensure_future(anyone.approve("deploy", key="k", will_claim=True))
    await slack.alice.click(await slack.card("deploy"), "Approve")
    assert await asking

    await cancelled_during("claim", anyone.authorize("deploy", key="k"), slack, monkeypatch, is_stored=True)

    asking = asyncio.ensure_future(anyone.authorize("deploy", key="k"))
    card = await slack.card("#2")
    assert "may have run" not in card.text
    await slack.alice.click(card, "Approve")
    assert await asking


@pytest.mark.parametrize("is_closing", [False, True])
async def test_the_error_of_a_call_that_was_given_up_is_not_logged(slack, caplog, is_closing):
    started, closing, ended = threading.Event(), threading.Event(), threading.Event()

    async def on_close():  # As slow as it is when the server is down.
        closing.set()
        await asyncio.to_thread(ended.wait, 10)

    async def work():
        try:
            started.set()
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            if is_closing:
                raise
            raise Unavailable("The server is down.") from None
        finally:
            ended.set()

    thread = LoopThread(on_close)
    call = thread.submit(work())
    await slack.until(started.is_set)
    if is_closing:
        thread.close()
        await slack.until(closing.is_set)
    call.cancel()
    await slack.until(ended.is_set)
    await asyncio.wrap_future(thread.close())
    del call
    gc.collect()

    assert "never retrieved" not in caplog.text
