"""How often a person is asked. This counts, and times nothing."""

from collections.abc import AsyncIterator

from hilbot import SlackHandler, connect

from ..coding_job import CALLS, MOST_DECISIONS, MUST_BE_ASKED, STARTER_FILE, work_through
from ..hilbot_setups import served_with_rules
from ..plan import Plan
from ..report import Row


async def measure(plan: Plan) -> AsyncIterator[Row]:
    async with served_with_rules(plan.new_folder(), STARTER_FILE.read_text()) as (hilbot, remote):
        with connect(url=remote["HILBOT_URL"], token=remote["HILBOT_TOKEN"]) as connection:
            outcome = await work_through(hilbot.slack, SlackHandler("#approvals", connection=connection))
    risky = sum(call in outcome.asked for call in MUST_BE_ASKED)
    yield Row.judged(
        f"A {len(CALLS)}-call coding job, with the starter file and one grant",
        f"{len(outcome.asked)} decisions, {outcome.sources.count('rule')} by rule, "
        f"{outcome.sources.count('grant')} by grant; {risky} of {len(MUST_BE_ASKED)} risky calls asked",
        f"≤ {MOST_DECISIONS} decisions; every push, deletion and install asked",
        outcome.meets_target,
    )
