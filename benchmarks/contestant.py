"""One system that is up and running, and the timing of its decisions."""

import asyncio
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from hilbot.sandbox.driver.message import Message

from .agent import Agent
from .processes import NotMeasured
from .timed_sandbox import TimedSandbox


@dataclass
class Contestant:
    slack: TimedSandbox
    agent: Agent
    bot: psutil.Process  # The process that hears from Slack.
    url: str | None = None  # Where `hilbot serve` listens.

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


@contextmanager
def _no_collections() -> Iterator[None]:
    """A pause in the sandbox's process would be charged to the contestant."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
