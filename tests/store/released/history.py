"""What the dumps hold. The release runs this file as a script, so it imports only public names.

The SQLite dump of format 1 is older than the calls in `Agent.waiting`, and lacks them.
"""

import asyncio
import os

from pydantic import BaseModel
from sqlalchemy import NullPool, create_engine, text

from hilbot import Policy, SlackHandler, Supervisor, connect, require_approval
from hilbot.sandbox import Sandbox

SECRET = "hunter2-never-stored"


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

    def waiting(self):
        """More calls that are left open, by the words on their cards."""

        @require_approval(self.human, key="rotate", policy=Policy(quorum=2))
        async def rotate(user: str, password: str):
            return user, password

        return {
            "Release name?": self.human.ask("Release name?", key="name"),
            "Colour?": self.human.ask("Colour?", ["red", "blue"], key="colour"),
            "Holiday": self.human.form("Holiday", Trip, key="holiday"),
            "rotate": rotate("root", SECRET),
            "resize": self.human.approve(
                "resize", {"size": 1, "api_key": SECRET}, editable=True, key="resize"
            ),
        }


def sql(statement):
    """Run one statement on the database that the environment names, and return its rows."""
    url = os.environ["HILBOT_DATABASE_URL"].replace("postgresql://", "postgresql+psycopg://")
    with create_engine(url, poolclass=NullPool).begin() as database:
        return database.execute(text(statement)).all()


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
        for words, call in agent.waiting().items():
            waits.append(asyncio.ensure_future(call))
            await slack.card(words)
        await slack.alice.click(await slack.card("rotate"), "Approve")
        await slack.until(lambda: not sql("SELECT id FROM hilbot_outbox"))
        slack.faults.http_error("chat.postMessage", times=None)
        await slack.alice.click(card, "Approve")
        await agent.human.say("Still owed to Slack.")
        for wait in waits:
            wait.cancel()


if __name__ == "__main__":
    with Sandbox() as sandbox:
        os.environ.update(sandbox.env)
        asyncio.run(make_history(sandbox))
