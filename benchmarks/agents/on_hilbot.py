"""hilbot's client, which finds its server through the environment."""

import asyncio

from hilbot import SlackHandler

from .protocol import take_orders


async def approve(action: str) -> bool:
    return (await SlackHandler().approve(action, {"region": "eu"})).approved


if __name__ == "__main__":
    asyncio.run(take_orders(approve))
