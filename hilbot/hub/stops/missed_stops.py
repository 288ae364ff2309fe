"""A stop may have been typed while no bot listened, so a run's threads are read back before it goes on."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ...core.errors import Unavailable
from ...store import runs, threads
from ...store.transaction import Tx
from ..hub import Hub

T = TypeVar("T")

UNREAD = (
    "hilbot was away, and Slack will not let it read this run's thread, which may hold a stop. "
    "Try again, and if it goes on, run `hilbot doctor`."
)
_ATTEMPTS = 3


class _Behind(Exception):
    def __init__(self, thread_ids: list[str]) -> None:
        self.thread_ids = thread_ids


async def write_after_read_back(
    hub: Hub,
    run_of: Callable[[Tx], tuple[str, str]],
    work: Callable[[Tx], T],
    *,
    releases: Callable[[T], bool],
) -> T:
    """Run `work` once no reply to the run can be unread.

    Args:
        run_of: Gives the owner and id of the run.
        releases: Whether a result lets the agent act. If a thread cannot be read, such a result is
            rolled back. Any other stands, as the thread is read before a person's answer counts.
    """

    def guarded(tx: Tx, *, is_last: bool) -> T:
        run = run_of(tx)
        runs.restore_id(tx, *run)
        behind = threads.behind_in_run(tx, *run)
        if behind and not is_last:
            raise _Behind(behind)
        result = work(tx)
        if behind and releases(result):
            raise Unavailable(UNREAD)
        return result

    for _ in range(_ATTEMPTS):
        await hub.replies.mark_gaps()
        try:
            return await hub.database.write_in_group(partial(guarded, is_last=False))
        except _Behind as behind:
            await hub.database.write(partial(threads.mark_if_behind, thread_ids=behind.thread_ids))
            if not all([await hub.replies.before_call(each) for each in behind.thread_ids]):
                break
    return await hub.database.write_in_group(partial(guarded, is_last=True))
