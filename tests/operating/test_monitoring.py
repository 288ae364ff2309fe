import asyncio
import re
import time
from pathlib import Path

import psycopg
import pytest
import yaml
from sqlalchemy import NullPool, create_engine

from hilbot import Pending, SlackHandler, connect
from hilbot.store import schema
from tests.harness import Clock, ServerInThread, opened_store
from tests.operating.tools import get, metrics

ALERTS = Path(__file__).parents[2] / "deploy/alerts.yml"


async def test_metrics_tell_what_waits_and_what_decided(slack, database, tmp_path):
    rules = tmp_path / "hilbot.toml"
    rules.write_text('[[allow]]\naction = "read"\n[[deny]]\naction = "drop"\n')
    with ServerInThread(hilbot_config=rules) as server:
        clock = server.bot.hub.clock = Clock()
        async with connect(url=server.url, token=server.token()) as connection:
            human = SlackHandler("#approvals", connection=connection)
            for action in ("read", "read", "drop"):
                await human.approve(action)
            asking = asyncio.create_task(human.authorize("pay"))
            card = await slack.card("pay")
            clock.skipped = 1000
            assert 1000 < (await metrics(server))["hilbot_oldest_open_request_age_seconds"] < 1090

            await slack.alice.click(card, "Approve")
            await human.report(await asking)
            async with asyncio.timeout(10):  # The tally may be queued after the outbox has been empty once.
                while (found := await metrics(server))["hilbot_outbox_age_seconds"]:
                    await asyncio.sleep(0.02)

            slack.alice.archive("#approvals")
            await human.say("Nobody will see this")
            with opened_store() as store:
                store.write(lambda tx: tx.run(schema.outbox.update().values(queued_at=time.time() - 700)))
            assert 700 < (await metrics(server))["hilbot_outbox_age_seconds"] < 790

    ended = {
        key[1:]: count for key, count in found.items() if key[0] == "hilbot_requests_ended_total" and count
    }
    assert ended == {("approved", "rule"): 2, ("rejected", "rule"): 1, ("approved", "person"): 1}
    assert [found["hilbot_time_to_decision_seconds_bucket", most] for most in ("900.0", "1800.0")] == [0, 1]
    assert found["hilbot_oldest_open_request_age_seconds"] == found["hilbot_outbox_age_seconds"] == 0


async def test_the_oldest_open_request_is_followed_as_requests_come_and_go(slack, server):
    clock = server.bot.hub.clock = Clock()
    async with connect(url=server.url, token=server.token()) as connection:
        human = SlackHandler("#approvals", connection=connection, run_id="ages", wait=False)

        async def age_after(*, ask="", withdraw=""):
            for key in ask:
                with pytest.raises(Pending):
                    await human.ask("Which?", key=key)
                clock.skipped += 1000
            for key in withdraw:
                await human.withdraw(key)
            return (await metrics(server))["hilbot_oldest_open_request_age_seconds"] // 1000

        assert await age_after(ask="ab") == 2
        assert await age_after(ask="c", withdraw="a") == 2
        assert await age_after(withdraw="b") == 1


async def test_the_example_alerts_name_real_metrics(slack, server):
    _, text = await get(f"{server.url}/metrics")
    (group,) = yaml.safe_load(ALERTS.read_text())["groups"]

    named = {name for rule in group["rules"] for name in re.findall(r"hilbot_\w+", rule["expr"])}

    assert named and {name.removesuffix("_bucket") for name in named} <= set(re.findall(r"TYPE (\w+)", text))


async def test_a_database_that_cannot_be_written_is_not_ready(slack, database, server):
    def set_read_only(value):
        if database.startswith("sqlite"):
            store = server.bot.hub.database.store
            with store._lock:  # As a file's mode would, if the tests never ran as root.
                store.close()
                mode = "ro" if value else "rw"
                store.dialect.engine = create_engine(
                    f"sqlite:///file:{store.dialect.path}?uri=true&mode={mode}",
                    poolclass=NullPool,
                    isolation_level="AUTOCOMMIT",
                    connect_args={"check_same_thread": False},
                )
            return
        address, _, name = database.rpartition("/")
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
            connection.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
            )

    set_read_only(True)
    status, body = await get(f"{server.url}/readyz")
    assert status == 503 and '"database": false' in body
    assert (await metrics(server))["hilbot_up", "database"] == 0

    set_read_only(False)
    assert (await get(f"{server.url}/readyz"))[0] == 200
