"""Many deadlines that fall due just after a socket ends, under Slack's limit on reading threads."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator
from functools import partial

from sqlalchemy import update

from hilbot.store import leases, requests, schema

from ..embedded_scene import Scene, ask, staged
from ..hilbot_setups import opened_store
from ..plan import Plan
from ..processes import until
from ..report import Row, milliseconds

_OPEN, _DUE = 2000, 120
_HOUR = 3600
_OVERLAP_SECONDS = 10  # For which Slack keeps the old socket.


async def measure(plan: Plan) -> AsyncIterator[Row]:
    count, due = (round(full * plan.sizes.share_of_noise) for full in (_OPEN, _DUE))
    with staged(plan.new_folder()) as scene:
        slack = scene.slack
        async with scene.bot(paced=False) as connection:
            for number in range(count):
                hours = 1 + number // due
                await ask(connection, f"run-{number}", f"job-{number}", timeout=_HOUR * hours)
        async with scene.bot(paced=True):
            # A start is a gap too, as is the first bot's end. To read every thread back would take an hour.
            with opened_store(scene.folder) as store:
                await until(lambda: not store.read(partial(leases.expired, now=time.time())), "a sweep")
                store.write(lambda tx: tx.run(update(schema.threads).values(gap=None)))
            slack.faults.limit_by_tier()
            async with slack.faults.refresh():
                await slack.connected(2)
                await asyncio.sleep(_OVERLAP_SECONDS)
            yield await _fall_due(scene, f"{due} of {count:,} time out, after a refresh", 1, due, count - 1)
            await slack.faults.disconnect(None)
            await slack.connected()
            yield await _fall_due(scene, "The same, after a lost socket", 2, due, count - 2)


async def _fall_due(scene: Scene, title: str, hour: int, due: int, clicked: int) -> Row:
    """Meanwhile a person clicks a card in another thread."""
    card, began = await scene.slack.card(f"job-{clicked}"), time.monotonic()
    expiring = asyncio.create_task(scene.skip(_HOUR + 1))
    await asyncio.sleep(1)
    clicking = time.monotonic()
    await scene.slack.alice.click(card, "Approve")
    click = time.monotonic() - clicking
    await expiring
    seconds = time.monotonic() - began
    endings = Counter(_ending(scene, number) for number in range((hour - 1) * due, hour * due))
    outcome = _ending(scene, clicked)
    figure = ", ".join(f"{count} {ending}" for ending, count in endings.items())
    return Row.judged(
        title,
        f"{figure} in {seconds:.0f} s; a click {outcome} in {milliseconds(click)}",
        "All read first; the click counts",
        endings == {"timed_out": due} and outcome == "approved",
    )


def _ending(scene: Scene, number: int) -> str:
    with opened_store(scene.folder) as store:
        request = store.read(lambda tx: requests.by_key(tx, "local", f"run-{number}", f"job-{number}"))
    if (ending := request.ending) is None:
        return "open"
    return "undelivered" if ending.undelivered else "unread" if ending.comment else ending.outcome
