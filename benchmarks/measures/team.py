"""How soon cards appear when twenty developers replay recorded calls. No call is run.

One server has the starter file, and a policy that sends a few commands to one channel. Each developer has a
personal token, and replays the runs of `--calls` through the Python client. People allow edits and the web
when a card offers that. The sandbox allows 1 post a second in a channel after a burst of 3, and limits other
methods by tier. A card's time is from the call to its `ts`.
"""

import asyncio
import json
import random
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

from hilbot import SlackHandler, connect, effects_of
from hilbot.sandbox.driver.message import Message
from hilbot.sandbox.driver.person import Person
from hilbot.store import tokens

from ..hilbot_setups import STARTER_FILE, opened_store, served_on
from ..plan import Plan
from ..processes import NotMeasured
from ..report import Row
from ..timed_sandbox import TimedSandbox

DEVELOPERS = 20
_TARGET_SECONDS = 3
_BETWEEN_CALLS, _TO_DECIDE = (1, 5), (2, 8)  # Seconds, drawn evenly.
_PATIENCE_SECONDS = 60
_FOR_THE_TEAM = """
[[policy]]
name = "for the team"
command = ["git push", "git reset", "rm", "gh"]
approvers = ["@oncall"]
ask_in = "#approvals"
"""


@dataclass
class Team:
    slack: TimedSandbox
    until: float
    calls: int = 0
    waits: dict[bool, list[float]] = field(default_factory=lambda: defaultdict(list))  # By "is in a DM".
    seen: set[Message] = field(default_factory=set)

    async def work(
        self, person: Person, handler: SlackHandler, runs: list[list[dict[str, Any]]], seed: int
    ) -> None:
        chance = random.Random(seed)
        for number in count(seed):
            run, calls = handler.for_run(f"{person.name}-{number}-job"), runs[number % len(runs)]
            # The first is joined midway, or those who share a recording would all ask at the same moments.
            for call in calls[chance.randrange(len(calls)) if number == seed else 0 :]:
                await asyncio.sleep(chance.uniform(*_BETWEEN_CALLS))
                if time.time() > self.until:
                    return
                await self._call(person, run, call, chance.uniform(*_TO_DECIDE))

    async def _call(self, person: Person, run: SlackHandler, call: dict[str, Any], reading: float) -> None:
        tool, arguments, began = call["tool_name"], call["tool_input"], time.time()
        effects = effects_of(tool, arguments, call["cwd"], call["project"])
        asking = asyncio.create_task(run.approve(tool, arguments, effects=effects))
        self.calls += 1
        while not (await asyncio.wait([asking], timeout=0.5))[0]:
            if card := self._new_card(run.run_id):
                in_dm = card.channel.startswith("D")
                self.waits[in_dm].append(float(card.ts) - began)
                await asyncio.sleep(reading)
                grants = [label for label in card.buttons if label.startswith(("Allow edits", "Allow web"))]
                await (person if in_dm else self.slack.alice).click(card, [*grants, "Approve"][0])
            elif time.time() - began > _PATIENCE_SECONDS:
                asking.cancel()
                raise NotMeasured(f"A call of {run.run_id} was not decided in {_PATIENCE_SECONDS} seconds.")
        await asking

    def _new_card(self, run_id: str) -> Message | None:
        for message in self.slack.messages():
            if message not in self.seen:
                if not message.notification.startswith("Approval #"):
                    self.seen.add(message)
                elif f"run {run_id}" in message.text:
                    self.seen.add(message)
                    return message
        return None


async def measure(plan: Plan) -> AsyncIterator[Row]:
    if plan.calls is None:
        yield Row(f"{DEVELOPERS} developers", "skipped: name a file with --calls")
        return
    runs = defaultdict(list)
    for call in map(json.loads, filter(str.strip, plan.calls.read_text("utf-8").split("\n"))):
        runs[call["transcript"]].append(call)
    folder = plan.new_folder()
    (rules := folder / "hilbot.toml").write_text(STARTER_FILE.read_text() + _FOR_THE_TEAM)
    with TimedSandbox() as slack:
        people = [slack.add_person(f"dev{number}") for number in range(DEVELOPERS)]
        slack.faults.pace(1, burst=3)
        slack.faults.limit_by_tier()
        async with served_on(slack, folder, paced=True, HILBOT_CONFIG=str(rules)) as hilbot:
            with opened_store(folder) as store, ExitStack() as stack:
                team, working = Team(slack, time.time() + plan.sizes.team_seconds), []
                for seed, person in enumerate(people):
                    _, token = store.write(
                        partial(tokens.create, asker=person.name, channels=[], person=person.id)
                    )
                    link = stack.enter_context(connect(url=hilbot.url, token=token))
                    handler = SlackHandler(person.id, connection=link)
                    working.append(team.work(person, handler, list(runs.values()), seed))
                await asyncio.gather(*working)
        refused = sum(call.status == 429 for call in slack.calls)
    if not (waits := sorted([*team.waits[True], *team.waits[False]])):
        raise NotMeasured("No call needed a card.")
    prompt = sum(wait <= _TARGET_SECONDS for wait in waits)
    yield Row.judged(
        f"Cards within {_TARGET_SECONDS} s, for {DEVELOPERS} developers at Slack's rate limits",
        f"{prompt} of {len(waits)}, in {team.calls} calls; slowest {waits[-1]:.1f} s; {refused} refused",
        "≥ 90%",
        prompt >= 0.9 * len(waits),
    )
