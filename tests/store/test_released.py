"""A database from each released format keeps opening, whole.

Each file in `released` is a dump of what `make_history` left.
`python -m tests.store.test_released` prints one.
"""

import asyncio
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import BaseModel

from hilbot import ApprovalUsed, Policy, SlackHandler, Supervisor, connect, require_approval
from hilbot.sandbox import Sandbox
from hilbot.settings import isolated_environment
from tests.harness import audit, hilbot, outbox_size


class Trip(BaseModel):
    city: str
    nights: int = 2


class Agent:
    """The same calls are made when the dump is taken and when it is read, so their keys must still match."""

    def __init__(self, connection):
        self.human = SlackHandler("#approvals", run_id="job", requester="UCAROL", connection=connection)

    def region(self):
        return self.human.ask("Region?", ["eu", "us"], key="region")

    def purge(self):
        @require_approval(self.human, key="purge", editable=True)
        async def purge(days: int = 30):
            return days

        return purge()

    def trip(self):
        return self.human.form("Trip", Trip, key="trip")

    def deploy(self):
        return self.human.approve("deploy", {"tag": "v1"}, key="deploy", policy=Policy(["@oncall"], quorum=2))

    def review(self):
        supervisor = Supervisor(agents={"writer": lambda task: "Second draft"}, handler=self.human)
        return supervisor.supervise("First draft", key="review")


async def make_history(slack):
    async with connect() as connection:
        agent = Agent(connection)
        waits = [asyncio.create_task(agent.region())]
        await slack.alice.click(await slack.card("Region?"), "us")
        for call, words, label, values in [
            (agent.purge, "purge", "Edit", {"days": "7"}),
            (agent.trip, "Trip", "Fill in", {"City": "Porto"}),
        ]:
            waits.append(asyncio.create_task(call()))
            await slack.alice.click(await slack.card(words), label)
            await (await slack.alice.modal()).submit(values)
        await asyncio.gather(*waits)
        waits = [asyncio.create_task(agent.review())]
        await slack.alice.reply(await slack.card("First draft"), "retry writer: again")
        await slack.card("Second draft")
        waits.append(asyncio.create_task(agent.deploy()))
        card = await slack.card("deploy")
        await slack.until(lambda: not outbox_size())
        slack.faults.http_error("chat.postMessage", times=None)
        await slack.alice.click(card, "Approve")
        await agent.human.say("Still owed to Slack.")
        for wait in waits:
            wait.cancel()


def database_path():
    return os.environ["HILBOT_DATABASE_URL"].removeprefix("sqlite:///")


@pytest.mark.parametrize(
    "dump", sorted(Path(__file__).with_name("released").glob("*.sql")), ids=lambda p: p.stem
)
async def test_a_released_database_opens_whole_and_its_requests_go_on(slack, dump):
    with closing(sqlite3.connect(database_path())) as database:
        database.executescript(dump.read_text())
        database.executescript(
            "DELETE FROM hilbot_facts WHERE name = 'slack_app'"
        )  # This is another sandbox.
    recorded = audit(None)

    async with connect() as connection:
        agent = Agent(connection)
        assert (await agent.region()).value == "us"
        assert (await agent.trip()).value == Trip(city="Porto")
        with pytest.raises(ApprovalUsed) as used:
            await agent.purge()
        assert used.value.decision.arguments == {"days": 7}
        deploying, reviewing = asyncio.create_task(agent.deploy()), asyncio.create_task(agent.review())
        await slack.message("Still owed to Slack.")
        await slack.bob.click(await slack.card("1 of 2"), "Approve")
        await slack.bob.click(await slack.card("Second draft"), "Continue")
        assert ((await deploying).by, await reviewing) == (("UALICE", "UBOB"), "Second draft")

    assert audit(None)[: len(recorded)] == recorded
    assert (await hilbot("audit", "verify"))[0] == 0


if __name__ == "__main__":
    with Sandbox() as sandbox, tempfile.TemporaryDirectory() as folder:
        os.environ.update(sandbox.env | isolated_environment(Path(folder)))
        asyncio.run(make_history(sandbox))
        print(*sqlite3.connect(database_path()).iterdump(), sep="\n")
