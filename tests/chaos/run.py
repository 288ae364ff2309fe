"""One chaos run: start everything, let the faults loose, wait for calm, and gather the evidence."""

import asyncio
import math
import os
import re
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import hilbot
from hilbot.retry import Backoff, retry
from hilbot.sandbox import Sandbox
from hilbot.sandbox.state.model import BOT_USER_ID
from hilbot.settings import isolated_environment
from tests.chaos import agent
from tests.chaos.cards import posts_in
from tests.chaos.commands import Operator
from tests.chaos.evidence import PATIENCE_SECONDS, Evidence
from tests.chaos.faults import Faults, expected_faults, until
from tests.chaos.jobs import AGENTS, CHANNELS, label_in, make_jobs
from tests.chaos.people import People
from tests.chaos.processes import Balancer, Process
from tests.chaos.progress import Progress
from tests.chaos.receiver import Receiver
from tests.chaos.stored import Stored
from tests.chaos.tap import Tap
from tests.harness import make_token
from tests.postgres import Postgres

_STALL_SECONDS = 2 * PATIENCE_SECONDS
_REPORT_SECONDS = 20
_RULES = Path(__file__).with_name("rules.toml")
_SERVING = r"Serving at http://127\.0\.0\.1:(?P<port>\d+)"
_JOB = re.compile(r"job-(\d+)-")


@dataclass(frozen=True)
class Plan:
    database: str  # "postgresql", with two bots, or "sqlite", with one.
    seed: int
    requests: int
    without: str | None = None  # A guard to patch out of the bots.
    seconds: float = math.inf  # After which no new job is begun.


async def run(plan: Plan, folder: Path, tell: Callable[[str], None] = lambda _: None) -> Evidence:
    """`folder` gets the processes' logs and the agents' journals, and `tell` gets lines of progress."""
    async with AsyncExitStack() as stack:
        if plan.database == "postgresql":  # A server of its own, as it is crashed.
            database = stack.enter_context(Postgres(settings="fsync=off"))
            url = database.new_database()
        else:
            database = folder / "hilbot.db"
            url = f"sqlite:///{database}"
        injected = Counter(dict.fromkeys(expected_faults(plan.database, plan.requests), 0))
        receiver = await stack.enter_async_context(Receiver(plan.seed, injected))
        chaos = _Run(plan, folder, stack.enter_context(Sandbox()), receiver, url, injected, tell)
        await chaos.play(await stack.enter_async_context(Balancer(chaos.bots)), database)
        tell("gathering the evidence")
        return await chaos.gather()


