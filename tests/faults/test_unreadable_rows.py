"""Rows that are damaged."""

import asyncio
import json

import aiohttp
import pytest
from sqlalchemy import select, update

from hilbot import SlackHandler, Unavailable, connect
from hilbot.store import outbox, schema
from hilbot.store.database import Database
from hilbot.store.outbox import Item
from tests.harness import Clock, ServerInThread, opened_store


@pytest.fixture(autouse=True)
def on_each_database(slack, database_url, monkeypatch):
    monkeypatch.setenv("HILBOT_DATABASE_URL", database_url)


def stored():
    with opened_store() as store:
        return store.read(lambda tx: tx.run(select(schema.requests).order_by("number")).first())


def rewrite(state, *queued):
    row = stored()

    def work(tx):
        tx.run(update(schema.requests).where(schema.requests.c.id == row.id).values(state=state))
        outbox.add(tx, row.thread_id, "C0APPROVALS", *queued)

    with opened_store() as store:
        store.write(work)


async def shown(slack, text):
    card = await slack.card(text)
    await slack.until(lambda: json.loads(stored().state).get("card", {}).get("ts"))
    return card


async def ask_and_answer(slack, human):
    asking = asyncio.create_task(human.get_input("Another thread?", ["fine"]))
    await slack.alice.click(await slack.card("Another thread?"), "fine")
    return await asking


@pytest.mark.parametrize("damage", ["{not json", '{"id": 7}'])
async def test_a_bad_request_holds_up_no_other_thread_or_deadline(slack, caplog, damage):
    clock = Clock()
    with connect(clock=clock) as connection:
        first = asyncio.create_task(SlackHandler(connection=connection).ask("First?", timeout=100, key="k"))
        await shown(slack, "First?")
        rewrite(damage, Item("redraw", stored().id))
        other = SlackHandler(connection=connection)

        assert await ask_and_answer(slack, other) == "fine"
        late = asyncio.create_task(other.ask("Late?", timeout=200))
        await slack.card("Late?")
        clock.skipped = 300

        assert (await late).outcome == "timed_out"
        assert caplog.text.count("of hilbot_requests cannot be read") == 1
        first.cancel()


@pytest.mark.parametrize(
    "item", [Item("hologram"), Item("remark", payload={"words": "x"}), Item("line", payload={})], ids=repr
)
async def test_a_bad_outbox_row_is_set_aside_and_counted(slack, item):
    with ServerInThread() as server, connect(url=server.url, token=server.token()) as connection:
        human = SlackHandler(connection=connection)
        asking = asyncio.create_task(human.ask("First?", ["go"]))
        card = await shown(slack, "First?")
        rewrite(stored().state, item)

        await slack.alice.click(card, "go")

        assert (await asking).value == "go"
        await slack.message("HIL_DECISION")
        async with aiohttp.ClientSession() as session, session.get(f"{server.url}/metrics") as response:
            assert "hilbot_unreadable_rows 1.0" in await response.text()


async def test_a_closed_database_refuses_work(database_url):
    database = Database(database_url)
    await database.start()
    await database.close()

    with pytest.raises(Unavailable, match="closed"):
        await database.read(outbox.count)
