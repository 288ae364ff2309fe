"""A database with a long audit log: click to resume on it, and the commands that read all of it."""

from collections.abc import AsyncIterator

from ..backfill import Backfill
from ..hilbot_setups import drained, served, served_on
from ..plan import Plan
from ..report import Row, tell
from ..timed_sandbox import TimedSandbox
from . import audit_commands
from .scaling import slowdown

_TINY = 100  # So few events that reading them costs only the command's start.


async def measure(plan: Plan) -> AsyncIterator[Row]:
    events = plan.sizes.audit_events
    sample_folder, folder = plan.new_folder(), plan.new_folder()
    with TimedSandbox() as slack:
        async with served_on(slack, sample_folder) as sample:
            await sample.time_decisions(1)
            await drained(sample_folder)
        backfill = Backfill(sample_folder, folder, events)
        readings = audit_commands.Readings(folder)
        for size in (_TINY, events // 10, events):
            tell(f"Filling the log to {size:,} events")
            await backfill.fill_to(size)
            if "audit" in plan.wanted:
                await readings.take(size)
        if "audit" in plan.wanted:
            for row in readings.rows():
                yield row
        if "history" in plan.wanted:
            async with served_on(slack, folder) as old, served(plan.new_folder()) as fresh:
                yield await slowdown(plan, f"{events:,} audit events against none", old, fresh, 1.2)
