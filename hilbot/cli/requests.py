"""`hilbot pending`, `cancel` and `reassign`: the requests that are still open."""

import asyncio
import sys
import time
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.access import with_deputies
from ..core.errors import InvalidRequest, NotFound, SetupError
from ..core.masking import visible
from ..core.policy import Policy
from ..core.wire import MAX_TEXT_BYTES
from .terminal import ERROR, moment, print_table, tell

# What `cancel` and `reassign` share: requests by their ids, and the operator's reason.

if TYPE_CHECKING:
    from ..core.request import Request
    from ..store.transaction import Tx

Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="ID", help="From `hilbot pending`. Its start will do.", show_default=False),
]
Reason = Annotated[str | None, typer.Option(help="Why. It goes in the thread and the audit record.")]

_SHORTEST_START = 6


def find_request(tx: "Tx", typed: str) -> "Request":
    """By its whole id, or by a start that no other has."""
    from ..store import requests

    typed = typed.strip()
    if typed.isprintable():
        if found := requests.get(tx, typed):
            return found
        ids = requests.ids_starting_with(tx, typed) if len(typed) >= _SHORTEST_START else []
        if len(ids) > 1:
            raise InvalidRequest(f"Several requests' ids start with {typed!r}. Give the whole id.")
        if ids and (found := requests.get(tx, ids[0])):
            return found
    raise NotFound(
        f"There is no request {typed!r}. Give an id from `hilbot pending`, "
        f"or at least its first {_SHORTEST_START} characters."
    )


def describe(request: "Request") -> str:
    from ..slack.render.cards import summary

    return visible(f"{request.id} ({summary(request, 60)})")


def typed_reason(reason: str | None) -> str | None:
    """A command line can carry bytes that are not text, and that must not get in an operator's way."""
    return (reason or "").strip().encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore") or None


# `hilbot pending`: the requests that are still open, and the approvals that have not been used.

if TYPE_CHECKING:
    from ..core.request import Request

# New columns go last, as scripts count them.
_HEADINGS = ["Asked", "Closes", "Asker", "Run", "Kind", "What", "Link", "Id", "Key", "Age", "State"]


def pending(
    only_open: Annotated[bool, typer.Option("--open", help="Leave out the unused approvals.")] = False,
) -> None:
    """List every open request, oldest first, and then the approvals that have not been used."""
    from ..hub.approvals import unused
    from ..settings import load_settings
    from ..store import requests
    from .access import opened_store

    with opened_store(load_settings()) as store:
        waiting = store.read(requests.all_open) + (
            [] if only_open else store.read(lambda tx: unused(tx, time.time()))
        )
    if not waiting:
        return tell("Nothing is waiting.")
    rows = (_row(request, time.time()) for request in waiting)
    if sys.stdout.isatty():  # No terminal is wide enough for the table.
        print(*map(_paragraph, rows), sep="\n\n")
    else:
        print_table(_HEADINGS, rows)


def _row(request: "Request", now: float) -> list[str]:
    from ..slack.render.cards import summary

    return [
        moment(request.opened_at),
        moment(request.deadline if request.is_open else None),
        request.asker,
        request.run_id,
        request.content.kind,
        summary(request, 100),
        request.card.permalink or ("not in Slack yet" if request.has_card else "no card"),
        request.id,
        request.key or "",
        _age(now - request.opened_at),
        "open" if request.is_open else "approved, unused",
    ]


def _paragraph(row: list[str]) -> str:
    cell = {name: visible(" ".join(text.split())) for name, text in zip(_HEADINGS, row, strict=True)}
    details = (f"{name.lower()} {cell[name]}" for name in ("Asker", "Run", "Key", "Closes") if cell[name])
    first = f"{cell['Id']}  {cell['State']}  asked {cell['Age']} ago"
    return "\n  ".join([first, f"{cell['Kind']}: {cell['What']}", " · ".join(details), cell["Link"]])


def _age(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


# `hilbot cancel`: withdraw requests as the operator.

if TYPE_CHECKING:
    from ..store.transaction import Tx


def cancel(
    ids: Ids = None,
    asker: Annotated[
        str | None,
        typer.Option("--asker", "--token", help="In place of ids: all of this name's, and its grants."),
    ] = None,
    reason: Reason = None,
) -> None:
    """Withdraw open requests, or approvals that have not been used."""
    from ..hub.operators import cut_off
    from ..settings import load_settings
    from .access import opened_store, this_operator

    # An empty name, as from an unset shell variable, would stand for all.
    if bool(ids) == (asker is not None) or (asker is not None and not (asker and asker.isprintable())):
        raise InvalidRequest("Give ids from `hilbot pending`, or --asker with a token's name.")
    failed = False
    with opened_store(load_settings()) as store:
        for request_id in store.read(partial(_chosen, ids=ids or [], asker=asker)):
            try:
                tell(store.write(partial(_cancel, request_id=request_id, reason=typed_reason(reason))))
            except InvalidRequest as error:
                tell(f"hilbot: {error}")
                failed = True
        if asker:
            ended = store.write(lambda tx: cut_off(tx, time.time(), asker, this_operator()))
            tell(f"Voided all unused approvals of {asker}. Ended {ended:,} grant{'s' * (ended != 1)}.")
    if failed:
        raise typer.Exit(ERROR)


def _chosen(tx: "Tx", ids: list[str], asker: str | None) -> list[str]:
    from ..core.request import LOCAL_ASKER
    from ..hub.approvals import unused
    from ..store import requests, tokens

    if not asker:
        found = [find_request(tx, each) for each in ids]
    else:
        found = requests.open_of(tx, asker, "") + [
            each for each in unused(tx, time.time()) if each.asker == asker
        ]
        if not found and asker not in (LOCAL_ASKER, *(token.asker for token in tokens.every(tx))):
            raise NotFound(
                f"{asker!r} has no open request, and no token. `hilbot token list` shows the names."
            )
    return list(dict.fromkeys(request.id for request in found))


def _cancel(tx: "Tx", request_id: str, reason: str | None) -> str:
    from ..hub import operators
    from ..hub.approvals import why_void
    from .access import this_operator

    request = find_request(tx, request_id)
    if request.ending and (not request.awaits_claim or why_void(tx, time.time(), request)):
        how = request.ending.outcome.replace("_", " ")
        if how == "approved" and (request.use or request.claim_grace is None):
            how += ", and its call may have run"
        raise InvalidRequest(f"{describe(request)} was not cancelled. It has already ended: {how}.")
    operators.cancel(tx, time.time(), request, this_operator(), reason)
    return f"Cancelled {describe(request)}."


# `hilbot reassign`: let a deputy decide open requests too.

if TYPE_CHECKING:
    from ..core.request import Request
    from ..hub.hub import Workspace
    from ..store.store import Store
    from ..store.transaction import Tx


def reassign(
    to: Annotated[
        list[str],
        typer.Option(
            "--to", "--approver", metavar="WHO", help="The deputy: a member id or @group. Repeatable."
        ),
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
    from ..hub import operators
    from .access import this_operator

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
    operators.reassign(tx, time.time(), request, deputies, this_operator(), reason)
    return True
