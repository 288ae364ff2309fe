"""The operator, who runs hilbot's commands beside the bots: stops, resumptions and erasures."""

import asyncio
import random
import time
from collections import Counter
from contextlib import suppress

from tests import forked
from tests.chaos.checker.reading import grouped
from tests.chaos.evidence import OPERATOR, Act, Erasure
from tests.chaos.jobs import Job
from tests.chaos.processes import ROOT
from tests.chaos.progress import Progress

KILLED = "erasure killed"
_TRIES = 60


class Operator:
    def __init__(self, env: dict[str, str], jobs: list[Job], progress: Progress, injected: Counter) -> None:
        self.erasures: list[Erasure] = []
        self.steering: list[Act] = []
        self._env, self._jobs, self._progress, self._injected = env, jobs, progress, injected
        # People go on steering a run after its jobs have finished, by lines that an erasure would take.
        self._erasable = grouped((job for job in jobs if not job.is_steered), lambda job: job.run)

    async def call(self, *arguments: str, seconds: float | None = None) -> tuple[int, str]:
        """Its exit code and output. After `seconds` it is killed."""
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(
            *forked.python(), "-m", "hilbot", *arguments, cwd=ROOT, env=self._env, **pipes
        )
        output = b""
        try:
            with suppress(TimeoutError):
                output, _ = await asyncio.wait_for(process.communicate(), seconds)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        return process.returncode, output.decode().strip()

    async def steer(self, verb: str, job: Job, request: str) -> None:
        act = Act(OPERATOR, request, f"{verb} run", False, time.time())
        self.steering.append(act)
        for _ in range(_TRIES):  # The database may be down.
            code, output = await self.call(verb, job.run)
            if code == 0 or "No stop has" in output:  # Then an earlier try was stored, and never heard so.
                act.acknowledged = time.time()
                return
            await asyncio.sleep(1)
        raise AssertionError(f"`hilbot {verb} {job.run}` keeps failing: {output}")

    async def erase(self, dice: random.Random, *, by_text: bool = False, kill: bool = False) -> None:
        """Takes the run that finished last, whose lines and redraws may still be on their way."""
        while True:
            while (run := self._latest_run(alone=by_text)) is None:
                await asyncio.sleep(0.1)
            erasure = Erasure(run, [job.number for job in self._erasable.pop(run)], time.time())
            self.erasures.append(erasure)
            selection = ["--containing", f"job-{erasure.jobs[0]}-"] if by_text else ["--run", run]
            command = ["audit", "erase", *selection, "--reason", "A privacy ticket", "--yes"]
            if kill:
                code, _ = await self.call(*command, seconds=dice.uniform(0.3, 3))
                self._injected.update([KILLED] * (code < 0))
            for _ in range(_TRIES):
                erasure.code, erasure.output = await self.call(*command)
                if erasure.is_finished or "Traceback" in erasure.output:
                    break
                await asyncio.sleep(1)
            if erasure.code != 1:  # Otherwise a killed agent's call may have kept all of it.
                self._injected["erasure"] += 1
                return

    def _latest_run(self, *, alone: bool) -> str | None:
        finished = self._progress.finished
        for number in reversed(finished):
            jobs = self._erasable.get(self._jobs[number].run)
            if jobs and all(job.number in finished for job in jobs) and (len(jobs) == 1 or not alone):
                return jobs[0].run
        return None
