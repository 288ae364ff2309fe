"""What all agents do alike: read an action's name, ask for its approval, and say when the call returned."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable

PATIENCE_SECONDS = 3600  # For the peers that insist on a time-out.


async def take_orders(approve: Callable[[str], Awaitable[bool]]) -> None:
    """One call for each line of stdin, all at once, until stdin ends."""

    async def call(action: str) -> None:
        try:
            approved = await approve(action)
            report = {"returned": time.monotonic(), "error": None if approved else "it was not approved"}
        except Exception as error:
            report = {"returned": time.monotonic(), "error": repr(error)}
        print(json.dumps({"action": action, **report}), flush=True)

    orders, calls = asyncio.StreamReader(), set()
    loop = asyncio.get_running_loop()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(orders), sys.stdin)
    async for line in orders:
        task = asyncio.create_task(call(line.decode().strip()))
        calls.add(task)
        task.add_done_callback(calls.discard)
