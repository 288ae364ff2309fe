"""How many calls to Slack a quiet run waits for, beside noisy ones. This counts, and times nothing."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hilbot import Connection, Pending, Policy, SlackHandler, connect
from hilbot.settings import isolated_environment
from hilbot.store import requests, schema
from tests.harness import Clock

from ..hilbot_setups import drained, opened_store
from ..plan import Plan
from ..processes import until
from ..report import Row
from ..timed_sandbox import TimedSandbox

_MOST_CALLS = 5
_QUIET = "the-quiet-call"
_PATIENCE_SECONDS = 600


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
            await until(lambda: not store.read(lambda tx: requests.due(tx, self.clock())), "the timers")

    async def calls_until(self, method: str, start: int, text: str = _QUIET) -> int:
        """How many calls succeeded from `start` on, up to and with the first that holds the text."""

        def count() -> int:
            made = [call for call in self.slack.calls[start:] if call.method == method and call.status == 200]
            return next((n for n, call in enumerate(made, 1) if text in str(call.arguments)), 0)

        await until(lambda: count() > 0, f"a {method} with {text}", _PATIENCE_SECONDS)
        return count()

    async def quiet_card(self, connection: Connection, behind: str) -> Row:
        start = len(self.slack.calls)
        await _ask(connection, "quiet", _QUIET)
        return _row(
            f"A quiet run's card, behind {behind}", await self.calls_until("chat.postMessage", start), "post"
        )


async def _ask(
    connection: Connection, run: str, action: str, channel: str = "#approvals", **options: Any
) -> None:
    with suppress(Pending):
        human = SlackHandler(channel, run_id=run, connection=connection, wait=False)
        await human.approve(action, key=action, **options)


def _row(title: str, place: int, call: str) -> Row:
    return Row.judged(title, f"{call} {place}", f"within {_MOST_CALLS} {call}s", place <= _MOST_CALLS)


async def _lines(scene: Scene, count: int) -> list[Row]:
    async with scene.bot(paced=True) as connection:
        for number in range(count):
            await SlackHandler("#approvals", run_id="noisy", connection=connection).say(
                f"Step {number} is done."
            )
        await _ask(connection, "noisy", "wrap-up")
        quiet = await scene.quiet_card(connection, f"{count} lines")
        await scene.calls_until("chat.postMessage", 0, "wrap-up")
        posts = sum(_QUIET not in message.text for message in scene.slack.messages())
    return [quiet, Row(f"Those {count} lines and their run's card", f"{posts} posts")]


async def _reminders(scene: Scene, count: int) -> list[Row]:
    async with scene.bot(paced=False) as connection:
        for number in range(count):
            await _ask(connection, f"run-{number}", f"job-{number}", policy=Policy(remind_every=3600))
    async with scene.bot(paced=True) as connection:
        await scene.skip(3601)
        return [await scene.quiet_card(connection, f"{count} runs' reminders")]


async def _expired(scene: Scene, count: int) -> list[Row]:
    async with scene.bot(paced=True) as connection:
        for number in range(count):
            await _ask(connection, f"run-{number % 5}", f"job-{number}", timeout=3600)
        await scene.skip(3601)
        quiet = await scene.quiet_card(connection, f"{count} expired cards")
        with opened_store(scene.folder) as store:
            left = schema.outbox.select().limit(1)
            await until(lambda: not store.read(lambda tx: tx.run(left).all()), "the rest", _PATIENCE_SECONDS)
        posts = len(scene.slack.messages()) - 1
    return [quiet, Row(f"Those {count} cards and their audit lines, in 5 runs", f"{posts} posts")]


async def _decisions(scene: Scene, count: int) -> list[Row]:
    slack = scene.slack
    slack.add_channel("releases")
    async with scene.bot(paced=False) as connection:
        for number in range(count):
            await _ask(connection, f"run-{number % 5}", f"job-{number}")
        await _ask(connection, "quiet", _QUIET, "#releases")
    async with scene.bot(paced=True):
        for card in slack.messages("#approvals"):
            await slack.alice.click(card, "Approve")
        start = len(slack.calls)
        await slack.alice.click(await slack.card(_QUIET), "Approve")
        place = await scene.calls_until("chat.update", start)
    return [_row(f"A quiet channel's redraw, behind {count} decisions", place, "update")]


_CASES: dict[Callable[[Scene, int], Any], int] = {
    _lines: 150,
    _reminders: 300,
    _expired: 150,
    _decisions: 500,
}


async def measure(plan: Plan) -> AsyncIterator[Row]:
    for case, count in _CASES.items():
        folder = plan.new_folder()
        with (
            TimedSandbox() as slack,
            patch.dict(os.environ, slack.env | isolated_environment(folder), clear=True),
        ):
            rows = await case(Scene(slack, folder), round(count * plan.sizes.share_of_noise))
        for row in rows:
            yield row
