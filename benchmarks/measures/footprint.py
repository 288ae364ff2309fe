"""The memory of each server at rest."""

from collections.abc import AsyncIterator

from .. import hilbot_setups, peer_setups
from ..plan import Plan
from ..report import Row

SERVERS = {
    "call-a-human-mcp": peer_setups.call_a_human,
    "awaithumans": peer_setups.awaithumans,
    "hilbot": hilbot_setups.served,
}


async def measure(plan: Plan) -> AsyncIterator[Row]:
    for name, setup in SERVERS.items():
        title = f"Idle server: {name}"
        try:
            async with setup(plan.new_folder()) as contestant:
                await contestant.time_decisions(5)  # So that whatever it loads on first use counts.
                memory = contestant.memory_mib()
        except Exception as error:
            yield Row.failed(title, error)
            continue
        figure = f"{memory:.1f} MiB"
        yield Row.judged(title, figure, "≤ 78 MiB", memory <= 78) if name == "hilbot" else Row(title, figure)
