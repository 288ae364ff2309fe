"""The people who answer cards: what they wish, and when."""

import asyncio
import random
import traceback
from collections import Counter
from collections.abc import Coroutine

from hilbot.sandbox import Sandbox
from hilbot.sandbox.driver.message import Message
from tests.chaos.cards import card_mark, is_open, rows_of
from tests.chaos.commands import Operator
from tests.chaos.evidence import Act, Terms
from tests.chaos.hands import Hands
from tests.chaos.jobs import CHOICES, FREE_TEXT, GRANT_USES, Job, Label, label_in
from tests.chaos.processes import Process
from tests.chaos.steering import Steering
from tests.chaos.tap import Tap


def _pause(dice: random.Random, tries: int) -> float:
    """It grows, or presses on cards that are slow to change would be all that a busy bot has time for."""
    return dice.uniform(0.1, 0.6) * min(3 ** max(tries - 2, 0), 40)


class People:
    def __init__(
        self,
        slack: Sandbox,
        tap: Tap,
        operator: Operator,
        seed: int,
        jobs: list[Job],
        agents: list[Process],
        injected: Counter,
    ) -> None:
        self.hands = Hands(slack, tap)
        self.steering = Steering(slack, self.hands, operator, seed, self._start)
        self.mishaps: list[str] = []
        self._busy: set[asyncio.Task] = set()
        self._tap, self._seed = tap, seed
        self._jobs, self._agents, self._injected = jobs, agents, injected

    async def answer_cards(self) -> None:
        seen: set[Message] = set()
        try:
            while True:
                for message in self._tap.changed_messages():
                    if message not in seen and is_open(shown := message.snapshot()):
                        seen.add(message)
                        self._start(self._answer(message, shown))
                    self.steering.notice(message)
                await asyncio.sleep(0.02)
        finally:
            for task in self._busy:
                task.cancel()
            await asyncio.gather(*self._busy, return_exceptions=True)

    def _start(self, work: Coroutine) -> asyncio.Task:
        """One person's trouble fails the run at its end, and does not cut a long one short."""

        def note_failure(task: asyncio.Task) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.mishaps.append("".join(traceback.format_exception(error)))

        task = asyncio.create_task(work)
        self._busy.add(task)
        task.add_done_callback(self._busy.discard)
        task.add_done_callback(note_failure)
        return task

    async def _answer(self, card: Message, first_seen: Message) -> None:
        label, revision = label_in(first_seen.text), card_mark(first_seen).revision
        job, dice = self._jobs[label.job], random.Random(f"{self._seed} {label.text} {revision}")
        # Jobs of one run can share a card.
        labels = [label_in(row.label) for row in rows_of(first_seen)] or [label]
        request = card_mark(first_seen).request
        await asyncio.sleep(dice.uniform(0, job.timeout or 0.2))
        if job.kind == "supervision" and revision == 1:
            await self._command(card, "lookup({})")
            await self._command(card, "retry writer: ask {}")
        elif dice.random() < 0.05 and job.kind in ("approval", "guarded", "batch"):
            await self.hands.answer(card, "approve", typed=dice.random() < 0.5, guest=True)
        elif revision == 0 and is_open(card):
            await self._answer_part(card, dice)
        elif job.kind == "edited" and "approved before" not in card.text:
            await self._edit(card, job, label, dice)
        elif job.kind == "resumed":
            await self.steering.interrupt(card, request, job)
        elif job.grant_end == "revoke":
            self.steering.to_revoke[request] = job
        # Only a missing ack or a refusal makes anyone try again soon, or that would paper over a loss.
        standing: list[Act] = []
        is_stopped, tries = job.is_stopped and label.call == 0, 0
        while is_open(card) and job.kind != "ignored" and not all(map(self._is_left_to_lapse, labels)):
            # An edit takes back the approvals before it.
            revision = (card_mark(card) or card_mark(first_seen)).revision
            standing = [act for act in standing if self.hands.may_yet_count(act) and act.revision >= revision]
            if is_trying := len(standing) < job.quorum:
                tries += 1
                gives_grant = job.grant_end and label.call == 0 and "approved before" not in card.text
                standing += await (self._grant(card, job) if gives_grant else self._race(card, job, dice))
            if standing and is_stopped:
                self.steering.begin_stop(card, request, job)
            await asyncio.sleep(_pause(dice, tries if is_trying else 0))
        if is_stopped:
            self.steering.begin_stop(card, request, job)

    async def _edit(self, card: Message, job: Job, label: Label, dice: random.Random) -> None:
        """With a quorum, it races an approval of the call as it was, which must then not count."""
        if job.quorum > 1:
            self._start(self.hands.answer(card, "approve", typed=dice.random() < 0.3))

        def is_over() -> bool:
            return not is_open(shown := card.snapshot()) or card_mark(shown).revision > 1

        tries = 0
        while not is_over() and not self._is_left_to_lapse(label):
            tries += 1
            for act in await self.hands.edit(card):
                await self.hands.wait(act, is_over)
            await asyncio.sleep(0.2 if is_over() else _pause(dice, tries))

    def _is_left_to_lapse(self, label: Label) -> bool:
        """Half of a dead agent's cards with no key are left for the bot to withdraw."""
        job = self._jobs[label.job]
        return job.number % 2 == 0 and label.life not in (None, self._agents[job.agent].life)

    async def _race(self, card: Message, job: Job, dice: random.Random) -> list[Act]:
        """Returns one act of each racer."""
        racers = dice.choice([1, 1, 1, 2, 3])
        answers = await asyncio.gather(*[self._act(card, job, dice) for _ in range(racers)])
        acts = [answer[0] for answer in answers if answer]
        if sum(not act.typed and act.person in self._tap.acknowledged for act in acts) > 1:
            self._injected["racing clicks"] += 1
        return acts

    async def _act(self, card: Message, job: Job, dice: random.Random) -> list[Act]:
        wish, way = self._wish(card, job, dice), dice.random()
        if job.kind == "form":
            return await self.hands.fill_in(card, copies=dice.randint(1, 9))
        if job.kind == "text" and way > 0.6:
            return await self.hands.answer_in_dialog(card)
        if wish == "reject" and way > 0.6 and "Reject with note" in card.buttons:
            return await self.hands.reject_with_note(card)
        typed = way < 0.35 or job.kind == "text"
        return await self.hands.answer(card, wish, typed=typed, clicks=1 + (dice.random() < 0.1))

    def _wish(self, card: Message, job: Job, dice: random.Random) -> str:
        if job.kind == "text":
            return FREE_TEXT
        if job.kind == "choice":
            return dice.choice(CHOICES)
        if job.kind == "supervision":
            return "continue" if dice.random() < 0.85 else "stop"
        # Nobody approves a call a second time, so a call that runs twice is always the bot's fault.
        rejects = "approved before" in card.text or (job.kind != "late" and dice.random() < 0.2)
        return "reject" if rejects else "approve"

    async def _command(self, card: Message, command: str) -> None:
        for act in await self.hands.answer(card, command, typed=True):
            await self.hands.wait(
                act, lambda act=act: not is_open(card) or self.steering.thread_says(card, f"({act.person})")
            )

    async def _answer_part(self, card: Message, dice: random.Random) -> None:
        """So that the press which follows is made on a card that is out of date."""
        if dice.random() < 0.5:
            await self.hands.choose(card, reject_rest=dice.random() < 0.3)
        else:
            await self.hands.answer_row(card, dice.choice(rows_of(card)), dice.choice(["approve", "reject"]))

    async def _grant(self, card: Message, job: Job) -> list[Act]:
        uses = GRANT_USES if job.grant_end == "uses" else None
        return await self.hands.grant(card, Terms(job.grant_seconds, uses))
