"""Agents that make allowed calls without pause. Each line of stdin says how many, and gets the calls so far.

They speak plain HTTP from one process, so that the load itself takes little of a small machine.
"""

import asyncio
import os
import sys

import aiohttp

calls = 0


async def agent(http: aiohttp.ClientSession, number: int) -> None:
    global calls
    body = {"run": {"id": f"run-{number}"}, "content": {"kind": "approval", "action": "read"}}
    while True:
        async with http.post("/v1/requests", json=body) as response:
            if (await response.json())["decision"]["outcome"] != "approved":
                sys.exit("A call was not allowed.")
        calls += 1


async def main() -> None:
    headers = {"Authorization": f"Bearer {os.environ['HILBOT_TOKEN']}"}
    agents: list[asyncio.Task[None]] = []
    async with aiohttp.ClientSession(os.environ["HILBOT_URL"], headers=headers) as http:
        while line := await asyncio.to_thread(sys.stdin.readline):
            for task in agents:
                if task.done():
                    task.result()
                task.cancel()
            agents = [asyncio.create_task(agent(http, number)) for number in range(int(line))]
            print(calls, flush=True)


asyncio.run(main())
