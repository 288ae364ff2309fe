"""An embedded bot whose clock can be moved on, in a sandbox of its own."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hilbot import Connection, Pending, SlackHandler, connect
from hilbot.settings import isolated_environment
from hilbot.store import requests, schema
from tests.harness import Clock

from .hilbot_setups import drained, opened_store
from .processes import until
from .timed_sandbox import TimedSandbox

PATIENCE_SECONDS = 600


class Scene:
    def __init__(self, slack: TimedSandbox, folder: Path) -> None:
        self.slack, self.folder, self.clock = slack, folder, Clock()

    @asynccontextmanager
    async def bot(self, *, paced: bool) -> AsyncIterator[Connection]:
        """An unpaced one sets a scene up quickly. A paced one is measured, and drops what is left to send."""
        if paced:
            self.slack.faults.pace(1, burst=3)
        async with connect(pacing=paced, clock=self.clock) as connection:
            await SlackHandler("#approvals", connection=connection).check()  # The first call starts the bot.
            yield connection
            if paced:
                with opened_store(self.folder) as store:
                    store.write(lambda tx: tx.run(schema.outbox.delete()))
            await drained(self.folder)

    async def skip(self, seconds: float) -> None:
        """Move the bot's clock on, and wait until it has attended to all that fell due."""
        self.clock.skipped += seconds
        with opened_store(self.folder) as store:
            due = partial(requests.due, now=self.clock())
            await until(lambda: not store.read(due), "the timers", PATIENCE_SECONDS)


@contextmanager
def staged(folder: Path) -> Iterator[Scene]:
    with (
        TimedSandbox() as slack,
        patch.dict(os.environ, slack.env | isolated_environment(folder), clear=True),
    ):
        yield Scene(slack, folder)


async def ask(
    connection: Connection, run: str, action: str, channel: str = "#approvals", **options: Any
) -> None:
    with suppress(Pending):
        human = SlackHandler(channel, run_id=run, connection=connection, wait=False)
        await human.approve(action, key=action, **options)
