"""A stop may have been typed while no bot listened, so a run's threads are read back before it goes on."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ...core.errors import Unavailable
from ...store import runs, threads
from ...store.transaction import Tx
from ..hub import Hub
from ..needs import Needs, until_met

T = TypeVar("T")

UNREAD = (
    "hilbot was away, and Slack will not let it read this run's thread, which may hold a stop. "
    "Try again, and if it goes on, run `hilbot doctor`."
)
_ATTEMPTS = 3


async def write_after_read_back(
    hub: Hub,
    run_of: Callable[[Tx], tuple[str, str]],
    work: Callable[[Tx], T],
    *,
    releases: Callable[[T], bool],
) -> T:
    """Run `work` once no reply to the run can be unread. It may raise `Needs` of its own.

    Args:
        run_of: Gives the owner and id of the run.
        releases: Whether a result lets the agent act. If a thread cannot be read, such a result is
            rolled back. Any other stands, as the thread is read before a person's answer counts.
    """
    attempts_left = _ATTEMPTS

    async def read_back(thread_ids: list[str]) -> None:
        nonlocal attempts_left
        await hub.database.write(partial(threads.mark_if_behind, thread_ids=thread_ids))
        were_read = all([await hub.replies.before_call(each) for each in thread_ids])
        attempts_left = attempts_left - 1 if were_read else 0

    def guarded(tx: Tx) -> T:
        run = run_of(tx)
        runs.restore_id(tx, *run)
        behind = threads.behind_in_run(tx, *run)
        if behind and attempts_left:
            raise Needs(partial(read_back, behind))
        result = work(tx)
        if behind and releases(result):
            raise Unavailable(UNREAD)
        return result

    async def transact() -> T:
        await hub.replies.mark_gaps()
        return await hub.database.write_in_group(guarded)

    return await until_met(transact)
