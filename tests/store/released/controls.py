"""A database with a grant, a stop, a note, a batch, files, a webhook and erased records.

The release runs this file as a script, so it imports only public names.
"""

import asyncio
import os
import socket
import sys
from pathlib import Path

from sqlalchemy import NullPool, create_engine, text

from hilbot import Attachment, SlackHandler, connect
from hilbot.sandbox import Sandbox

RULES = """
[[allow]]
name = "reads"
action = "read"

[[policy]]
name = "edits"
action = "edit"
grant_for = "1h"

[[webhook]]
url = "http://127.0.0.1:{port}/decided"
secret_env = "WEBHOOK_SECRET"
"""
WEBHOOK_SECRET = "whsec_" + "a" * 32
LONG_TEXT = "A line of a long report.\n" * 2800  # Over 64 kB, which is stored apart.


class Agent:
    """The same calls are made when the dump is taken and when it is read."""

    def __init__(self, connection):
        self._connection = connection

    def run(self, run_id, **options):
        return SlackHandler("#approvals", run_id=run_id, connection=self._connection, **options)

    def read(self):
        return self.run("granted").approve("read", {"path": "a.py"}, key="read")

    def edit(self):
        return self.run("granted").approve("edit", {"path": "a.py"})

    def refunds(self):
        human = self.run("batch", batch=True)
        return asyncio.gather(*(human.approve("refund", {"order": n}, key=f"refund-{n}") for n in (1, 2, 3)))

    def receipt(self):
        return self.run("files").ask("Receipt?", key="receipt")

    def publish(self):
        figures = Attachment("figures.csv", "month,total\nMay,12\n")
        return self.run("large").approve("publish", {"text": LONG_TEXT}, attachments=[figures], key="publish")

    def forget(self):
        return self.run("erased").approve("email", {"to": "zoe@example.com"}, key="email")


def is_all_sent():
    url = os.environ["HILBOT_DATABASE_URL"].replace("postgresql://", "postgresql+psycopg://")
    with create_engine(url, poolclass=NullPool).begin() as database:
        return not database.execute(text("SELECT id FROM hilbot_outbox")).all()


async def hilbot(*arguments):
    # The record names who ran a command, and a dump must not name a real machine.
    program = "import socket; socket.gethostname = lambda: 'host'; from hilbot.__main__ import main; main()"
    command = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-c", program, *arguments, stdout=sys.stderr
    )
    assert await command.wait() == 0


async def make_history(slack):
    async with connect() as connection:
        agent = Agent(connection)
        await agent.read()
        asking = asyncio.create_task(agent.edit())
        await slack.alice.click(await slack.card("Who may decide"), "Allow for a while")
        await (await slack.alice.modal()).submit()
        await asking
        assert (await agent.edit()).source == "grant"

        asking = asyncio.create_task(agent.receipt())
        await slack.alice.reply(await slack.card("Receipt?"), "Here", file=("receipt.txt", b"12 euros"))
        await asking
        await slack.alice.reply(await slack.message("Receipt?"), "tell: Keep it short")

        asking = asyncio.create_task(agent.forget())
        await slack.alice.click(await slack.card("zoe@example.com"), "Approve")
        await asking
        await slack.until(is_all_sent)
        await hilbot("audit", "erase", "--run", "erased", "--reason", "Privacy ticket", "--yes")

        await agent.run("stopped").say("Starting.")
        await hilbot("stop", "stopped", "--reason", "Wrong database")

        waits = [agent.refunds(), asyncio.create_task(agent.publish())]
        await slack.card("publish")
        await slack.alice.reply(await slack.card("refund"), "#2 reject: Duplicate")
        await slack.message("HIL_DECISION", thread=await slack.card("refund"))
        await slack.until(is_all_sent)
        for wait in waits:
            wait.cancel()
        await asyncio.wait(waits)


if __name__ == "__main__":
    socket.gethostname = lambda: "host"
    # A port that is bound and never listens, so that the webhook's messages stay queued.
    with Sandbox() as sandbox, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        Path("hilbot.toml").write_text(RULES.format(port=closed.getsockname()[1]))
        os.environ.update(sandbox.env, WEBHOOK_SECRET=WEBHOOK_SECRET)
        asyncio.run(make_history(sandbox))
