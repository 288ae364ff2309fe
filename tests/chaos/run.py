"""One chaos run: start everything, let the faults loose, wait for calm, and gather the evidence."""

import asyncio
import os
import sys
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from hilbot.sandbox import Sandbox
from hilbot.sandbox.state.model import BOT_USER_ID
from hilbot.settings import isolated_environment
from tests.chaos import agent, evidence
from tests.chaos.faults import Faults, expected_faults, until
from tests.chaos.jobs import AGENTS, CHANNELS, make_jobs
from tests.chaos.people import People
from tests.chaos.processes import ROOT, Balancer, Process
from tests.chaos.tap import Tap
from tests.harness import make_token
from tests.postgres import Postgres

_STALL_SECONDS = 2 * evidence.PATIENCE_SECONDS
_RULES = Path(__file__).with_name("rules.toml")
_SERVING = r"Serving at http://127\.0\.0\.1:(?P<port>\d+)"


@dataclass(frozen=True)
class Plan:
    database: str  # "postgresql", with two bots, or "sqlite", with one.
    seed: int
    requests: int
    without: str | None = None  # A guard to patch out of the bots.


async def run(plan: Plan, folder: Path) -> evidence.Evidence:
    """`folder` gets the processes' logs and the agents' journals."""
    async with AsyncExitStack() as stack:
        if plan.database == "postgresql":  # A server of its own, as it is crashed.
            database = stack.enter_context(Postgres())
            url = database.new_database()
        else:
            database = folder / "hilbot.db"
            url = f"sqlite:///{database}"
        chaos = _Run(plan, folder, stack.enter_context(Sandbox()), url)
        await chaos.play(await stack.enter_async_context(Balancer(chaos.bots)), database)
        return await chaos.gather()


class _Run:
    def __init__(self, plan: Plan, folder: Path, slack: Sandbox, url: str) -> None:
        self._plan, self._folder, self._slack, self._url = plan, folder, slack, url
        for channel in CHANNELS:
            slack.add_channel(channel)
        self._jobs = make_jobs(plan.seed, plan.requests)
        self._journals = [folder / f"agent-{share}.jsonl" for share in range(AGENTS)]
        self._injected = Counter(dict.fromkeys(expected_faults(plan.database, plan.requests), 0))
        self._tap = Tap(slack, plan.seed, self._injected)
        self._agents: list[Process] = []
        self._people = People(slack, self._tap, plan.seed, self._jobs, self._agents, self._injected)
        self._finished = 0
        self._mishaps: list[str] = []
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SLACK_", "HILBOT_"))}
        self._clean_env = inherited | {"HILBOT_ENV_FILE": os.devnull}
        self._bot_env = self._clean_env | slack.env | isolated_environment(folder)
        self._bot_env |= {
            "HILBOT_DATABASE_URL": url,
            "HILBOT_LEASE_SECONDS": "10",
            "HILBOT_CONFIG": str(_RULES),
        }
        program = ["tests.chaos.sabotage", plan.without] if plan.without else ["hilbot"]
        self.bots = [
            Process(
                folder / f"bot-{n}.log", lambda _: [*program, "serve", "--port=0"], self._bot_env, _SERVING
            )
            for n in range(2 if plan.database == "postgresql" else 1)
        ]

    async def play(self, balancer: Balancer, database: Postgres | Path) -> None:
        env = self._clean_env | {"HILBOT_URL": balancer.url, "HILBOT_TOKEN": make_token(url=self._url)}
        self._agents += [self._agent(share, env) for share in range(AGENTS)]
        faults = Faults(self._slack, self._tap, self.bots, self._agents, balancer, database, self._injected)
        try:
            async with asyncio.timeout(_STALL_SECONDS) as stall, asyncio.TaskGroup() as group:
                lasting = [process.keep_running() for process in [*self.bots, *self._agents]]
                lasting += [self._follow_progress(stall), self._people.answer_cards()]
                tasks = [group.create_task(work) for work in lasting]
                await until(lambda: all(bot.greeting for bot in self.bots))
                await faults.inject(self._plan.seed, self._plan.requests, lambda: self._finished)
                await until(lambda: all(process.finished for process in self._agents))
                self._slack.faults.clear()
                await self._people.finish_steering()
                while await asyncio.to_thread(self._is_unsettled):
                    await asyncio.sleep(0.2)
                for task in tasks:
                    task.cancel()
        except TimeoutError:
            self._mishaps.append(f"no job finished for {_STALL_SECONDS} s")
        self._slack.faults.clear()
        self._injected["response to an agent lost"] = balancer.responses_lost

    async def gather(self) -> evidence.Evidence:
        for process in [*self.bots, *self._agents]:
            self._mishaps += process.crashes
            if count := process.log.read_text(errors="replace").count("Traceback (most recent"):
                self._mishaps.append(f"{process.log} has {count} tracebacks")
        commands = ("hilbot audit verify", "hilbot audit verify --slack")
        requests, hands = evidence.stored_requests(self._url), self._people.hands
        return evidence.Evidence(
            jobs=self._jobs,
            acts=[self._with_answers(act, requests) for act in hands.acts],
            steering=[self._with_answers(act, requests) for act in hands.steering],
            journal=[entry for path in self._journals for entry in agent.read_journal(path)],
            posts=[evidence.post_of(m) for m in self._slack.messages() if m.user == BOT_USER_ID],
            requests=requests,
            events=evidence.stored_events(self._url),
            outbox=evidence.outbox_size(self._url),
            verifications=dict(zip(commands, await asyncio.gather(*map(self._call, commands)), strict=True)),
            mishaps=self._mishaps,
            injected=dict(self._injected),
        )

    def _agent(self, share: int, env: dict[str, str]) -> Process:
        plan = self._plan
        at_once = min(max(plan.requests // 8, 1), 20)
        command = ["tests.chaos.agent", self._journals[share], plan.seed, plan.requests, share, at_once]
        return Process(self._folder / f"agent-{share}.log", lambda life: [*command, life], env, agent.READY)

    async def _follow_progress(self, stall: asyncio.Timeout) -> None:
        while True:
            journals = [path.read_bytes() for path in self._journals if path.exists()]
            if (finished := sum(journal.count(b'"finished"') for journal in journals)) > self._finished:
                self._finished = finished
                stall.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)
            await asyncio.sleep(0.1)

    def _is_unsettled(self) -> bool:
        return bool(evidence.open_requests(self._url) or evidence.outbox_size(self._url))

    def _with_answers(self, act: evidence.Act, requests: dict[str, dict]) -> evidence.Act:
        acknowledged = self._tap.acknowledged.get(act.person)
        request = evidence.request_in(act.row, requests) if act.row else act.request
        notices = act.notices + self._tap.notices(act.person)
        return replace(act, request=request, acknowledged=acknowledged, notices=notices)

    async def _call(self, command: str) -> tuple[int, str]:
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", *command.split(), cwd=ROOT, env=self._bot_env, **pipes
        )
        output, _ = await process.communicate()
        return process.returncode, output.decode().strip()
