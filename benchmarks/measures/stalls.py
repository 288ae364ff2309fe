"""How long a large input holds someone else's click, and what it costs the server."""

import asyncio
import io
import re
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import aiohttp

from hilbot.sandbox.driver.message import Message

from ..hilbot_setups import HILBOT, drained, opened_store, served_with_rules
from ..large_inputs import CASES, RULES, Case, Content, approval, encoded, prose
from ..plan import Plan
from ..processes import MIB, Child, NotMeasured, running
from ..report import Row, milliseconds, tell
from ..timed_sandbox import TimedSandbox

_LONGEST_HOLD, _MOST_GROWTH, _MOST_MIB = 1, 15, 300
_CLICK_EVERY = 0.1
_PATIENCE = 120
_TOKEN = {"token": "benchmark"}


@dataclass
class Cost:
    longest_click: float
    processor: float
    peak_mib: float
    stored_mib: float


@dataclass
class Scene:
    """An agent and the people who answer it. Each step ends once the agent has heard of it."""

    slack: TimedSandbox
    session: aiohttp.ClientSession
    size: int
    ids: list[str] = field(default_factory=list)
    run: str = "run others"  # As its cards name it.
    child: Child | None = None  # The agent, if it is a process.

    async def call(self, method: str, path: str, body: bytes = b"") -> Any:
        async with self.session.request(method, f"/v1/{path}", data=io.BytesIO(body)) as response:
            if not response.ok:
                raise NotMeasured(await response.text())
            return await response.json()

    async def card(self, button: str = "") -> Message:
        card = await self.slack.card(self.run, timeout=_PATIENCE)
        await self.slack.until(lambda: not button or button in card.buttons, timeout=_PATIENCE)
        return card

    async def decided(self) -> None:
        if self.ids and not (await self.call("GET", f"requests/{self.ids[0]}?wait={_PATIENCE}"))["decision"]:
            raise NotMeasured("The request was not decided.")

    async def approve(self) -> None:
        await self.slack.alice.click(await self.card("Approve"), "Approve")
        await self.decided()

    async def reject(self) -> None:
        await self.slack.alice.click(await self.card("Approve"), "Reject")
        await self.decided()

    async def vote(self) -> None:
        card = await self.card("Approve")
        for person in (self.slack.alice, self.slack.bob):
            await person.click(card, "Approve")
        await self.decided()

    async def edit(self) -> None:
        await self.slack.alice.click(await self.card("Edit"), "Edit")
        await (await self.slack.alice.modal()).submit({"table": "people"})
        await self.decided()

    async def choose(self) -> None:
        card = await self.card()
        await self.slack.alice.reply(card, "That is none of them")
        await self.slack.alice.reply(card, "7")
        await self.decided()

    async def reply(self) -> None:
        await self.slack.alice.reply(await self.card(), prose(self.size // 100))
        await self.decided()

    async def fill(self) -> None:
        card = await self.card()
        await self.slack.alice.click(card, card.buttons[0])
        await (await self.slack.alice.modal()).submit()
        await self.decided()

    async def retry(self) -> None:
        await self.slack.alice.reply(first := await self.card(), "retry writer: shorter")
        while not (await self.call("GET", f"requests/{self.ids[0]}?wait=0.1"))["commands"]:
            pass
        await self.use(command=1, output=prose(self.size // 4).upper())
        await self.slack.until(lambda: "Continue" not in first.buttons, timeout=_PATIENCE)
        await self.slack.alice.click(await self.card("Continue"), "Continue")
        await self.decided()

    async def home(self) -> None:
        await self.slack.card(f"#{len(self.ids)} Question", timeout=_PATIENCE)
        await self.slack.alice.home(timeout=_PATIENCE)

    async def use(self, command: int | None = None, **result: str) -> None:
        if self.child is not None:
            await self.child.process.stdout.read()  # A hook's answer would fill the pipe.
            if await self.child.process.wait():
                raise self.child.failure("failed")
            return
        claim = {**_TOKEN, "command": command}
        if not (await self.call("POST", f"requests/{self.ids[0]}/claim", encoded(claim)))["won"]:
            raise NotMeasured("The claim was lost.")
        await self.call(
            "POST", f"requests/{self.ids[0]}/result", encoded(claim | result | {"status": "succeeded"})
        )


async def measure(plan: Plan) -> AsyncIterator[Row]:
    for case in CASES:
        name = f"Stalls: {case.name}"
        tell(name)
        try:
            small, large = [await cost_of(plan, case, plan.sizes.input_bytes // part) for part in (10, 1)]
        except (NotMeasured, AssertionError, TimeoutError) as error:
            yield Row.failed(name, error)
            continue
        growth = large.processor / small.processor
        yield Row.judged(
            name,
            f"click {milliseconds(large.longest_click)}, CPU {large.processor:.1f} s ({growth:.1f}×), "
            f"{large.peak_mib:.0f} MiB, {large.stored_mib:.0f} MiB stored",
            f"≤ {_LONGEST_HOLD:g} s, {_MOST_GROWTH}×, {_MOST_MIB} MiB",
            large.longest_click <= _LONGEST_HOLD and growth <= _MOST_GROWTH and large.peak_mib <= _MOST_MIB,
        )


async def cost_of(plan: Plan, case: Case, size: int) -> Cost:
    folder, content = plan.new_folder(), case.content(size)
    body = _input_of(case, content)
    async with AsyncExitStack() as stack:
        server, remote = await stack.enter_async_context(served_with_rules(folder, RULES))
        headers = {"Authorization": f"Bearer {remote['HILBOT_TOKEN']}"}
        session = await stack.enter_async_context(
            aiohttp.ClientSession(remote["HILBOT_URL"], headers=headers)
        )
        scene, clicks = Scene(server.slack, session, size), list[float]()
        others = await _others_card(scene)
        before = sum(server.bot.cpu_times()[:2])
        clicking = asyncio.create_task(_keep_clicking(server.slack, others, clicks))
        try:
            if case.through == "http":
                opened = (scene.call("POST", "requests", body) for _ in range(case.copies))
                scene.ids = [state["id"] for state in await asyncio.gather(*opened)]
            else:
                scene.child = await stack.enter_async_context(
                    running(case.name, _agent(case), folder, remote)
                )
                scene.child.process.stdin.write(body)
                scene.child.process.stdin.close()
            for step in case.steps:
                await getattr(scene, step)()
            await drained(folder)
        finally:
            clicking.cancel()
            await asyncio.gather(clicking, return_exceptions=True)
        status = Path(f"/proc/{server.bot.pid}/status").read_text()
        return Cost(
            max(clicks, default=float("inf")),
            sum(server.bot.cpu_times()[:2]) - before,
            int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) / 1024,
            _stored(folder) / MIB,
        )


def _input_of(case: Case, content: Content) -> bytes:
    if case.through == "hook":
        call = {"tool_name": content["action"], "tool_input": content["arguments"], "tool_use_id": "call-1"}
        return encoded({"hook_event_name": "PreToolUse", "session_id": "large", "cwd": "/", **call})
    if case.through == "http":
        return encoded({"run": {"id": "large"}, "content": content, "batch": case.batch})
    return encoded(content)


def _agent(case: Case) -> list[str]:
    if case.through == "hook":
        return [*HILBOT, "hook", "--run=large"]
    return [sys.executable, "-m", "benchmarks.agents.large_call", case.through]


async def _others_card(scene: Scene) -> Message:
    """Bob may not decide it. So each of his clicks is a whole transaction, and the card stays open."""
    policy = {"approvers": [scene.slack.alice.id]}
    await scene.call(
        "POST",
        "requests",
        encoded({"run": {"id": "others"}, "content": approval("deploy"), "policy": policy}),
    )
    card = await scene.card("Approve")
    await scene.slack.bob.click(card, "Approve")
    await scene.slack.settled()
    scene.run = "run large"
    return card


async def _keep_clicking(slack: TimedSandbox, card: Message, clicks: list[float]) -> None:
    while True:
        began = time.monotonic()
        try:
            await slack.bob.click(card, "Approve")
        finally:
            clicks.append(time.monotonic() - began)
        await asyncio.sleep(_CLICK_EVERY)


def _stored(folder: Path) -> int:
    with opened_store(folder) as store:
        pages, free, page_size = (
            store.read(lambda tx, name=name: tx.connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())
            for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * page_size
