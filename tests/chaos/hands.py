"""What people can do in Slack, each noted as evidence. Each action is by a new person."""

import asyncio
import itertools
import json
import re
import time
from collections.abc import Callable

from hilbot.sandbox import Sandbox
from hilbot.sandbox.driver.message import Message
from hilbot.sandbox.driver.modal import Modal
from hilbot.sandbox.driver.person import Person
from hilbot.sandbox.state.model import Impossible
from tests.chaos.cards import card_mark, is_open, rows_of
from tests.chaos.evidence import PATIENCE_SECONDS, Act, Row, Terms, turns_away
from tests.chaos.jobs import CHOICES, FREE_TEXT
from tests.chaos.tap import Tap


class Hands:
    def __init__(self, slack: Sandbox, tap: Tap) -> None:
        self.acts: list[Act] = []
        self.steering: list[Act] = []
        self._slack, self._tap = slack, tap
        self._serials = itertools.count()

    def may_yet_count(self, act: Act) -> bool:
        reached = act.typed or act.person in self._tap.acknowledged
        turned_away = any(map(turns_away, act.notices + self._tap.notices(act.person)))
        return reached and not turned_away and time.time() < act.began + PATIENCE_SECONDS

    async def answer(
        self, card: Message, wish: str, *, typed: bool, clicks: int = 1, guest: bool = False
    ) -> list[Act]:
        """On a shared card, this is for all the calls that are seen to wait."""
        person, seen = self._newcomer(guest), card.snapshot()
        wish, words = wish.format(person.id), wish.format(person.id)
        if (mark := card_mark(seen)) is None:  # It was erased.
            return []
        if is_shared := mark.revision == 0:
            words = f"{wish} all"
            acts = [Act(person.id, "", wish, typed, time.time(), guest, row=row) for row in _waiting(seen)]
            if not acts:
                return []
        else:
            acts = [Act(person.id, mark.request, wish, typed, time.time(), guest, revision=mark.revision)]
        self.acts += acts
        if typed:
            number = f"#{acts[0].row.number}" if is_shared else re.match(r"#[0-9]+", seen.text)[0]
            # Before free text, only a colon tells the bot that the number is no part of the answer.
            colon = ":" if wish == FREE_TEXT.format(person.id) else ""
            await person.reply(card, f"{number}{colon} {words}")
            # A reply is for whatever the card showed when it landed.
            acts[0].revision = max(mark.revision, (card_mark(card) or mark).revision)
        else:
            label = words if words in CHOICES else words.capitalize()
            screen = seen if label in seen.buttons else card
            await asyncio.gather(*(person.click(screen, label) for _ in range(clicks)))
        return acts

    async def answer_row(self, card: Message, row: Row, wish: str) -> None:
        person = self._newcomer()
        self.acts.append(Act(person.id, "", wish, True, time.time(), row=row))
        await person.reply(card, f"#{row.number} {wish}")

    async def choose(self, card: Message, *, reject_rest: bool) -> None:
        """Approves the first call in a shared card's dialog."""
        person, by_number = self._newcomer(), {row.number: row for row in rows_of(card)}
        if (modal := await self._open(person, card, "Choose…")) is None:
            return
        options = [label for label in modal.buttons if label.startswith("#")]
        first, *rest = (by_number[int(re.match(r"#(\d+)", option)[1])] for option in options)
        wishes = [(first, "approve"), *((row, "reject") for row in rest if reject_rest)]
        acts = [Act(person.id, "", wish, False, time.time(), row=row) for row, wish in wishes]
        verdict = "Approve ticked, " + ("reject the rest" if reject_rest else "leave the rest open")
        await self._submit(modal, acts, {"Calls": options[:1], "Decision": verdict})

    async def grant(self, card: Message, terms: Terms) -> list[Act]:
        values = {"Must stay the same": ["amount"], "Most calls": terms.uses}
        return await self._use_dialog(
            self._newcomer(), card, "Allow for a while", values, "approve", terms=terms
        )

    async def fill_in(self, card: Message, copies: int) -> list[Act]:
        person = self._newcomer()
        reason = FREE_TEXT.format(person.id)
        wish = json.dumps({"copies": copies, "reason": reason}, sort_keys=True)
        return await self._use_dialog(person, card, "Fill in", {"Reason": reason, "Copies": copies}, wish)

    async def answer_in_dialog(self, card: Message) -> list[Act]:
        person = self._newcomer()
        wish = FREE_TEXT.format(person.id)
        return await self._use_dialog(person, card, "Answer", {"Your answer": wish}, wish)

    async def edit(self, card: Message) -> list[Act]:
        person = self._newcomer()
        values = {"memo": FREE_TEXT.format(person.id)}
        return await self._use_dialog(person, card, "Edit", values, "edit", entered=values)

    async def reject_with_note(self, card: Message) -> list[Act]:
        person = self._newcomer()
        note = FREE_TEXT.format(person.id)
        return await self._use_dialog(
            person, card, "Reject with note", {"Note": note}, "reject", entered=note
        )

    async def tell(self, card: Message, request: str) -> Act:
        person = self._newcomer()
        act = Act(person.id, request, "tell", True, time.time(), entered=FREE_TEXT.format(person.id))
        self.steering.append(act)
        await person.reply(card, f"tell: {act.entered}")
        return act

    async def steer(
        self, message: Message, request: str, wish: str, *, typed: bool = False, guest: bool = False
    ) -> Act:
        person = self._newcomer(guest)
        act = Act(person.id, request, wish, typed, time.time(), guest)
        self.steering.append(act)
        await (person.reply(message, wish) if typed else person.click(message, wish.capitalize()))
        return act

    async def wait(self, act: Act, is_answered: Callable[[], bool]) -> None:
        while self.may_yet_count(act) and not is_answered():
            await asyncio.sleep(0.1)

    def _newcomer(self, guest: bool = False) -> Person:
        return self._slack.add_person(f"p{next(self._serials)}", guest=guest)

    async def _use_dialog(
        self, person: Person, card: Message, button: str, values: dict, wish: str, **meant
    ) -> list[Act]:
        seen = card.snapshot()
        if not is_open(seen) or (modal := await self._open(person, seen, button)) is None:
            return []
        mark = card_mark(seen)
        acts = [Act(person.id, mark.request, wish, False, time.time(), revision=mark.revision, **meant)]
        await self._submit(modal, acts, values)
        return acts

    async def _open(self, person: Person, card: Message, button: str) -> Modal | None:
        """A dialog opens before its click is acknowledged, or not at all."""
        await person.click(card, button)
        return self._tap.modal_of(person.id)

    async def _submit(self, modal: Modal, acts: list[Act], values: dict) -> None:
        self._tap.acknowledged.pop(acts[0].person, None)  # That was the click, which decided nothing.
        self.acts += acts
        try:
            errors = await modal.submit(values)
        except Impossible:
            if (
                acts[0].person in self._tap.acknowledged
                or modal.closed
                or values.keys() - modal.fields.keys()
            ):
                raise
            return  # No bot answered.
        for act in acts:
            act.notices += errors.values() if errors or modal.closed else [modal.text]


def _waiting(card: Message) -> list[Row]:
    return [row for row in rows_of(card) if row.waits] if card.buttons else []