class _Run:
    def __init__(
        self,
        plan: Plan,
        folder: Path,
        slack: Sandbox,
        receiver: Receiver,
        url: str,
        injected: Counter,
        tell: Callable[[str], None],
    ) -> None:
        self._plan, self._folder, self._slack, self._receiver = plan, folder, slack, receiver
        self._injected, self._tell = injected, tell
        for channel in CHANNELS:
            slack.add_channel(channel)
        self._token, self._stored = make_token(url=url), Stored(url)
        self._stored.keep_originals()
        self._jobs = make_jobs(plan.seed, plan.requests)
        self._journals = [folder / f"agent-{share}.jsonl" for share in range(AGENTS)]
        for journal in self._journals:
            journal.touch()
        self._progress = Progress(self._journals)
        self._mishaps: list[str] = []
        self._fault_log: list[tuple[float, str]] = []
        self._asked_again: dict[str, str] = {}
        rules = folder / "hilbot.toml"
        rules.write_text(_RULES.read_text() + receiver.tables)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("SLACK_", "HILBOT_"))}
        self._clean_env = inherited | {"HILBOT_ENV_FILE": os.devnull}
        env = self._clean_env | slack.env | receiver.env | isolated_environment(folder)
        env |= {"HILBOT_DATABASE_URL": url, "HILBOT_LEASE_SECONDS": "10", "HILBOT_CONFIG": str(rules)}
        command = ["tests.chaos.bot", *filter(None, [plan.without]), "serve", "--port=0"]
        replicas = range(2 if plan.database == "postgresql" else 1)
        self.bots = [Process(folder / f"bot-{n}.log", lambda _: command, env, _SERVING) for n in replicas]
        self._agents: list[Process] = []
        self._tap = Tap(slack, plan.seed, injected)
        self._operator = Operator(env, self._jobs, self._progress, injected)
        self._people = People(slack, self._tap, self._operator, plan.seed, self._jobs, self._agents, injected)

    async def play(self, balancer: Balancer, database: Postgres | Path) -> None:
        env = self._clean_env | {"HILBOT_URL": balancer.url, "HILBOT_TOKEN": self._token}
        self._agents += [self._agent(share, env) for share in range(AGENTS)]
        targets = self._slack, self._tap, self.bots, self._agents, balancer, self._receiver, self._operator
        faults = Faults(*targets, database, self._injected, self._fault_log)
        plan, self._started = self._plan, time.monotonic()
        try:
            async with asyncio.timeout(_STALL_SECONDS) as self._stall:
                lasting = [process.keep_running() for process in [*self.bots, *self._agents]]
                async with _beside(*lasting, self._follow_progress(), self._people.answer_cards()):
                    await until(lambda: all(bot.greeting for bot in self.bots))
                    await faults.inject(plan.seed, plan.requests, self._jobs_behind)
                    await until(lambda: all(process.finished for process in self._agents))
                    self._slack.faults.clear()
                    await self._people.steering.finish()
                    await self._ask_with_erased_keys(balancer.url)
                    await self._settle()
                # A timer or a late event may have made new work just before the bots were ended.
                while any(self._stored.backlog().values()):
                    async with _beside(*(bot.keep_running() for bot in self.bots)):
                        await self._settle()
        except TimeoutError:
            self._mishaps.append(f"nothing moved for {_STALL_SECONDS} s")
        except Exception:  # The evidence of a long run is worth having, whatever ended it.
            self._mishaps.append(traceback.format_exc())
        self._slack.faults.clear()
        self._injected["response to an agent lost"] = balancer.responses_lost

    async def gather(self) -> Evidence:
        # It verifies the chain by itself too.
        verifying = asyncio.create_task(self._operator.call("audit", "verify", "--slack"))
        self._progress.catch_up()
        mishaps = [each for process in [*self.bots, *self._agents] for each in process.mishaps()]
        hands, was_cut_short = self._people.hands, (self._folder / agent.CLOSING).exists()
        evidence = Evidence(
            jobs=self._jobs,
            acts=hands.acts,
            steering=hands.steering + self._operator.steering,
            journal=self._progress.entries,
            posts=[
                post for each in self._slack.messages() if each.user == BOT_USER_ID for post in posts_in(each)
            ],
            requests=self._stored.requests(),
            events=self._stored.events(),
            outbox=self._stored.backlog()["calls to Slack"],
            deliveries=self._receiver.deliveries,
            erasures=self._operator.erasures,
            traces=self._traces(),
            asked_again=self._asked_again,
            guarded_runs=self._stored.guarded_runs(),
            rejections=self._stored.rejections(),
            verifications={"hilbot audit verify --slack": await verifying},
            mishaps=self._mishaps + self._people.mishaps + mishaps,
            injected=dict(self._injected),
            fault_log=self._fault_log,
            skipped=sorted(set(range(len(self._jobs))) - self._progress.begun) if was_cut_short else [],
        )
        for act in hands.acts + hands.steering:
            act.request = evidence.request_in(act.row) if act.row else act.request
            act.acknowledged = self._tap.acknowledged.get(act.person)
            act.notices += self._tap.notices(act.person)
        return evidence

    def _agent(self, share: int, env: dict[str, str]) -> Process:
        plan = self._plan
        at_once = min(max(plan.requests // 8, 1), 20)
        command = ["tests.chaos.agent", self._journals[share], plan.seed, plan.requests, share, at_once]
        return Process(self._folder / f"agent-{share}.log", lambda life: [*command, life], env, agent.READY)

    async def _follow_progress(self) -> None:
        told = time.monotonic()
        finished = self._progress.finished
        while True:
            # An agent may go on asking in a run that is stopped for good.
            if any(entry["entry"] != "asked" for entry in self._progress.catch_up()):
                self._note_movement()
            self._slack.calls.clear()  # Nothing reads them, and they would fill the memory.
            if time.monotonic() - self._started > self._plan.seconds:
                (self._folder / agent.CLOSING).touch()
            if time.monotonic() - told > _REPORT_SECONDS:
                told, sent = time.monotonic(), len(self._receiver.deliveries)
                self._tell(f"{len(finished)} of {len(self._jobs)} jobs finished, {sent} webhook messages")
            await asyncio.sleep(0.1)

    def _jobs_behind(self) -> float:
        """With a time limit the clock counts too, so that a run which is cut short still has every fault."""
        by_the_clock = len(self._jobs) * (time.monotonic() - self._started) / self._plan.seconds
        return max(len(self._progress.finished), by_the_clock)

    def _note_movement(self) -> None:
        if not self._stall.expired():
            self._stall.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)

    async def _settle(self) -> None:
        least = math.inf
        while left := sum((await asyncio.to_thread(self._stored.backlog)).values()):
            if left < least:
                least = left
                self._note_movement()
            await asyncio.sleep(0.3)

    async def _ask_with_erased_keys(self, url: str) -> None:
        erased = await asyncio.to_thread(self._stored.erased_requests)
        async with hilbot.connect(url=url, token=self._token) as connection:
            for name, request in erased.items():
                if key := request["key"]:
                    place = {"channel": request["channel"], "run_id": request["run_id"]}
                    human = hilbot.SlackHandler(**place, connection=connection, wait=False)
                    asking = partial(human.ask, f"What of {label_in(key).text}?", key=key, timeout=1)
                    try:
                        answer = await retry(asking, lambda e: isinstance(e, hilbot.Unavailable), Backoff())
                    except hilbot.HilbotError as error:
                        answer = error
                    self._asked_again[name] = repr(answer)

    def _traces(self) -> dict[int, list[str]]:
        erased = {job for erasure in self._operator.erasures for job in erasure.jobs}
        traces = defaultdict(list)
        for job, place in chain(self._stored.matches(_JOB), self._tap.matches(_JOB)):
            if int(job) in erased:
                traces[int(job)].append(place)
        return dict(traces)


@asynccontextmanager
async def _beside(*lasting):
    """Runs coroutines that would never end by themselves, for as long as the block."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(work) for work in lasting]
        yield
        for task in tasks:
            task.cancel()
