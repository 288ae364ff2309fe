"""What `cancel` and `reassign` share: requests by their ids, and the operator's reason."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InvalidRequest, NotFound
from ..core.masking import visible
from ..core.wire import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from ..core.request import Request
    from ..store.transaction import Tx

Ids = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ID]...", help="From `hilbot pending`. Its start will do.", show_default=False),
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
