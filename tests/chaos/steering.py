"""What people do to whole runs: revoke grants, leave notes, stop and resume."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial

from hilbot.sandbox import Sandbox
from hilbot.sandbox.driver.message import Message
from tests.chaos.cards import is_open
from tests.chaos.commands import Operator
from tests.chaos.evidence import Act
from tests.chaos.hands import Hands
from tests.chaos.jobs import Job
from tests.chaos.tap import blocks_of


class Steering:
    def __init__(
        self,
        slack: Sandbox,
        hands: Hands,
        operator: Operator,
        seed: int,
        start: Callable[[Coroutine], asyncio.Task],
    ) -> None:
        self.to_revoke: dict[str, Job] = {}  # By the request that the grant would come with.
        self._slack, self._hands, self._operator, self._seed = slack, hands, operator, seed
        self._start = start
        self._stops: dict[Job, asyncio.Task] = {}
        self._interrupted: set[str] = set()
        self._revocations: list[asyncio.Task] = []
        self._is_finished = False

    async def finish(self) -> None:
        """A stop or a revocation needs no open card, so it could otherwise outlast the run."""
        self._is_finished = True
        await asyncio.gather(*self._stops.values(), *self._revocations, return_exceptions=True)

    def notice(self, message: Message) -> None:
        message = message.snapshot()  # A grant's line loses its button when the grant ends.
        for block in blocks_of(message):
            for button in block["elements"] if block["type"] == "actions" else ():
                _, verb, request, *_ = button["action_id"].split(":")
                if verb == "revoke" and not self._is_finished and (job := self.to_revoke.pop(request, None)):
                    self._revocations.append(self._start(self._revoke(message, request, job)))

    def begin_stop(self, card: Message, request: str, job: Job) -> None:
        if job not in self._stops and not self._is_finished:
            self._stops[job] = self._start(self._stop(card, request, job))

    async def interrupt(self, card: Message, request: str, job: Job) -> None:
        """On a job's first card, leaves a note, and stops and resumes its run."""
        if job not in self._stops:
            self._stops[job] = self._start(self._interrupt(card, request, job))
            self._interrupted.add(request)
        while request in self._interrupted and is_open(card):  # It is for the stop to end.
            await asyncio.sleep(0.2)

    def thread_says(self, card: Message, words: str) -> bool:
        return any(words in message.text for message in self._slack.thread(card))

    async def _revoke(self, line: Message, request: str, job: Job) -> None:
        dice = random.Random(f"{self._seed} revoke {job.number}")
        await asyncio.sleep(dice.uniform(0, 0.6))  # So that it lands among the grant's uses.
        while not self._hands.may_yet_count(await self._hands.steer(line, request, "revoke")):
            await asyncio.sleep(0.3)

    async def _stop(self, card: Message, request: str, job: Job) -> None:
        dice = random.Random(f"{self._seed} stop {job.number}")
        if dice.random() < 0.3:
            await self._hands.steer(card, request, "stop run", typed=True, guest=True)

        async def stop() -> Act:
            tallies = [message for message in self._slack.thread(card) if "Stop run" in message.buttons]
            typed = not tallies or dice.random() < 0.4
            return await self._hands.steer(card if typed else tallies[0], request, "stop run", typed=typed)

        await asyncio.sleep(dice.uniform(0, 1.2))
        await self._until_recorded(card, "stopped", stop)

    async def _interrupt(self, card: Message, request: str, job: Job) -> None:
        """Nothing is clicked: a click that a frozen bot holds could stop the run again, and for good."""
        await self._until_recorded(card, "told", lambda: self._hands.tell(card, request))
        for verb, kind in (("stop", "stopped"), ("resume", "resumed")):
            if job.by_operator:
                await self._operator.steer(verb, job, request)
            else:
                typing = partial(self._hands.steer, card, request, f"{verb} run", typed=True)
                await self._until_recorded(card, kind, typing)

    async def _until_recorded(self, card: Message, kind: str, attempt: Callable[[], Awaitable[Act]]) -> None:
        is_recorded = partial(self.thread_says, card, f"HIL_NOTE {kind}")
        while True:
            await self._hands.wait(await attempt(), is_recorded)
            if is_recorded():
                return
            await asyncio.sleep(0.5)
