"""What the commands share: output, exit codes and stopping on a signal."""

import asyncio
import os
import signal
import sys
from collections.abc import Coroutine, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NoReturn, TextIO, TypeVar

import typer

from ..core.decision import Decision
from ..core.errors import RunStopped
from ..core.masking import visible

if TYPE_CHECKING:
    from rich.progress import Progress

    from ..agent.connection.connection import Connection

T = TypeVar("T")

_CLOSING_SECONDS = 2.0

REJECTED, ERROR, TIMED_OUT, WITHDRAWN, PENDING, INTERRUPTED = 1, 2, 3, 4, 5, 130


def tell(text: str) -> None:
    try:
        print(text, file=sys.stderr, flush=True)
    except BrokenPipeError:  # A closed stderr must not change the exit code.
        discard(sys.stderr)


def exit_for(decision: Decision[Any]) -> NoReturn:
    """Say why a request got no answer or approval, and exit with the code for that outcome."""
    if decision.source == "stop":
        tell(visible(str(RunStopped(decision.comment or ""))))
        raise typer.Exit(REJECTED)
    words, code = {
        "rejected": (f"Rejected by {decider(decision)}.", REJECTED),
        "timed_out": ("Nobody decided in time.", TIMED_OUT),
    }.get(decision.outcome, ("Withdrawn.", WITHDRAWN))
    tell(f"{words} {visible(decision.comment or '')}".strip())
    raise typer.Exit(code)


def decider(decision: Decision[Any]) -> str:
    if decision.source == "rule":
        return f"the rule “{visible(decision.rule or '')}”"
    return ", ".join(decision.by) or f"a {decision.source}"


def discard(stream: TextIO) -> None:
    """Point a stream at the null device, or Python would flush to the closed pipe again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def moment(at: float | None) -> str:
    return "" if at is None else datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M UTC")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Into a pipe, each row is one line of tab-separated cells, with nothing cut."""
    cells = ([visible(" ".join(cell.split())) for cell in row] for row in rows)
    if not sys.stdout.isatty():
        print(*headings, sep="\t")
        for row in cells:
            print(*row, sep="\t")
        return
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, pad_edge=False)
    for row in cells:
        table.add_row(*map(Text, row))
    Console().print(table)


def progress_bar(*, hidden: bool = False, keeps_stdout: bool = False) -> "Progress":
    """With `keeps_stdout`, what is printed to a terminal meanwhile goes above the bar."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=keeps_stdout and sys.stdout.isatty(),
        disable=hidden or not sys.stderr.isatty(),
    )


def run(work: Coroutine[Any, Any, T], *, on_signal: int = INTERRUPTED) -> T:
    """Ctrl-C and SIGTERM cancel the work, let it clean up, and exit with `on_signal`."""

    async def stoppable() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)
        with suppress(NotImplementedError):  # Windows.
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(stoppable())
    except RunStopped as stop:
        tell(visible(str(stop)))
        raise typer.Exit(WITHDRAWN) from None
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise typer.Exit(on_signal) from None


def run_on_stdio(server: Coroutine[Any, Any, None], connection: "Connection") -> None:
    """Run an MCP server until its client goes, or a signal comes."""

    async def serve() -> None:
        serving = asyncio.create_task(server)
        try:
            await asyncio.shield(serving)
        except asyncio.CancelledError:
            serving.cancel()
            await asyncio.wait([serving], timeout=_CLOSING_SECONDS)
            connection.close()
            # The SDK reads stdin on a thread that cannot be cancelled, and a normal exit would wait for it.
            os._exit(0)

    run(serve(), on_signal=0)
