"""The people who answer cards, give and revoke grants, and stop runs: what they wish, and when."""

import asyncio
import json
import random
import re
from collections import Counter
from collections.abc import Coroutine

from hilbot.sandbox import Sandbox
from hilbot.sandbox.driver.message import Message
from tests.chaos.evidence import Act, Terms, card_mark, rows_of
from tests.chaos.hands import Hands
from tests.chaos.jobs import CHOICES, FREE_TEXT, GRANT_USES, Job, Label, label_in
from tests.chaos.processes import Process
from tests.chaos.tap import Tap


class People:
    def __init__(
        self, slack: Sandbox, tap: Tap, seed: int, jobs: list[Job], agents: list[Process], injected: Counter
    ) -> None:
        self.hands = Hands(slack, tap)
        self._slack, self._tap, self._seed = slack, tap, seed
        self._jobs, self._agents, self._injected = jobs, agents, injected
        self._job_of: dict[str, Job] = {}  # By the request on each card.
        self._being_stopped: set[Job] = set()
        self._steering: list[asyncio.Task] = []
        self._may_steer = True

    async def answer_cards(self) -> None:
        seen: set[Message] = set()
        async with asyncio.TaskGroup() as self._group:
            while True:
                for message in self._tap.with_buttons():
                    if message not in seen:
                        seen.add(message)
                        self._notice(message)
                await asyncio.sleep(0.02)

    async def finish_steering(self) -> None:
        """A stop or a revocation needs no open card, so it could otherwise outlast the run."""
        self._may_steer = False
        await asyncio.gather(*self._steering)

    def _notice(self, message: Message) -> None:
        if mark := card_mark(message.blocks):
            self._job_of[mark.request] = self._jobs[label_in(message.text).job]
            self._group.create_task(self._answer(message))
        given_with = re.search(r"hilbot:revoke:([^:]+):", json.dumps(message.blocks))
        if given_with and self._job_of[given_with[1]].grant_end == "revoke":
            self._steer(self._revoke(message, given_with[1]))

    def _steer(self, work: Coroutine) -> None:
        if self._may_steer:
            self._steering.append(self._group.create_task(work))
        else:
            work.close()

    async def _answer(self, card: Message) -> None:
        label, revision = label_in(card.text), card_mark(card.blocks).revision
        job, dice = self._jobs[label.job], random.Random(f"{self._seed} {label.text} {revision}")
        await asyncio.sleep(dice.uniform(0, job.timeout or 0.2))
        if job.kind == "supervision" and revision == 1:
            await self._command(card, "lookup({})")
            await self._command(card, "retry writer: ask {}")
        elif dice.random() < 0.05 and job.kind in ("approval", "guarded", "batch"):
            await self.hands.answer(card, "approve", typed=dice.random() < 0.5, guest=True)
        elif revision == 0:
            await self._answer_part(card, dice)
        # Only a missing ack or a refusal makes anyone try again soon, or that would paper over a loss.
        standing: list[Act] = []
        labels = [label_in(row.label) for row in rows_of(card)] or [
            label
        ]  # Jobs of one run can share a card.
        while _is_open(card) and job.kind != "ignored" and not all(map(self._is_left_to_lapse, labels)):
            standing = [act for act in standing if self.hands.may_yet_count(act)]
            if len(standing) < job.quorum:
                gives_grant = job.grant_end and label.call == 0 and "approved before" not in card.text
                standing += await (self._grant(card, job) if gives_grant else self._race(card, job, dice))
            if standing and job.is_stopped:
                self._begin_stop(card, job, label)
            await asyncio.sleep(dice.uniform(0.1, 0.6))
        if job.is_stopped:
            self._begin_stop(card, job, label)

    def _is_left_to_lapse(self, label: Label) -> bool:
        """Half of a dead agent's cards with no key are left for the bot to withdraw."""
        job = self._jobs[label.job]
        return job.number % 2 == 0 and label.life not in (None, self._agents[job.agent].life)

    async def _race(self, card: Message, job: Job, dice: random.Random) -> list[Act]:
        """Returns one act of each racer."""
        racers = dice.choice([1, 1, 1, 2, 3])
        wishes = [(self._wish(card, job, dice), dice.random() < 0.35) for _ in range(racers)]
        answers = await asyncio.gather(
            *(
                self.hands.answer(
                    card, wish, typed=typed or job.kind == "text", clicks=1 + (dice.random() < 0.1)
                )
                for wish, typed in wishes
            )
        )
        acts = [answer[0] for answer in answers if answer]
        if sum(not act.typed and act.person in self._tap.acknowledged for act in acts) > 1:
            self._injected["racing clicks"] += 1
        return acts

    def _wish(self, card: Message, job: Job, dice: random.Random) -> str:
        if job.kind == "text":
            return FREE_TEXT
        if job.kind == "choice":
            return dice.choice(CHOICES)
        if job.kind == "supervision":
            return "continue" if dice.random() < 0.85 else "stop"
        # Nobody approves a call a second time, so a call that runs twice is always the bot's fault.
        return "reject" if "approved before" in card.text or dice.random() < 0.2 else "approve"

    async def _command(self, card: Message, command: str) -> None:
        [act] = await self.hands.answer(card, command, typed=True)
        await self.hands.wait(act, lambda: not _is_open(card) or self._thread_says(card, f"({act.person})"))

    async def _answer_part(self, card: Message, dice: random.Random) -> None:
        """So that the press which follows is made on a card that is out of date."""
        if dice.random() < 0.5:
            await self.hands.choose(card, reject_rest=dice.random() < 0.3)
        else:
            await self.hands.answer_row(card, dice.choice(rows_of(card)), dice.choice(["approve", "reject"]))

    async def _grant(self, card: Message, job: Job) -> list[Act]:
        uses = GRANT_USES if job.grant_end == "uses" else None
        return await self.hands.grant(card, Terms(job.grant_seconds, uses))

    async def _revoke(self, line: Message, request: str) -> None:
        dice = random.Random(f"{self._seed} revoke {self._job_of[request].number}")
        await asyncio.sleep(dice.uniform(0, 1.2))  # So that it lands among the grant's uses.
        while not self.hands.may_yet_count(await self.hands.steer(line, request, "revoke")):
            await asyncio.sleep(0.3)

    def _begin_stop(self, card: Message, job: Job, label: Label) -> None:
        if label.call == 0 and job not in self._being_stopped:
            self._being_stopped.add(job)
            self._steer(self._stop(card, random.Random(f"{self._seed} stop {job.number}")))

    async def _stop(self, card: Message, dice: random.Random) -> None:
        request = card_mark(card.blocks).request
        if dice.random() < 0.3:
            await self.hands.steer(card, request, "stop run", typed=True, guest=True)

        def is_stopped() -> bool:
            return self._thread_says(card, "HIL_NOTE stopped")

        while not is_stopped():
            await asyncio.sleep(dice.uniform(0, 1.2))
            tallies = [message for message in self._slack.thread(card) if "Stop run" in message.buttons]
            typed = not tallies or dice.random() < 0.4
            act = await self.hands.steer(card if typed else tallies[0], request, "stop run", typed=typed)
            await self.hands.wait(act, is_stopped)

    def _thread_says(self, card: Message, words: str) -> bool:
        return any(words in message.text for message in self._slack.thread(card))


def _is_open(card: Message) -> bool:
    return not card.deleted and card.blocks[0]["block_id"].endswith(":open")
