"""Agents that make allowed calls without pause, in one process, so that they take only one core.

Each line of stdin says how many agents, and gets the number of calls so far.
"""

import asyncio
import sys

from hilbot import SlackHandler

calls = wanted = 0


async def agent(number: int) -> None:
    global calls
    human = SlackHandler(run_id=f"run-{number}")
    while number < wanted:
        if not await human.approve("read", {"path": "notes.txt"}):
            sys.exit("A call was not allowed.")
        calls += 1


async def main() -> None:
    global wanted
    agents: list[asyncio.Task[None]] = []
    while line := await asyncio.to_thread(sys.stdin.readline):
        wanted = 0
        await asyncio.gather(*agents)
        wanted = int(line)
        agents = [asyncio.create_task(agent(number)) for number in range(wanted)]
        print(calls, flush=True)


asyncio.run(main())
