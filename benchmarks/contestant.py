"""One system that is up and running, and the timing of its decisions."""

import asyncio
import gc
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from hilbot.sandbox.driver.message import Message

from .agent import Agent
from .processes import MIB, NotMeasured
from .timed_sandbox import TimedSandbox


@dataclass
class Contestant:
    slack: TimedSandbox
    agent: Agent
    bot: psutil.Process  # The process that hears from Slack.
    url: str | None = None  # Where `hilbot serve` listens.

    def memory_mib(self) -> float:
        return self.bot.memory_info().rss / MIB

    async def time_decisions(self, count: int) -> list[float]:
        """The seconds from click to resume, for `count` approvals in turn."""
        timings, cards = [], {}
        for _ in range(count):  # All first, as a person takes a second to read a new card.
            action = self.agent.ask()
            cards[action] = await self.card_of(action)
        for action, card in cards.items():
            await self.slack.settled()
            with _no_collections():
                if not await self.slack.alice.click(card, "Approve"):
                    raise NotMeasured("A click was not acknowledged.")
                timings.append(await self.agent.returned(action) - self.slack.interaction_sent)
        await self.slack.settled()
        return timings

    async def card_of(self, action: str) -> Message:
        """An agent that fails before its card is posted gives its own reason, and at once."""
        card = asyncio.create_task(self.slack.recent(action))
        ended = asyncio.create_task(self.agent.returned(action))
        try:
            await asyncio.wait([card, ended], return_when=asyncio.FIRST_COMPLETED)
            if ended.done():
                ended.result()
                raise NotMeasured("A call returned before anyone had clicked.")
            return card.result()
        finally:
            card.cancel()
            ended.cancel()
            await asyncio.gather(card, ended, return_exceptions=True)


class PollingContestant(Contestant):
    """awaithumans decides on a modal's submission, and looks for decisions once a second."""

    AT_ONCE = 5
    POLL_SECONDS = 1
    _random = random.Random(0)

    async def time_decisions(self, count: int) -> list[float]:
        """A few requests wait together, since one at a time would take a second or two for each.

        So it gives at most `AT_ONCE` timings.
        """
        modals = {}
        for _ in range(min(count, self.AT_ONCE)):
            action = self.agent.ask()
            card = await self.card_of(action)
            await self.slack.settled()
            await self.slack.alice.click(card, "Claim this task")
            modals[action] = await self.slack.alice.modal()
        await self.slack.settled()
        # A person's timing has nothing to do with the poll's, so each moment in its period is as likely.
        now = time.monotonic()
        moments = {action: now + self._random.uniform(0, self.POLL_SECONDS) for action in modals}
        sent = {}
        for action in sorted(moments, key=moments.__getitem__):
            await asyncio.sleep(moments[action] - time.monotonic())
            if errors := await modals[action].submit({"Approved": "Yes"}):
                raise NotMeasured(f"A submission was refused: {errors}")
            sent[action] = self.slack.interaction_sent
        timings = [await self.agent.returned(action) - sent[action] for action in sent]
        await self.slack.settled()
        return timings


@contextmanager
def _no_collections() -> Iterator[None]:
    """A pause in the sandbox's process would be charged to the contestant."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
