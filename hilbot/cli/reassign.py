"""`hilbot reassign`: let a deputy decide open requests too."""

import asyncio
import time
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InvalidRequest, NotFound, SetupError
from ..core.policy.deputies import with_deputies
from ..core.policy.model import Policy
from .request_ids import Ids, Reason, describe, find_request, typed_reason
from .terminal import ERROR, tell

if TYPE_CHECKING:
    from ..core.request import Request
    from ..hub.hub import Workspace
    from ..store.store import Store
    from ..store.transaction import Tx


def reassign(
    to: Annotated[
        list[str], typer.Option("--to", "--approver", help="The deputy: a member id or @group. Repeatable.")
    ],
    ids: Ids = None,
    absent: Annotated[
        str | None, typer.Option("--for", help="In place of ids: all that name this member id or @group.")
    ] = None,
    reason: Reason = None,
) -> None:
    """Add a deputy to open requests. Those who could decide still can, and the quorum stays."""
    from ..settings import load_settings
    from ..slack.directory.people import People
    from ..slack.directory.workspace import SlackWorkspace
    from ..store import requests
    from .access import opened_store, slack_api

    if bool(ids) == (absent is not None):
        raise InvalidRequest("Give ids from `hilbot pending`, or --for with the approver who is away.")
    if not all(name.strip() for name in (*to, absent) if name is not None):
        raise InvalidRequest("--to and --for take a member id or @group, and one of them is empty.")
    settings = load_settings()

    async def run(store: "Store") -> list[bool]:
        async with slack_api(settings) as (api, identity):
            workspace = SlackWorkspace(api, People(api, identity))
            deputies = list((await workspace.with_ids(Policy(to))).approvers)
            if absent is None:
                chosen = store.read(lambda tx: [find_request(tx, each) for each in ids or ()])
            else:
                (name,) = (await workspace.with_ids(Policy([absent]))).approvers
                chosen = [each for each in store.read(requests.all_open) if _names(each, name)]
            if not chosen:
                raise NotFound(f"No open request names {absent}. For one of a group, give the group.")
            return [await _add(store, workspace, each, deputies, typed_reason(reason)) for each in chosen]

    with opened_store(settings) as store:
        if not all(asyncio.run(run(store))):
            raise typer.Exit(ERROR)


def _names(request: "Request", name: str) -> bool:
    return any(name in (*policy.approvers, *policy.escalate_to) for policy in request.policies)


async def _add(
    store: "Store", workspace: "Workspace", request: "Request", deputies: list[str], reason: str | None
) -> bool:
    """Say what became of one request. False if it is left without the deputies."""
    try:
        await _check(workspace, request, deputies)
        named = {deputy: deputy for deputy in deputies} | workspace.known_names(deputies)
        added = store.write(partial(_store, checked=request, deputies=named, reason=reason))
    except (InvalidRequest, SetupError) as error:
        tell(f"hilbot: {describe(request)} was not reassigned. {error}")
        return False
    tell(f"{', '.join(deputies)} may {'now' if added else 'already'} decide {describe(request)}.")
    return True


async def _check(workspace: "Workspace", request: "Request", deputies: list[str]) -> None:
    """A deputy whom the card would refuse must not pass for cover."""
    if not request.is_open:
        return
    if request.channel.startswith("D"):
        raise InvalidRequest("It is in a direct message, which nobody else can see. Cancel it, and ask anew.")
    channel = await workspace.channel(request.channel, joined=False)
    barred = request.requester if request.content.bars_requester else None
    for deputy in deputies:
        only_them = Policy([deputy], allow_self_approval=True, allow_guests=True, allow_external=True)
        policies = [*with_deputies(request.policies, [deputy]), only_them]
        if not await workspace.count_deciders(policies, channel, barred, 1):
            raise InvalidRequest(
                f"{deputy} could not decide it. A deputy must be able to see the channel, and must not be "
                "its requester, a guest or an outsider, unless its policies allow that."
            )


def _store(tx: "Tx", checked: "Request", deputies: dict[str, str], reason: str | None) -> bool:
    from ..hub.operator import operating
    from .actor import this_operator

    request = find_request(tx, checked.id)
    if not request.is_open:
        raise InvalidRequest("It has already ended.")
    if request.revision != checked.revision:
        raise InvalidRequest("It has just changed. Look at its card, and try again.")
    if (
        set(deputies) <= set(request.deputies)
        and with_deputies(request.policies, list(deputies)) == request.policies
    ):
        return False
    operating.reassign(tx, time.time(), request, deputies, this_operator(), reason)
    return True
