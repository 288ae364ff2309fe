"""Gather the details that a request left out, in one form."""

import asyncio
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from hilbot import SlackHandler


class Trip(BaseModel):
    city: str = "Lisbon"  # What the agent knows already is filled in.
    leaves: date
    nights: int = Field(ge=1, le=30)
    cabin: Literal["economy", "business"] = "economy"


async def main() -> None:
    decision = await SlackHandler().form("I need a few details to book Lisbon.", Trip, timeout=600)
    if trip := decision.value:
        print(f"Booking {trip.cabin} to {trip.city} on {trip.leaves}, for {trip.nights} nights")
    else:
        print(f"Not booked: {decision.outcome}")


asyncio.run(main())
