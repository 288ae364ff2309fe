"""`hilbot audit erase` and `prune` when every record goes: time, memory, and how long a writer is held."""

import asyncio
import os
import shutil
import threading
import time
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path

from hilbot.core.errors import HilbotError

from ..backfill import Backfill
from ..hilbot_setups import drained, opened_store, served_on
from ..plan import Plan
from ..processes import NotMeasured
from ..report import Row, milliseconds, tell
from ..timed_sandbox import TimedSandbox
from .audit_commands import Reading, add_best, rows_of, run_at_a_terminal

# Each with its exit code. Every record names its channel, and an erasure that reads no Slack exits 1.
_COMMANDS = {
    "erase": (["audit", "erase", "--containing=C0APPROVALS", "--reason=Benchmark", "--yes"], 1),
    "prune": (["audit", "prune"], 0),
}
_TINY = 100
_AGEING = 100_000  # Events that never come, which make the newest of the rest older than `keep`.
_LONGEST_HOLD = 0.5


async def measure(plan: Plan) -> AsyncIterator[Row]:
    events, sample_folder, folder = plan.sizes.audit_events, plan.new_folder(), plan.new_folder()
    with TimedSandbox() as slack:
        async with served_on(slack, sample_folder) as sample:
            await sample.time_decisions(1)
            await drained(sample_folder)
    backfill = Backfill(sample_folder, folder, events + _AGEING)
    readings: dict[str, list[Reading]] = {name: [] for name in _COMMANDS}
    held = dict.fromkeys(_COMMANDS, 0.0)

    async def on_a_copy(name: str, size: int) -> Reading:
        tell(f"hilbot audit {name}, on {size:,} events")
        copy = Path(shutil.copytree(folder, plan.new_folder(), dirs_exist_ok=True))
        os.sync()  # Or the first commit would wait for the whole copy to be written.
        reading, longest = await _erase(name, copy, size)
        tell(f"A writer waited up to {milliseconds(longest)}")
        held[name] = max(held[name], longest)
        shutil.rmtree(copy)
        return reading

    for size in (_TINY, events // 10, events):
        await backfill.fill_to(size)
        for name in _COMMANDS:
            await add_best(readings[name], partial(on_a_copy, name, size))
    for name, longest in held.items():
        for row in rows_of(f"audit {name}", readings[name]):
            yield row
        title = f"`audit {name}`: longest wait for the writers' lock"
        yield Row.judged(title, milliseconds(longest), "≤ 500 ms", longest <= _LONGEST_HOLD)


async def _erase(name: str, folder: Path, events: int) -> tuple[Reading, float]:
    (config := folder / "hilbot.toml").write_text('[audit]\nkeep = "1d"\n')
    (arguments, code), done = _COMMANDS[name], threading.Event()
    writing = asyncio.create_task(asyncio.to_thread(_longest_wait, folder, done))
    try:
        reading = await run_at_a_terminal(arguments, folder, events, code, HILBOT_CONFIG=str(config))
    finally:
        done.set()
        longest = await writing
    with opened_store(folder) as store:
        count = "SELECT count(*) FROM hilbot_requests"
        if left := store.read(lambda tx: tx.connection.exec_driver_sql(count).scalar()):
            raise NotMeasured(f"`audit {name}` left {left:,} requests.")
    return reading, longest


def _longest_wait(folder: Path, done: threading.Event) -> float:
    """It takes the lock as a click does, 50 times a second."""
    longest = 0.0
    with opened_store(folder) as store:
        while not done.wait(0.02):
            began = time.monotonic()
            try:
                store.write(lambda tx: None)
            except HilbotError as error:
                raise NotMeasured(str(error)) from None
            longest = max(longest, time.monotonic() - began)
    return longest
