"""What a person does to an approval card, and what the record then says."""

from contextlib import asynccontextmanager
from typing import Annotated

from pydantic import AfterValidator, Field

from hilbot import SlackHandler, connect
from tests.harness import Clock, audit


def _not_unlucky(amount):
    assert amount != 13, "that is unlucky"
    return amount


Amount = Annotated[int, Field(le=100), AfterValidator(_not_unlucky)]  # A schema can say only the first.


async def edit(slack, card, values):
    await slack.alice.click(card, "Edit")
    assert not await (await slack.alice.modal()).submit(values)


async def errors_of_edit(slack, card, values):
    await slack.bob.click(card, "Edit")
    return await (await slack.bob.modal()).submit(values)


async def reject(slack, card, note):
    await slack.alice.click(card, "Reject with note")
    assert not await (await slack.alice.modal()).submit({"Note": note})


def results():
    """How each claimed call ended, in order."""
    return [event.kind for event in audit("HIL_EXECUTION") if event.kind != "claimed"]


def cards():
    return len(audit("HIL_REQUEST"))


@asynccontextmanager
async def with_a_deadline(slack):
    """A handler with a time-out, and a function that lets it pass once the card is on record as shown."""
    clock = Clock()

    async def let_pass(card):
        await handler.for_run(audit("HIL_REQUEST")[-1].run_id).say(words := f"After card {card.ts}.")
        await slack.message(words)  # A thread's posts are sent in order.
        clock.skipped += 3601

    async with connect(clock=clock) as connection:
        handler = SlackHandler(timeout=3600, connection=connection)
        yield handler, let_pass
