"""What `hilbot gateway` adds to an MCP call that a rule allows.

The MCP client calls an echo tool over stdio: directly, through a bare proxy, and through the gateway, in
turns. `authorize` and `report` are also timed alone. Any guarded call pays for those, so the ratio leaves
them out. The figures are medians.
"""

import statistics
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from hilbot import SlackHandler, connect

from ..hilbot_setups import HILBOT, server_with_rules
from ..plan import Plan
from ..report import Row, milliseconds

_SERVER = [sys.executable, str(Path(__file__).parents[1] / "agents/mcp_servers.py")]
_RULES = '[[allow]]\nname = "echo"\naction = "echo"\n'
_CALLS_A_ROUND = 20


async def measure(plan: Plan) -> AsyncIterator[Row]:
    from mcp import Client, StdioServerParameters

    async with AsyncExitStack() as stack:
        remote = await stack.enter_async_context(server_with_rules(plan.new_folder(), _RULES))
        connection = await stack.enter_async_context(
            connect(url=remote["HILBOT_URL"], token=remote["HILBOT_TOKEN"])
        )
        human = SlackHandler("#approvals", connection=connection)

        async def commits() -> None:
            await human.report(await human.authorize("echo", {"text": "hi"}))

        calls = {"commits": commits}
        for name, prefix in {"direct": [], "proxy": _SERVER, "gateway": [*HILBOT, "gateway", "--"]}.items():
            program, *arguments = prefix + _SERVER
            server = StdioServerParameters(command=program, args=arguments, env=remote)
            client = await stack.enter_async_context(Client(server))
            calls[name] = partial(client.call_tool, "echo", {"text": "hi"})
            assert not (await calls[name]()).is_error

        times = {name: [] for name in calls}
        for _ in range(plan.sizes.rounds):  # In turns, so that a slow spell of the machine falls on all.
            for name, call in calls.items():
                for _ in range(_CALLS_A_ROUND):
                    began = time.perf_counter()
                    await call()
                    times[name].append(time.perf_counter() - began)

    median = {name: statistics.median(taken[plan.sizes.warm_up :]) for name, taken in times.items()}
    proxy, gateway = (median[name] - median["direct"] for name in ("proxy", "gateway"))
    own = gateway - median["commits"]
    yield Row.compared(
        "What the gateway adds to an MCP call, beyond the guarded call",
        f"{milliseconds(own)} against {milliseconds(proxy)}",
        own / proxy,
        2,
        "a bare proxy",
    )
