"""The options with which `hilbot audit list` and `export` choose what to show."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ..audit.query import Query
    from ..store.store import Store

Runs = Annotated[list[str] | None, typer.Option("--run", metavar="ID", help="A run's id. Repeatable.")]
People = Annotated[
    list[str] | None, typer.Option("--person", metavar="WHO", help="A member id or a name. Repeatable.")
]
Kinds = Annotated[
    list[str] | None,
    typer.Option("--kind", metavar="KIND", help="A kind (approve) or a type (HIL_DECISION). Repeatable."),
]
Since = Annotated[
    str | None,
    typer.Option(
        metavar="DATE",
        help='From the start of 2026-03-31, 2026-03, "2026-03-31 14:30", yesterday or 7d. '
        "UTC, unless it ends in an offset like +02:00.",
    ),
]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="To the end of this month, day or minute.")]
Actions = Annotated[
    list[str] | None,
    typer.Option("--action", metavar="NAME", help="An action, or a pattern like 'drop_*'. Repeatable."),
]
Outcomes = Annotated[
    list[str] | None,
    typer.Option(
        "--outcome",
        metavar="HOW",
        help="How a request ended (approved, rejected, timed_out), whether it ran (succeeded, failed, "
        "unknown) or an exception (edited, self_approved). Repeatable.",
    ),
]
Where = Annotated[
    str | None,
    typer.Option(metavar="CEL", help="A condition on the call as approved, such as 'args.amount > 1000'."),
]
After = Annotated[
    int | None, typer.Option(metavar="SEQ", min=0, max=2**63 - 1, help="Only what came after this record.")
]


class View(StrEnum):
    record = "record"
    request = "request"


By = Annotated[
    View | None,
    typer.Option(
        case_sensitive=False, help="A row for each. Default: request in HTML, and otherwise record."
    ),
]


@dataclass(frozen=True)
class Filters:
    runs: Runs = None
    people: People = None
    kinds: Kinds = None
    since: Since = None
    until: Until = None
    actions: Actions = None
    outcomes: Outcomes = None
    where: Where = None
    after: After = None
    by: By = None

    def query(self, store: "Store", tell: Callable[[str], None]) -> "Query":
        from ..audit.filter_options import read_filter

        given = {name: value for name, value in asdict(self).items() if value is not None and name != "by"}
        return read_filter(store, tell, by=self.by.value if self.by else None, **given)


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Offer each field of `Filters` as an option, and pass them to the command as its `filters`."""
    shared = inspect.signature(Filters).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "filters"]

    @functools.wraps(command)
    def with_options(**options: Any) -> None:
        filters = Filters(**{name: options.pop(name) for name in shared})
        command(filters=filters, **options)

    # Typer reads a command's options from these two.
    parameters = [*own, *shared.values()]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
