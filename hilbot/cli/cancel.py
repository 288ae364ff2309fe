"""`hilbot cancel`: withdraw requests as the operator."""

import time
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InvalidRequest, NotFound
from .request_ids import Ids, Reason, describe, find_request, typed_reason
from .terminal import ERROR, tell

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
    from ..hub.operator.operating import cut_off
    from ..settings import load_settings
    from .access import opened_store
    from .actor import this_operator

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
    from ..core.request import LOCAL_OWNER
    from ..hub.approvals import unused
    from ..store import requests, tokens

    if not asker:
        found = [find_request(tx, each) for each in ids]
    else:
        found = requests.open_of(tx, asker, "") + [
            each for each in unused(tx, time.time()) if each.owner == asker
        ]
        if not found and asker not in (LOCAL_OWNER, *(token.owner for token in tokens.every(tx))):
            raise NotFound(
                f"{asker!r} has no open request, and no token. `hilbot token list` shows the names."
            )
    return list(dict.fromkeys(request.id for request in found))


def _cancel(tx: "Tx", request_id: str, reason: str | None) -> str:
    from ..hub.approvals import why_void
    from ..hub.operator import operating
    from .actor import this_operator

    request = find_request(tx, request_id)
    if request.ending and (not request.awaits_claim or why_void(tx, time.time(), request)):
        how = request.ending.outcome.replace("_", " ")
        if how == "approved" and (request.use or request.claim_grace is None):
            how += ", and its call may have run"
        raise InvalidRequest(f"{describe(request)} was not cancelled. It has already ended: {how}.")
    operating.cancel(tx, time.time(), request, this_operator(), reason)
    return f"Cancelled {describe(request)}."
