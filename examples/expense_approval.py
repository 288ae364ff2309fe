"""An expense that can be approved, rejected, or revised and put up again, all in one thread."""

import asyncio
from decimal import Decimal

from pydantic import BaseModel, Field

from hilbot import SlackHandler


class Revision(BaseModel):
    amount: Decimal = Field(gt=0, decimal_places=2)
    note: str


async def main() -> None:
    human = SlackHandler(title="Travel expense", timeout=24 * 3600)
    amount, purpose = Decimal(480), "Hotel in Lisbon"
    while True:
        review = await human.ask(f"Pay {amount} EUR? {purpose}", ["approve", "reject", "revise"])
        if review.value != "revise":
            break
        if revision := (await human.form("What should change?", Revision)).value:
            amount, purpose = revision.amount, f"{purpose} ({revision.note})"

    result = f"Paid {amount} EUR" if review.value == "approve" else "Not paid"
    await human.say(result)
    print(result)


asyncio.run(main())
