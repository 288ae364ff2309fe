"""The run that the code inside a `with` block belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..core.protocol import Run
from ..core.wire import checked

enclosing_run: ContextVar[Run | None] = ContextVar("hilbot_run", default=None)
takes_notes: ContextVar[bool] = ContextVar("hilbot_takes_notes", default=True)


@contextmanager
def run_context(
    run_id: str, *, requester: str | None = None, title: str | None = None, thread_ts: str | None = None
) -> Iterator[None]:
    """Put the block's requests, and those of tasks that it starts, in the run `run_id`.

    Args:
        run_id: Names the run. Its requests share a thread.
        requester: The Slack member id of who began it. They cannot approve its calls.
        title: The run's name on its cards.
        thread_ts: An existing thread to ask in.

    Example:
        with run_context(f"ticket-{ticket.id}", requester=ticket.author):
            await agent.run(ticket)
    """
    if requester is None and (outer := enclosing_run.get()):
        requester = outer.requester  # Or a nested run would let the requester approve their own call.
    run = checked(Run, id=run_id, requester=requester, title=title, thread_ts=thread_ts)
    token = enclosing_run.set(run)
    try:
        yield
    finally:
        enclosing_run.reset(token)


@contextmanager
def leaving_notes() -> Iterator[None]:
    """For a call whose decision the agent never sees. The run's notes wait for one that it does."""
    token = takes_notes.set(False)
    try:
        yield
    finally:
        takes_notes.reset(token)
