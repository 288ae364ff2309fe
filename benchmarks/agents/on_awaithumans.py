"""awaithumans' own client, which finds its server through the environment."""

import asyncio

from awaithumans import await_human
from pydantic import BaseModel

from .protocol import PATIENCE_SECONDS, take_orders


class Details(BaseModel):
    region: str


class Verdict(BaseModel):
    approved: bool


async def approve(action: str) -> bool:
    verdict = await await_human(
        task=action,
        payload_schema=Details,
        payload=Details(region="eu"),
        response_schema=Verdict,
        timeout_seconds=PATIENCE_SECONDS,
        notify=["slack:#approvals"],
    )
    return verdict.approved


def main() -> None:
    asyncio.run(take_orders(approve))
