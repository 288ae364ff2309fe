"""A database from each released format keeps opening, whole.

`released` holds dumps: `.sql` from SQLite and `.pgsql` from PostgreSQL. `format-*` is what `history.py` left,
and `controls-*` what `controls.py` left.
`python -m tests.store.released.dump` makes one.
"""

import asyncio
import hashlib
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from hilbot import ApprovalUsed, Conflict, RunStopped, connect
from hilbot.core.webhooks import Webhook
from hilbot.store import audit_channel, audit_read
from tests.harness import Clock, audit, hilbot, opened_store
from tests.store.released import controls
from tests.store.released.history import SECRET, Agent, Trip, sql

FOLDER = Path(__file__).with_name("released")
DUMPS, CONTROLS = sorted(FOLDER.glob("format-*")), sorted(FOLDER.glob("controls-*"))
ANOTHER_SANDBOX = "DELETE FROM hilbot_facts WHERE name = 'slack_app'"


@pytest.fixture
def restored(request, slack, monkeypatch):
    """The dump, loaded into the test's database and not yet migrated."""
    dump = request.param
    if dump.suffix == ".pgsql":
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
    with opened_store() as store:
        return [row[:7] for row in audit_read.rows(store, [])]


def released_chain():
    return sql("SELECT seq, body, salt, digest, previous, hash, permalink FROM hilbot_audit ORDER BY seq")


def hashed(records):
    return [record[:6] for record in records]


@on_each(DUMPS)
async def test_a_released_database_opens_whole_and_its_requests_go_on(slack, restored):
    recorded = hashed(released_chain())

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

    assert hashed(chain())[: len(recorded)] == recorded
    assert len(audit(None)) == len(chain())
    assert (await hilbot("audit", "verify"))[0] == 0


@on_each([dump for dump in DUMPS if dump.name != "format-1.sql"])
async def test_open_requests_of_every_kind_are_rejoined_and_decided(slack, restored):
    stored = sql("SELECT id FROM hilbot_requests ORDER BY id")
    [(number,)] = sql("SELECT number FROM hilbot_requests WHERE key = 'name'")
    # Without a digest of its masked values, a call cannot be known for the same, and is asked again.
    unbound = sql(
        "SELECT id FROM hilbot_requests WHERE key IN ('rotate', 'resize') AND state NOT LIKE '%digest%'"
    )

    async with connect() as connection:
        waiting = asyncio.gather(*Agent(connection).waiting().values())
        await slack.bob.reply(await slack.card("Release name?"), f"#{number} Juniper")
        await slack.bob.click(await slack.card("Colour?"), "blue")
        await slack.bob.click(await slack.card("Holiday"), "Fill in")
        await (await slack.bob.modal()).submit({"City": "Oslo"})
        warning = "a masked value may have changed.\n" if unbound else ""
        rotation = await slack.card(f"{warning}rotate")
        if unbound:
            await slack.alice.click(rotation, "Approve")
        await slack.until(lambda: "1 of 2" in rotation.text)
        await slack.bob.click(rotation, "Approve")
        await slack.bob.click(await slack.card(f"{warning}resize"), "Edit")
        await (await slack.bob.modal()).submit({"size": "3"})
        name, colour, holiday, rotated, resize = await waiting

    assert (name.value, colour.value, holiday.value) == ("Juniper", "blue", Trip(city="Oslo"))
    assert (rotated, resize.arguments) == (("root", SECRET), {"size": 3, "api_key": SECRET})
    assert not any(SECRET in message.text for message in slack.messages())
    now_stored = sql("SELECT id FROM hilbot_requests")
    assert set(stored) <= set(now_stored) and len(now_stored) == len(stored) + len(unbound)
    assert (await hilbot("audit", "verify"))[0] == 0


@pytest.fixture
async def delivered(restored, tmp_path, monkeypatch):
    """The runs that the dump's webhook is told of. It moves to a port of ours, which changes two hashes."""
    runs = []

    async def receive(request):
        runs.append((await request.json())["data"]["run_id"])
        return web.Response()

    async with RawTestServer(receive) as server:
        rules = controls.RULES.format(port=server.port)
        (tmp_path / "hilbot.toml").write_text(rules)
        monkeypatch.setenv("HILBOT_CONFIG", str(tmp_path / "hilbot.toml"))
        monkeypatch.setenv("WEBHOOK_SECRET", controls.WEBHOOK_SECRET)
        [(before,)] = sql("SELECT value FROM hilbot_facts WHERE name = 'rules'")
        after = hashlib.sha256(rules.encode()).hexdigest()
        webhook = Webhook("", f"http://127.0.0.1:{server.port}/decided", "").id
        for change in [
            f"hilbot_facts SET value = '{after}' WHERE name = 'rules'",
            f"hilbot_grants SET state = replace(state, '{before}', '{after}')",
            f"hilbot_webhooks SET id = '{webhook}'",
            f"hilbot_webhook_outbox SET webhook = '{webhook}'",
        ]:
            sql(f"UPDATE {change} RETURNING 1")
        yield runs


@on_each(CONTROLS)
async def test_grants_stops_batches_files_webhooks_and_erasures_go_on(slack, delivered):
    recorded, clock = hashed(released_chain()), Clock()
    [(expiry,)] = sql("SELECT due_at FROM hilbot_grants")
    clock.skipped = expiry - 1800 - clock()

    async with connect(clock=clock) as connection:
        agent = controls.Agent(connection)
        assert ((await agent.read()).rule, (await agent.edit()).source) == ("reads", "grant")
        assert [file.content for file in (await agent.receipt()).attachments] == [b"12 euros"]
        assert list(await agent.run("files").check()) == ["Keep it short"]
        with pytest.raises(RunStopped, match="Wrong database"):
            await agent.run("stopped").check()
        with pytest.raises(Conflict, match="erased"):
            await agent.forget()
        refunds, publishing = agent.refunds(), asyncio.create_task(agent.publish())
        await slack.bob.click(await slack.card("refund"), "Approve all")
        await slack.bob.click(await slack.card("publish"), "Approve")
        assert [refund.outcome for refund in await refunds] == ["approved", "rejected", "approved"]
        assert (await publishing).arguments == {"text": controls.LONG_TEXT}
        await slack.until(lambda: {"granted", "files", "batch"} <= set(delivered))

    assert hashed(chain())[: len(recorded)] == recorded
    assert (await hilbot("audit", "verify"))[0] == 0


@on_each(CONTROLS)
def test_an_audit_channel_keeps_its_place_and_its_counts(restored):
    progress = '{"seq": 7, "checkpoint_day": "2026-05-01", "automatic": {"approve rule C1": {"reads": 2}}}'
    sql(f"INSERT INTO hilbot_facts VALUES ('mirror:C0AUDIT', '{progress}') RETURNING 1")
    sql("INSERT INTO hilbot_inbox VALUES ('mirror', '5', 'C0AUDIT 100.000200') RETURNING 1")
    [(webhook, cursor)] = sql("SELECT id, cursor FROM hilbot_webhooks")

    with opened_store() as store:
        store.migrate()
        summary = store.read(lambda tx: audit_channel.summary(tx, "C0AUDIT"))

    assert (summary.checkpoint_day, summary.automatic) == ("2026-05-01", {"approve rule C1": {"reads": 2}})
    assert dict(sql("SELECT * FROM hilbot_cursors")) == {"mirror:C0AUDIT": 7, f"webhook:{webhook}": cursor}
    assert sql("SELECT * FROM hilbot_inbox WHERE source = 'mirror'") == []
