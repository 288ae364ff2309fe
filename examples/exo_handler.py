"""The calls that exo (once orbiter) makes on a handler. exo itself is not needed to run this."""

import asyncio

from hilbot import SlackHandler

handler = SlackHandler()


async def main() -> None:
    # One turn's tool calls run in parallel: here, its human_input tool and a ctx.require_approval.
    account, verdict = await asyncio.gather(
        asyncio.wait_for(handler.get_input("Which account pays?", ["current", "savings"]), 600),
        handler.get_input("Large trade: ACME, $25,000. Approve?", choices=["yes", "no"]),
    )
    print(account, verdict)


asyncio.run(main())
