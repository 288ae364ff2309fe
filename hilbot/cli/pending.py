"""`hilbot pending`: the requests that are still open, and the approvals that have not been used."""

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.masking import visible
from .terminal import moment, print_table, tell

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
        request.owner,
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
