"""Timing several contestants in interleaved rounds, so that a drift in the machine hits all alike."""

import random
import statistics
from collections.abc import Mapping
from dataclasses import dataclass

from .contestant import Contestant
from .report import tell

DECISIONS_PER_ROUND = 20


@dataclass(frozen=True)
class Timings:
    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


async def race(
    contestants: Mapping[str, Contestant], *, warm_up: int, rounds: int
) -> tuple[dict[str, Timings], dict[str, Exception]]:
    """The timings of those that finished, and the errors of those that dropped out."""
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    errors: dict[str, Exception] = {}
    shuffling = random.Random(0)
    for number in range(rounds + 1):
        if number % 5 == 0:
            tell(f"Round {number} of {rounds}" if number else "Warming up")
        for name in shuffling.sample(list(seconds), len(seconds)):
            try:
                timings = await contestants[name].time_decisions(DECISIONS_PER_ROUND if number else warm_up)
                seconds[name] += timings if number else []
            except Exception as error:
                errors[name] = error
                del seconds[name]
    return {name: Timings(each) for name, each in seconds.items()}, errors
