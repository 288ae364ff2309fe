"""`hilbot audit`: the record, for those who check it."""

import functools
import inspect
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, TypeVar

import typer

from ..audit.query import OPTIONS, Breakdown, Grouping, Query, read_period
from ..core.errors import InvalidRequest, SetupError
from ..core.masking import visible
from . import erasure, terminal
from .terminal import ERROR, print_table, progress_bar

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..audit.verify.slack import SlackComparison
    from ..slack.client.identity import Identity
    from ..store.store import Store

BROKEN = 1

T = TypeVar("T")

# How the fields of a query are given on the command line. The rest are text.
_AS_TYPED: dict[object, Any] = {
    list[str]: list[str] | None,
    int | None: int | None,
    Grouping | None: Grouping | None,
}

app = typer.Typer(help="List, count, export and verify the audit record.", no_args_is_help=True)


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    html = "html"


def _with_query_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer each field of `Query` as an option, and pass those that were given to the command as `given`."""
    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "given"]
    offered = {name: option for name, option in OPTIONS.items() if name not in {p.name for p in parameters}}
    for name, (flag, metavar, help) in offered.items():
        declared = Query.model_fields[name].annotation
        limits: dict[str, Any] = {"min": 0, "max": 2**63 - 1} if declared == int | None else {}
        option = typer.Option(flag, metavar=metavar, help=help, case_sensitive=False, **limits)
        typed = _AS_TYPED.get(declared, str | None)
        parameters.append(
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[typed, option]
            )
        )

    @functools.wraps(command)
    def with_options(**options: Any) -> None:
        given = {name: value for name in offered if (value := options.pop(name)) is not None}
        command(given=given, **options)

    # Typer reads a command's options from these two.
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


@app.command("list")
@_with_query_options
def list_records(given: dict[str, Any]) -> None:
    """List records or requests, oldest first. Into a pipe, each is one line of tab-separated cells."""
    from ..audit import listing, words
    from ..audit.history import History
    from ..audit.options import read_query
    from ..audit.stored import Search
    from ..store import audit_write

    with _store() as store, _writing(on_closed_pipe=0):
        query = read_query(store, given, _tell)
        search = Search(store, query, store.read(audit_write.head)[0])
        if query.by == Grouping.request:
            with progress_bar(hidden=sys.stdout.isatty()) as progress:  # There, the rows show the progress.
                requests = (part for part in search.choose(progress) if isinstance(part, History))
                headings = listing.REQUEST_HEADINGS
                _print("requests", requests, headings, listing.request_cells, listing.request_paragraph)
        elif query.asks_about_requests:
            with progress_bar() as progress:
                search.choose_all(progress)
            _print("records", search.records(), listing.HEADINGS, listing.cells, listing.paragraph)
        else:
            _print("records", search.quick_records(), listing.HEADINGS, listing.cells, listing.paragraph)
        if warning := words.doubts(search.matcher.doubts):
            _tell(warning)


def _print(
    noun: str,
    found: Iterator[T],
    headings: Sequence[str],
    cells: Callable[[T], list[str]],
    paragraph: Callable[[T, int], str],
) -> None:
    if (first := next(found, None)) is None:
        _tell(f"No {noun} match.")
    elif sys.stdout.isatty():
        width = shutil.get_terminal_size().columns
        for each in chain([first], found):
            print(paragraph(each, width))
    else:
        print_table(headings, map(cells, chain([first], found)))


@app.command()
@_with_query_options
def export(
    given: dict[str, Any],
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="Only jsonl can be verified later.")
    ] = Format.jsonl,
) -> None:
    """Write the record to stdout. If the chain is broken, it is written all the same, and this exits 1."""
    from ..audit.export import exporter
    from ..audit.options import read_query
    from ..audit.stored import StoredChain

    with _store() as store:
        query = read_query(store, ({"by": Grouping.request} if format == Format.html else {}) | given, _tell)
        if (format, query.by) == (Format.jsonl, Grouping.request):
            _tell(
                "JSONL holds each request's records, so that it verifies. For a row each, use --format csv."
            )
        stored = StoredChain(store)
        with _writing(on_closed_pipe=ERROR), progress_bar(hidden=sys.stdout.isatty()) as progress:
            # As bytes, so that neither the locale nor the platform's line ends change the file.
            pieces = exporter.export(stored, format, query, progress, _tell)
            sys.stdout.buffer.writelines(map(str.encode, pieces))
    if stored.fault:
        _tell(f"FAILED: {stored.fault}\nThe export holds the record as it now is.")
        raise typer.Exit(BROKEN)


@app.command()
@_with_query_options
def stats(
    given: dict[str, Any],
    by: Annotated[Breakdown, typer.Option(case_sensitive=False, help="A row for each.")] = Breakdown.action,
) -> None:
    """Count the cards, the share approved, the time-outs and the time to decide. Most cards come first."""
    from ..audit import words
    from ..audit.history import History
    from ..audit.options import read_query
    from ..audit.stats import HEADINGS, Stats
    from ..audit.stored import Search
    from ..core.wording import counted
    from ..store import audit_write

    found, erased = Stats(by), 0
    with _store() as store, progress_bar() as progress:
        query = read_query(store, given | {"by": Grouping.request}, _tell)
        search = Search(store, query, store.read(audit_write.head)[0])
        for part in search.choose(progress):
            if isinstance(part, History):
                found.add(part)
                erased += 0 if part.opening else len(part.records)
    if found.total.cards or found.total.automatic:
        with _writing(on_closed_pipe=0):
            print_table([by.title(), *HEADINGS], [*found.rows(), ["(all)", *found.total.cells()]])
    else:
        _tell("No requests match.")
    if erased:
        _tell(f"Left out, as erased or unreadable: {counted(erased, 'record')}.")
    if warning := words.doubts(search.matcher.doubts):
        _tell(warning)


@app.command()
def checkpoint() -> None:
    """Verify the chain, and print one line that anchors it. Keep that away from the database."""
    from ..audit.records import Broken
    from ..audit.stored import StoredChain
    from ..audit.verify.verifier import make_checkpoint

    try:
        with _store() as store, progress_bar() as progress:
            made = make_checkpoint(StoredChain(store), progress)
    except Broken as finding:
        _tell(f"FAILED: {finding}\nNo checkpoint was made.")
        raise typer.Exit(BROKEN) from None
    with _writing(on_closed_pipe=ERROR):
        print(made.model_dump_json())


@app.command()
def verify(
    file: Annotated[
        Path | None,
        typer.Argument(help="A JSONL export, or - for stdin. Default: the database."),
    ] = None,
    slack: Annotated[
        bool, typer.Option("--slack", help="Compare with the hashes that the bot posted in Slack.")
    ] = False,
    checkpoint_files: Annotated[
        list[Path] | None,
        typer.Option("--checkpoint", metavar="FILE", help="Compare with these checkpoints. Repeatable."),
    ] = None,
    database: Annotated[
        bool, typer.Option("--database", help="Compare FILE with the database, which proves its filter.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="With --slack, pass over lines posted before this.")
    ] = None,
    skipped: Annotated[
        list[str] | None,
        typer.Option(
            "--skip-thread", metavar="LINK", help="With --slack, pass over this thread. Repeatable."
        ),
    ] = None,
) -> None:
    """Check the record. Exits 0 if it is whole, 1 with the first bad record if not, and 2 on an error."""
    from ..audit.export.jsonl import Export
    from ..audit.records import Broken
    from ..audit.stored import StoredChain
    from ..audit.verify.slack import slack_comparison
    from ..audit.verify.verifier import Slack, read_checkpoints, verify_database, verify_export

    if not slack and (since is not None or skipped):
        raise InvalidRequest("--since and --skip-thread say which of Slack's lines to compare. Add --slack.")
    start = None if since is None else read_period(since, "--since")[0]
    checkpoints = [found for path in checkpoint_files or () for found in read_checkpoints(path)]
    try:
        with ExitStack() as stack:
            stored = StoredChain(stack.enter_context(_store())) if database or file is None else None
            progress, against = stack.enter_context(progress_bar()), None
            if slack:
                comparison = stack.enter_context(slack_comparison(start, skipped or ()))
                against = Slack(comparison, lambda: terminal.run(_read_slack(comparison, progress)))
            if file is not None:
                exported = Export(stack.enter_context(_opened(file)), str(file))
                notes = verify_export(exported, stored, checkpoints, against, progress)
            elif stored is not None:
                notes = verify_database(stored, checkpoints, against, progress)
    except Broken as finding:
        with _writing(on_closed_pipe=BROKEN):
            print(visible(f"FAILED: {finding}"))
        raise typer.Exit(BROKEN) from None
    with _writing(on_closed_pipe=0):
        print(visible("\n".join(notes)))


async def _read_slack(comparison: "SlackComparison", progress: "Progress") -> "Identity":
    from ..settings import load_settings
    from .access import slack_api

    async with slack_api(load_settings()) as (api, identity):
        await comparison.read(api, identity, progress)
    return identity


@contextmanager
def _store() -> Iterator["Store"]:
    from ..settings import load_settings
    from .access import opened_store

    with opened_store(load_settings()) as store:
        yield store


def _opened(path: Path) -> BinaryIO:
    try:
        return sys.stdin.buffer if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise InvalidRequest(f"Cannot read {path}: {error.strerror}. Give a JSONL export.") from None


@contextmanager
def _writing(*, on_closed_pipe: int) -> Iterator[None]:
    """Left alone, a closed pipe would exit 1, which here means a broken chain."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        terminal.discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise typer.Exit(on_closed_pipe) from None
        raise SetupError(f"The output is incomplete: {error.strerror}. Send it somewhere else.") from None


def _tell(text: str) -> None:
    terminal.tell(visible(text))


app.command()(erasure.erase)
app.command()(erasure.prune)
