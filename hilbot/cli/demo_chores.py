"""The demo's second half: an agent with many small calls, and the ways to be asked about fewer of them."""

import asyncio
from pathlib import Path

from .. import ApprovalDenied, Connection, Policy, RunStopped, SlackHandler, require_approval
from .terminal import tell

RULES = Path(__file__).with_name("demo_rules.toml")

_REGIONS = ("eu-west", "us-east", "ap-south")
_CREDITS = {"A-1041": 12, "A-1057": 8, "A-1062": 15, "A-1078": 900, "A-1090": 10, "A-1093": 9}
_LOG_PAGES, _SECONDS_A_PAGE = 300, 1


async def run_chores(connection: Connection) -> None:
    human = SlackHandler(run_id="demo", title="Finish the cache rollout", connection=connection, batch=True)
    try:
        for chore in (_meet_the_rules, _warm_caches, _credit_orders, _read_logs):
            await chore(human)
    except RunStopped as stop:
        await human.say("I was stopped, and make no more calls.")
        tell(f"\n{stop}\n")


async def _meet_the_rules(human: SlackHandler) -> None:
    tell("4. Just watch. One rule allows three reads with no card, and another denies a drop.")
    for metric in ("latency", "cost", "errors"):
        await human.approve("read_metric", {"name": metric})
    await human.approve("drop_table", {"name": "old_cache"})


async def _warm_caches(human: SlackHandler) -> None:
    tell("5. Click Allow for a while, and untick `region`. The other regions then need no card.")
    sources = []
    for region in _REGIONS:
        await human.check()
        arguments = {"cache": "checkout", "region": region}
        if decision := await human.approve("warm_cache", arguments, policy=Policy(grant_for=600)):
            sources.append(decision.source)
    await human.say(
        f"Warmed {len(sources)} of {len(_REGIONS)} regions, {sources.count('grant')} under a grant."
    )


async def _credit_orders(human: SlackHandler) -> None:
    @require_approval(human, reason="These customers were charged twice while checkout was slow.")
    async def credit(order: str, amount: int, currency: str) -> int:
        return amount

    async def try_to_credit(order: str) -> int:
        try:
            return await credit(order, _CREDITS[order], "EUR")
        except ApprovalDenied:
            return 0

    await human.check()
    tell(f"6. {len(_CREDITS)} credits share a card. One looks wrong: click Choose…, and reject only that.")
    paid = await asyncio.gather(*map(try_to_credit, _CREDITS))
    await human.say(f"Credited {sum(paid)} EUR in all. (Only in this demo.)")


async def _read_logs(human: SlackHandler) -> None:
    await human.check()
    tell("7. The agent now reads logs on and on. Click Stop run on the tally, or reply `stop run: enough`.")
    await human.say("Next I will read all the logs, a page at a time.")
    for page in range(1, _LOG_PAGES + 1):
        await human.approve("read_log", {"page": page})
        await asyncio.sleep(_SECONDS_A_PAGE)
        await human.check()
