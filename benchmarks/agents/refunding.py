"""An agent that makes a number of guarded refunds at once, and prints how many were paid."""

import asyncio
import sys

from hilbot import SlackHandler, require_approval


@require_approval(SlackHandler(batch=True), reason="The storm delayed these parcels.")
async def refund(order: str, amount: int, currency: str) -> str:
    return order


async def main(count: int) -> None:
    print(len(await asyncio.gather(*(refund(f"A-{1000 + n}", 10 + n, "EUR") for n in range(count)))))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
