"""`hilbot runs`: what each active run is doing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from time import sleep
from typing import Annotated

import typer

from ..core.timings import timings
from .terminal import print_table, tell

Row = tuple[str, ...]


def runs(
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on showing what changes, until Ctrl-C.")
    ] = False,
) -> None:
    """List the runs that wait for a person, or did anything in the last hour."""
    from rich.console import Console

    from ..audit.runs import HEADINGS, active_runs
    from ..settings import load_settings
    from .access import opened_store

    with opened_store(load_settings()) as store, suppress(KeyboardInterrupt):
        if not (rows := active_runs(store)):
            tell("No run has been active in the last hour.")
        if not follow:
            if rows:
                print_table(HEADINGS, rows)
            return
        changes = _changes(partial(active_runs, store))
        if sys.stdout.isatty():
            for _, rows in changes:
                Console().clear()
                print_table(HEADINGS, rows)
        else:
            print_table(HEADINGS, (row for new, _ in changes for row in new))


def _changes(look: Callable[[], list[Row]]) -> Iterator[tuple[list[Row], list[Row]]]:
    """Each time that the table changes: its new rows, and all of it."""
    before: set[Row] = set()
    while True:
        if set(rows := look()) != before:
            yield [row for row in rows if row not in before], rows
        before = set(rows)
        sys.stdout.flush()
        sleep(timings.following)
