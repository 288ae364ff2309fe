"""A call's whole life, in four steps. Start reading here.

    agent   open_call ──▶ a rule, a grant or a stop decides at once, or a card is queued
    person  decide    ──▶ approved or rejected, and the agent is woken
    agent   claim     ──▶ the approval's one use, if it still holds
    agent   report    ──▶ how the call ended

Each step is one transaction, and a call that is allowed at once is claimed in its opening. A function
of `core` works out a `Change` with no I/O, and `commit` stores the new state, its audit records and its Slack
messages together. `delivery` sends those messages afterwards.
`agents.py` and `people.py` are the callers: they check who is asking, and find the request.

A click goes from `on_click` in `slack/inbound/clicks.py` to `act` in `people.py`, and so to `decide`. Its
commit has the `Feed` in `hub.py` wake `get` in `agents.py`, where the agent's call has been waiting.
"""

from collections.abc import Callable
from typing import TypeVar

from ..core import lifecycle, sealing, transitions
from ..core.actions import Attempt
from ..core.change import Change
from ..core.errors import HilbotError
from ..core.protocol import NewRequest
from ..core.request import Request
from ..core.results import Claim, Result
from ..store.transaction import Tx
from . import approvals, notes
from .commit import commit
from .door import Door
from .hub import Channel, Hub
from .keys import CallIdentity, take_key_back
from .opening import Opening
from .stops import end_if_stopped, write_after_read_back

T = TypeVar("T", bound=Request | None)


async def open_call(
    hub: Hub,
    asker: str,
    channel: Channel,
    new: NewRequest,
    lease: str | None,
    only_if_allowed: bool = False,
    person: str | None = None,
) -> Request:
    """Mask and judge the call at the door, and then store it. A known id or key rejoins its request."""
    door = Door(hub, asker)
    identity = await CallIdentity.of(door, channel, new)
    masked = {"run": door.run(new.run), "content": identity.content, "attachments": identity.attachments}
    opening = Opening(
        hub, asker, channel, new.model_copy(update=masked), identity, lease, only_if_allowed, person
    )

    def releases(found: Request | None) -> bool:
        return found is not None and (found.is_unused or found.is_claimed_by(new.claim))

    async def write(work: Callable[[Tx], T]) -> T:
        return await write_after_read_back(hub, lambda _: (asker, new.run.id), work, releases=releases)

    try:
        await opening.prepare()
    except HilbotError:
        # A decision stands even if its requester can no longer be looked up.
        if rejoined := await write(opening.rejoin):
            return rejoined
        raise
    return await write(opening.store)


def decide(tx: Tx, hub: Hub, request: Request, attempt: Attempt) -> Change:
    """Judge a click, a modal or a typed reply. The caller commits it, once a reply's files are in it."""
    change = _begin(tx, hub, request)
    transitions.apply(change, attempt)
    sealing.seal_answers(request, hub.pepper)
    return change


def claim(tx: Tx, hub: Hub, request: Request, use: Claim) -> Request:
    """Take the approval's one use. The agent makes the call only if its token is then on the request."""
    change = _begin(tx, hub, request)
    approvals.release(tx, change.now, request, hub.policy_file)
    if not approvals.was_taken_back(request):
        lifecycle.claim(change, use)
    if change.changed:
        commit(tx, change)
    return request


def report(tx: Tx, hub: Hub, request: Request, result: Result, sealed: sealing.Sealed) -> Request:
    """Record how the claimed call ended."""
    change = _begin(tx, hub, request)
    lifecycle.report(change, result)
    if change.superseded:
        request.sealed = sealing.with_new_output(request.sealed, sealed)
    if change.changed:
        commit(tx, change)
        if request.use and request.use.status == "succeeded":
            take_key_back(tx, request, change.now)
        # The agent sees no decision of a refused submission, or of a call that it gave up.
        if request.not_accepted is not None or result.status == "abandoned":
            notes.give_back(tx, request.asker, request.run_id, request.id)
    return request


def withdraw(tx: Tx, hub: Hub, request: Request) -> Request:
    """The other way for a life to end: the agent no longer waits."""
    change = _begin(tx, hub, request)
    lifecycle.withdraw(change, "The agent withdrew it.")
    if change.changed:
        commit(tx, change)
    return request


def _begin(tx: Tx, hub: Hub, request: Request) -> Change:
    """A stop is in force before it has reached each of its requests."""
    now = hub.clock()
    return Change(end_if_stopped(tx, now, request), now)
