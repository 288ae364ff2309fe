"""`hilbot audit`: the record, for those who check it."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, TypeVar

import typer

from ..core.errors import InvalidRequest, SetupError
from ..core.masking import visible
from . import erase, terminal
from .audit_filters import Filters, View, with_filters
from .terminal import ERROR, print_table, progress_bar

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..audit.verify.slack import SlackComparison
    from ..slack.client.identity import Identity
    from ..store.store import Store

BROKEN = 1

T = TypeVar("T")

app = typer.Typer(help="List, export and verify the audit record.", no_args_is_help=True)


class Format(StrEnum):
    jsonl = "jsonl"
    csv = "csv"
    html = "html"


@app.command("list")
@with_filters
def list_records(filters: Filters) -> None:
    """List records or requests, oldest first. Into a pipe, each is one line of tab-separated cells."""
    from ..audit import listing
    from ..audit.history import History
    from ..audit.ledger import loaded
    from ..audit.query import Query
    from ..audit.stored_chain import search, with_card_links
    from ..store import audit_read

    with _store() as store, _writing(on_closed_pipe=0), ExitStack() as stack:
        query, by = filters.query(store, _tell), filters.by
        if by != View.request and not query.asks_about_requests:
            found = listing.with_stored_context(store, with_card_links(store, search(store, query)))
            return _print("records", found, listing.HEADINGS, listing.cells, listing.paragraph)
        progress = stack.enter_context(progress_bar())
        total = None if query.runs else store.read(audit_read.extent).rows
        every = progress.track(search(store, Query(runs=query.runs)), total, description="Reading records")
        ledger = stack.enter_context(loaded(store, with_card_links(store, every), query, progress))
        if sys.stdout.isatty():
            progress.stop()  # The rows now show the progress.
        if by == View.request:
            requests = (part for part in ledger.choose() if isinstance(part, History))
            _print(
                "requests",
                requests,
                listing.REQUEST_HEADINGS,
                listing.request_cells,
                listing.request_paragraph,
            )
        else:
            found = (record for record in ledger.marked() if not record.is_omitted)
            _print("records", found, listing.HEADINGS, listing.cells, listing.paragraph)
        if warning := ledger.matcher.warning:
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
@with_filters
def export(
    filters: Filters,
    format: Annotated[
        Format, typer.Option(case_sensitive=False, help="Only jsonl can be verified later.")
    ] = Format.jsonl,
) -> None:
    """Write the record to stdout. If the chain is broken, it is written all the same, and this exits 1."""
    from ..audit.export import exporter
    from ..audit.stored_chain import StoredChain

    with _store() as store:
        by = filters.by or (View.request if format == Format.html else None)
        query = replace(filters, by=by).query(store, _tell)
        if (format, by) == (Format.jsonl, View.request):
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
def checkpoint() -> None:
    """Verify the chain, and print one line that anchors it. Keep that away from the database."""
    from ..audit.stored_chain import StoredChain
    from ..audit.verify.chain import Broken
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
    from ..audit.dates import read_period
    from ..audit.export.jsonl import Export
    from ..audit.stored_chain import StoredChain
    from ..audit.verify.chain import Broken
    from ..audit.verify.checkpoints import read_checkpoints
    from ..audit.verify.slack import slack_comparison
    from ..audit.verify.verifier import Slack, verify_database, verify_export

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


app.command()(erase.erase)
app.command()(erase.prune)
