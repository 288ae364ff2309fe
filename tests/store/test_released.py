"""A database from each released format keeps opening, whole.

`released` holds dumps of what `history.make_history` left: `.sql` from SQLite and `.pgsql` from PostgreSQL.
`python -m tests.store.released.dump` makes one.
"""

import asyncio
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from hilbot import ApprovalUsed, connect
from tests.harness import audit, hilbot
from tests.store.released.history import SECRET, Agent, Trip, sql

DUMPS = sorted(Path(__file__).with_name("released").glob("*.*sql"))
POSTGRESQL_DUMPS = [dump for dump in DUMPS if dump.suffix == ".pgsql"]
ANOTHER_SANDBOX = "DELETE FROM hilbot_facts WHERE name = 'slack_app'"


@pytest.fixture
def restored(request, slack, monkeypatch):
    """The dump, loaded into the test's database and not yet migrated."""
    dump = request.param
    if dump in POSTGRESQL_DUMPS:
        url = request.getfixturevalue("postgres").new_database()
        monkeypatch.setenv("HILBOT_DATABASE_URL", url)
        for script in (dump.read_text(), ANOTHER_SANDBOX):  # The dump clears its connection's search path.
            with psycopg.connect(url) as database:
                database.execute(script)
    else:
        path = os.environ["HILBOT_DATABASE_URL"].removeprefix("sqlite:///")
        with closing(sqlite3.connect(path)) as database:
            database.executescript(dump.read_text())
            database.executescript(ANOTHER_SANDBOX)


def on_each(dumps):
    return pytest.mark.parametrize("restored", dumps, indirect=True, ids=lambda dump: dump.name)


def chain():
    return sql("SELECT seq, body, hash FROM hilbot_audit ORDER BY seq")


@on_each(DUMPS)
async def test_a_released_database_opens_whole_and_its_requests_go_on(slack, restored):
    recorded = chain()

    async with connect() as connection:
        agent = Agent(connection)
        assert (await agent.region()).value == "us"
        assert (await agent.trip()).value == Trip(city="Porto")
        with pytest.raises(ApprovalUsed) as used:
            await agent.purge()
        assert used.value.decision.arguments == {"days": 7}
        deploying, reviewing = asyncio.create_task(agent.deploy()), asyncio.create_task(agent.review())
        await slack.message("Still owed to Slack.")
        deployment = await slack.card("deploy")
        assert "1 of 2" in deployment.text
        await slack.bob.click(deployment, "Approve")
        await slack.bob.click(await slack.card("Second draft"), "Continue")
        assert ((await deploying).by, await reviewing) == (("UALICE", "UBOB"), "Second draft")

    assert chain()[: len(recorded)] == recorded
    assert len(audit(None)) == len(chain())
    assert (await hilbot("audit", "verify"))[0] == 0


@on_each(POSTGRESQL_DUMPS)
async def test_open_requests_of_every_kind_are_rejoined_and_decided(slack, restored):
    stored = sql("SELECT id FROM hilbot_requests ORDER BY id")
    [(number,)] = sql("SELECT number FROM hilbot_requests WHERE key = 'name'")

    async with connect() as connection:
        waiting = asyncio.gather(*Agent(connection).waiting().values())
        await slack.bob.reply(await slack.card("Release name?"), f"#{number} Juniper")
        await slack.bob.click(await slack.card("Colour?"), "blue")
        await slack.bob.click(await slack.card("Holiday"), "Fill in")
        await (await slack.bob.modal()).submit({"City": "Oslo"})
        rotation = await slack.card("rotate")
        assert "1 of 2" in rotation.text
        await slack.bob.click(rotation, "Approve")
        await slack.bob.click(await slack.card("resize"), "Edit")
        await (await slack.bob.modal()).submit({"size": "3"})
        name, colour, holiday, rotated, resize = await waiting

    assert (name.value, colour.value, holiday.value) == ("Juniper", "blue", Trip(city="Oslo"))
    assert (rotated, resize.arguments) == (("root", SECRET), {"size": 3, "api_key": SECRET})
    assert not any(SECRET in message.text for message in slack.messages())
    assert sql("SELECT id FROM hilbot_requests ORDER BY id") == stored
    assert (await hilbot("audit", "verify"))[0] == 0
