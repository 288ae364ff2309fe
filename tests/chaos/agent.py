"""An agent process. It does its share of the jobs, and after a kill takes up those it had not finished."""

import asyncio
import itertools
import json
import os
import sys
import time
from collections.abc import Awaitable
from pathlib import Path

import pydantic

import hilbot
from tests.chaos import refunds
from tests.chaos.jobs import AGENTS, CHOICES, Job, make_jobs
from tests.chaos.processes import announce_start
from tests.chaos.progress import Progress

READY = "The agent is at work."
CLOSING = "closing"  # Once a file of this name is beside the journals, no new job is begun.


class Details(pydantic.BaseModel):
    reason: str
    copies: int


class Agent:
    def __init__(self, journal: Path, life: int) -> None:
        self._life, self._closing = life, journal.with_name(CLOSING)
        self.earlier = Progress([journal])
        self.earlier.catch_up()
        self._journal = os.open(journal, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    async def work_through(self, jobs) -> None:
        for job in jobs:
            if self._closing.exists() and job.number not in self.earlier.begun:
                continue
            self._note("began", job=job.number)
            for attempt in itertools.count(1):
                try:
                    await self._do(job, job.label(self._life, attempt))
                    break
                except hilbot.Unavailable:  # An agent that starts while no bot is up is told so soon.
                    await asyncio.sleep(0.5)
            self._note("finished", job=job.number)

    async def _do(self, job: Job, label: str) -> None:
        human, key = refunds.handler_for(job), label if job.keyed else None
        try:
            if job.kind in refunds.JOBS:
                await refunds.JOBS[job.kind](refunds.Refunds(job, label, self._refund, self._note))
            elif job.kind in ("guarded", "edited"):
                # Under a key, two callers want the one use of the same approval.
                await refunds.together([self._call_guarded(human, label, key) for _ in range(1 + job.keyed)])
            elif job.kind == "form":
                self._received(label, await human.form(f"Details of {label}", Details, key=key))
            elif job.kind == "supervision":
                await self._supervise(human, label, key)
            elif job.kind == "approval":
                self._received(label, await human.approve("deploy", {"target": label}, key=key))
            else:
                choices = None if job.kind == "text" else CHOICES
                default = CHOICES[-1] if job.timeout else None
                self._received(
                    label, await human.ask(f"What for {label}?", choices, default=default, key=key)
                )
        except hilbot.NotDelivered:
            self._note("received", label=label, outcome="undelivered")

    async def _call_guarded(self, human, label: str, key: str | None) -> None:
        @hilbot.require_approval(human, key=key, editable=True)
        async def pay(invoice: str, memo: str) -> None:
            await self._side_effect("paid", label=invoice, arguments={"invoice": invoice, "memo": memo})

        await self._attempt(label, pay(label, "as asked"))

    async def _refund(self, job: Job, label: str, amount: int | str) -> None:
        @hilbot.require_approval(refunds.handler_for(job), key=label if job.keyed else None)
        async def refund(invoice: str, amount: int | str) -> None:
            await self._side_effect("paid", label=invoice, arguments={"invoice": invoice, "amount": amount})

        await self._attempt(label, refund(label, amount))

    async def _attempt(self, label: str, call: Awaitable[None]) -> None:
        try:
            await call
        except hilbot.ApprovalDenied as denial:
            self._received(label, denial.decision)
        except hilbot.NotDelivered:
            self._note("received", label=label, outcome="undelivered")

    async def _supervise(self, human, label: str, key: str | None) -> None:
        async def lookup(person: str) -> str:
            await self._side_effect("commanded", label=label, person=person)
            return "found"

        async def writer(task: str) -> str:
            await self._side_effect("commanded", label=label, person=task.split()[-1])
            return f"Second draft of {label}"

        supervisor = hilbot.Supervisor(tools=[lookup], agents=[writer], handler=human)
        try:
            final = await supervisor.supervise(f"First draft of {label}", key=key)
            self._note("received", label=label, outcome="answered", value=final)
        except hilbot.SupervisionStopped:
            self._note("received", label=label, outcome="rejected")
        except hilbot.RequestWithdrawn:
            self._note("received", label=label, outcome="withdrawn")

    async def _side_effect(self, entry: str, **facts) -> None:
        self._note(entry, **facts)
        await asyncio.sleep(0.3)  # So that kills land between the effect and its report.

    def _received(self, label: str, decision: hilbot.Decision) -> None:
        value = decision.value.model_dump() if isinstance(decision.value, Details) else decision.value
        facts = {"outcome": decision.outcome, "value": value, "by": list(decision.by)}
        self._note("received", label=label, request=decision.request_id, **facts)

    def _note(self, entry: str, **facts) -> None:
        os.write(self._journal, json.dumps({"entry": entry, "at": time.time(), **facts}).encode() + b"\n")


async def main(journal: Path, seed: int, count: int, share: int, at_once: int, life: int) -> None:
    agent = Agent(journal, life)
    mine = make_jobs(seed, count)[share::AGENTS]
    left = (job for job in mine if job.number not in agent.earlier.finished)
    print(READY, file=sys.stderr, flush=True)
    await asyncio.gather(*(agent.work_through(left) for _ in range(at_once)))


if __name__ == "__main__":
    announce_start()
    asyncio.run(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
