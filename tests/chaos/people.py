"""The people who answer cards. Each action is by a new person, so the record shows which one counted."""

import asyncio
import itertools
import random
import re
import time
from collections import Counter

from hilbot.sandbox import Sandbox
from hilbot.sandbox.driver.message import Message
from tests.chaos.evidence import PATIENCE_SECONDS, Act, card_mark, turns_away
from tests.chaos.jobs import CHOICES, Job, Label, label_in
from tests.chaos.processes import Process
from tests.chaos.tap import Tap


class People:
    def __init__(
        self, slack: Sandbox, tap: Tap, seed: int, jobs: list[Job], agents: list[Process], injected: Counter
    ) -> None:
        self.acts: list[Act] = []
        self._slack, self._tap, self._seed = slack, tap, seed
        self._jobs, self._agents, self._injected = jobs, agents, injected
        self._serials = itertools.count()

    async def answer_cards(self) -> None:
        seen: set[Message] = set()
        async with asyncio.TaskGroup() as group:
            while True:
                for card in self._tap.open_cards():
                    if card not in seen:
                        seen.add(card)
                        group.create_task(self._answer(card))
                await asyncio.sleep(0.02)

    async def _answer(self, card: Message) -> None:
        label, revision = label_in(card.text), card_mark(card.blocks).revision
        job, dice = self._jobs[label.job], random.Random(f"{self._seed} {label.text} {revision}")
        await asyncio.sleep(dice.uniform(0, job.timeout or 0.2))
        if job.kind == "supervision" and revision == 1:
            await self._command(card, "lookup({})")
            await self._command(card, "retry writer: ask {}")
        elif dice.random() < 0.05 and job.kind in ("approval", "guarded"):
            await self._act(card, "approve", typed=dice.random() < 0.5, guest=True)
        # Only a missing ack or a refusal makes anyone try again soon, or that would paper over a loss.
        standing: list[Act] = []
        while _is_open(card) and job.kind != "ignored" and not self._is_left_to_lapse(job, label):
            standing = [act for act in standing if self._may_yet_count(act)]
            if len(standing) < job.quorum:
                standing += await self._race(card, job, dice)
            await asyncio.sleep(dice.uniform(0.1, 0.6))

    def _is_left_to_lapse(self, job: Job, label: Label) -> bool:
        """Half of a dead agent's cards with no key are left for the bot to withdraw."""
        return job.number % 2 == 0 and label.life not in (None, self._agents[job.agent].life)

    def _may_yet_count(self, act: Act) -> bool:
        reached = act.typed or act.person in self._tap.acknowledged
        turned_away = any(map(turns_away, self._tap.notices(act.person)))
        return reached and not turned_away and time.time() < act.began + PATIENCE_SECONDS

    async def _race(self, card: Message, job: Job, dice: random.Random) -> list[Act]:
        racers = dice.choice([1, 1, 1, 2, 3])
        wishes = [(self._wish(card, job, dice), dice.random() < 0.35) for _ in range(racers)]
        acts = await asyncio.gather(
            *(
                self._act(card, wish, typed=typed or job.kind == "text", clicks=1 + (dice.random() < 0.1))
                for wish, typed in wishes
            )
        )
        if sum(not act.typed and act.person in self._tap.acknowledged for act in acts) > 1:
            self._injected["racing clicks"] += 1
        return acts

    def _wish(self, card: Message, job: Job, dice: random.Random) -> str:
        if job.kind == "text":
            return "as {} says"
        if job.kind == "choice":
            return dice.choice(CHOICES)
        if job.kind == "supervision":
            return "continue" if dice.random() < 0.85 else "stop"
        # Nobody approves a call a second time, so a call that runs twice is always the bot's fault.
        return "reject" if "approved before" in card.text or dice.random() < 0.2 else "approve"

    async def _command(self, card: Message, command: str) -> None:
        act = await self._act(card, command, typed=True)

        def is_reported() -> bool:
            return any(f"({act.person})" in message.text for message in self._slack.thread(card))

        while _is_open(card) and self._may_yet_count(act) and not is_reported():
            await asyncio.sleep(0.1)

    async def _act(
        self, card: Message, wish: str, *, typed: bool, clicks: int = 1, guest: bool = False
    ) -> Act:
        person = self._slack.add_person(f"p{next(self._serials)}", guest=guest)
        act = Act(
            person.id, card_mark(card.blocks).request, wish.format(person.id), typed, time.time(), guest
        )
        self.acts.append(act)
        if typed:
            await person.reply(card, f"{re.match(r'#[0-9]+', card.text)[0]} {act.wish}")
        else:
            label = wish if wish in CHOICES else wish.title()
            await asyncio.gather(*(person.click(card, label) for _ in range(clicks)))
        return act


def _is_open(card: Message) -> bool:
    return not card.deleted and card.blocks[0]["block_id"].endswith(":open")
