"""An expense that anyone but its claimant can approve, reject or revise. Pass the claimant's member id."""

import asyncio
import sys
from decimal import Decimal

from hilbot import SlackHandler

SCHEMA = {"properties": {"amount": {"exclusiveMinimum": 0}}}  # What an edit must satisfy.


async def main(claimant: str) -> None:
    human = SlackHandler(title="Travel expense", requester=claimant, timeout=24 * 3600)
    expense = {"amount": Decimal(480), "purpose": "Hotel in Lisbon"}
    decision = await human.approve("pay_expense", expense, editable=True, schema=SCHEMA)

    result = f"Paid {decision.arguments['amount']} EUR" if decision else "Not paid"
    await human.say(result)
    print(result)


if len(sys.argv) != 2:
    sys.exit("Give the claimant's Slack member id: python expense_approval.py U012AB")
asyncio.run(main(sys.argv[1]))
