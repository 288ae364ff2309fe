"""The jobs of several calls, which meet rules, grants, shared cards, stops and lapses."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import hilbot
from tests.chaos.jobs import (
    ALLOWED,
    ASKED,
    BUDGET_USES,
    BUDGETED,
    DENIED,
    DOUBTFUL,
    GRANT_USES,
    UNLUCKY,
    USE_WITHIN,
    Job,
)


def handler_for(job: Job) -> hilbot.SlackHandler:
    use_within = USE_WITHIN if job.kind == "late" else None
    policy = hilbot.Policy(quorum=job.quorum, grant_for=job.grant_seconds, use_within=use_within)
    return hilbot.SlackHandler(
        f"#{job.channel}", run_id=job.run, policy=policy, timeout=job.timeout, batch=job.kind == "batch"
    )


@dataclass
class Refunds:
    job: Job
    label: str
    make_call: Callable[[Job, str, int | str], Awaitable[None]]  # Takes the call's label and its amount.
    note: Callable[..., None]  # Writes in the agent's journal.

    async def ruled(self) -> None:
        """More calls race for the run's budget than fit, through whichever replica each one reaches."""
        amounts = [ALLOWED, DENIED, DENIED, UNLUCKY, DOUBTFUL, *[BUDGETED] * (BUDGET_USES + 2)]
        # Under a key, two callers want the one use of what a rule allowed.
        twin = [self._call(0, ALLOWED)] if self.job.keyed else []
        await together([*twin, *(self._call(number, amount) for number, amount in enumerate(amounts))])

    async def batch(self) -> None:
        """The last call comes about when the card is posted, and so may or may not be on it."""
        calls = [
            self._call(number, amount) for number, amount in enumerate([ASKED, DENIED, ASKED, ASKED + 1])
        ]
        await together([*calls, self._call(4, ASKED, after=0.4 + self.job.number % 4 / 10)])

    async def granted(self) -> None:
        """The grant is given on call 0. More calls then race for it than its limit lets through."""
        await self._ask()  # With no call to make first, so that the grant's uses race its end.
        covered = [self._call(3 + number, ASKED) for number in range(GRANT_USES + 1)]
        elsewhere = replace(self.job, run=f"{self.job.run}-other")
        outside = self._call(1, ASKED + 1) if self.job.number % 2 else self._call(1, ASKED, job=elsewhere)
        await together([outside, *covered, self._call_after_grant()])

    async def _call_after_grant(self) -> None:
        if self.job.is_stopped:
            await self._until_stopped()
        if self.job.grant_end != "uses":
            await self._call(2, ASKED, after=0 if self.job.is_stopped else 1.1)

    async def stopped(self) -> None:
        """Allowed calls go on as the stop comes, and an approval is claimed only after it."""
        asking = self._ask(will_claim=True)
        await together([asking, *(self._call(number, ALLOWED, after=number / 3) for number in range(1, 5))])
        await self._until_stopped()
        await together([self._call(0, ASKED), self._call(5, ALLOWED)])

    async def resumed(self) -> None:
        """A note is left, the run is stopped and resumed, and the note comes with the next decision."""
        while (decision := await self._ask(will_claim=True)).source == "stop":
            await asyncio.sleep(0.5)
        self.note("noted", label=self._label(0), request=decision.request_id, notes=list(decision.notes))
        await self._call(0, ASKED)

    async def late(self) -> None:
        """The claim comes just before or just after the approval lapses."""
        await self._ask(will_claim=True)
        await self._call(0, ASKED, after=self.job.claim_after)

    async def _ask(self, *, will_claim: bool = False) -> hilbot.Decision:
        label, human = self._label(0), handler_for(self.job)
        key = label if self.job.keyed else None
        self.note("asked", label=label)
        arguments = {"invoice": label, "amount": ASKED}
        return await human.approve("refund", arguments, key=key, will_claim=will_claim)

    async def _until_stopped(self) -> None:
        with suppress(hilbot.RunStopped):
            while True:
                await handler_for(self.job).check()
                await asyncio.sleep(0.4)

    async def _call(self, number: int, amount: int | str, after: float = 0, job: Job | None = None) -> None:
        await asyncio.sleep(after)
        self.note("asked", label=self._label(number))
        await self.make_call(job or self.job, self._label(number), amount)

    def _label(self, number: int) -> str:
        return f"{self.label}-call-{number}"


async def together(calls: list[Awaitable]) -> None:
    """No call is left running when another's failure starts the job again."""
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


JOBS = {
    "ruled": Refunds.ruled,
    "batch": Refunds.batch,
    "granted": Refunds.granted,
    "stopped": Refunds.stopped,
    "resumed": Refunds.resumed,
    "late": Refunds.late,
}
