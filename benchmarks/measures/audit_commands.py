"""The time and peak memory of `hilbot audit verify`, `export` and `list`, run as at a terminal."""

import asyncio
import os
import pty
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from hilbot.settings import isolated_environment

from ..hilbot_setups import HILBOT
from ..processes import MIB, Child, NotMeasured, running
from ..report import Row, tell

COMMANDS = {
    "verify": ["verify"],
    "export": ["export", "--format=jsonl"],
    "list --by request": ["list", "--by=request"],
    "export --by request --format csv": ["export", "--by=request", "--format=csv"],
    "export --by request --format html": ["export", "--by=request", "--format=html"],
}
# How much more each event may cost in a log ten times as long, and the whole command may hold.
LINEAR, FLAT = 1.25, 1.1
_MOST_EVENTS_A_REQUEST = 5
_BAR = re.compile("[━╸╺█]{5}")


@dataclass(frozen=True)
class Reading:
    events: int
    seconds: float
    peak_mib: float
    drew_a_bar: bool


class Readings:
    """Taken at three sizes. The smallest gives the cost of starting, which would hide a steeper growth."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._taken: dict[str, list[Reading]] = {name: [] for name in COMMANDS}
        self._errors: dict[str, NotMeasured] = {}

    async def take(self, events: int) -> None:
        for name in COMMANDS:
            try:
                tell(f"hilbot audit {name}")
                self._taken[name].append(await _read_log(name, self._folder, events))
            except NotMeasured as error:
                self._errors[name] = error

    def rows(self) -> Iterator[Row]:
        for name, taken in self._taken.items():
            if name in self._errors:
                yield Row.failed(f"`audit {name}`", self._errors[name])
            else:
                yield from rows_of(name, taken)


def rows_of(name: str, taken: list[Reading]) -> Iterator[Row]:
    start, short, long = taken
    title = f"`audit {name}`, {short.events:,} then {long.events:,} events"
    each = [(run.seconds - start.seconds) / (run.events - start.events) for run in (short, long)]
    seconds = f"{short.seconds:.1f} s, {long.seconds:.1f} s"
    if min(each) > 0:
        yield Row.compared(f"{title}: time", seconds, each[1] / each[0], LINEAR, "for each event")
    else:
        yield Row.failed(f"{title}: time", NotMeasured(f"{seconds}: lost in the noise of starting."))
    memory = f"{short.peak_mib:.0f} MiB, {long.peak_mib:.0f} MiB"
    yield Row.compared(f"{title}: memory", memory, long.peak_mib / short.peak_mib, FLAT, "at peak")
    bar = long.drew_a_bar
    yield Row.judged(f"`audit {name}`: progress bar", "drawn" if bar else "none", "drawn", bar)


async def _read_log(name: str, folder: Path, events: int) -> Reading:
    least = events if name == "export" else 0 if name == "verify" else events // _MOST_EVENTS_A_REQUEST
    return await run_at_a_terminal(COMMANDS[name], folder, events, least=least)


async def run_at_a_terminal(
    arguments: list[str], folder: Path, events: int, code: int = 0, *, least: int = 0, **settings: str
) -> Reading:
    """It must exit with `code`, and write at least `least` lines."""
    name, command = arguments[0], [*HILBOT, "audit", *arguments]
    variables = isolated_environment(folder) | {"TERM": "xterm", "LANG": "C.UTF-8"} | settings
    screen, terminal = pty.openpty()
    watching = asyncio.create_task(asyncio.to_thread(_all_shown_on, screen))
    began = time.monotonic()
    try:
        async with running(f"hilbot audit {name}", command, folder, variables, stderr=terminal) as child:
            peak, lines = await asyncio.gather(_peak_mib(child), _count_lines(child))
            seconds = time.monotonic() - began
    finally:
        os.close(terminal)
        shown = await watching
    if child.process.returncode != code:
        last_words = " ".join(re.sub(r"\x1b\[[\d;?]*\w|[─-╿]", "", shown).split())[-120:]
        raise NotMeasured(f"It exited with {child.process.returncode}: {last_words}")
    if lines < least:
        raise NotMeasured(f"It wrote {lines:,} lines for {events:,} events.")
    return Reading(events, seconds, peak, bool(_BAR.search(shown)))


async def _peak_mib(child: Child) -> float:
    """Sampled, because on Linux a child's `ru_maxrss` starts from its parent's."""
    peak = 0
    with suppress(psutil.NoSuchProcess):
        usage = child.usage
        while child.process.returncode is None:
            peak = max(peak, usage.memory_info().rss)
            await asyncio.sleep(0.01)
    await child.process.wait()
    return peak / MIB


async def _count_lines(child: Child) -> int:
    lines = 0
    while chunk := await child.process.stdout.read(MIB):
        lines += chunk.count(b"\n")
    return lines


def _all_shown_on(screen: int) -> str:
    shown = bytearray()
    with suppress(OSError):  # Linux's way to say that the other end has closed.
        while chunk := os.read(screen, MIB):
            shown += chunk
    os.close(screen)
    return shown.decode(errors="replace")
