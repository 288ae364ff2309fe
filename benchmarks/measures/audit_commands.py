"""The time and peak memory of `hilbot audit verify`, `export` and `list`, run as at a terminal."""

import asyncio
import os
import pty
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil

from hilbot.settings import isolated_environment

from ..hilbot_setups import HILBOT
from ..processes import MIB, Child, NotMeasured, running
from ..report import Row, tell

COMMANDS = [
    "audit verify",
    "audit export",
    "audit list --by request",
    "audit export --by request --format csv",
    "audit export --by request --format html",
    "policy replay",
]
_DRAFT = '[[allow]]\nname = "deploys"\naction = "deploy-*"\nwhen = "args.region == \'eu\'"\n'
# How much more each event may cost in a log ten times as long, and the whole command may hold.
LINEAR, FLAT = 1.25, 1.1
_RUNS = 3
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
                tell(f"hilbot {name}")
                await add_best(self._taken[name], partial(_read_log, name, self._folder, events))
            except NotMeasured as error:
                self._errors[name] = error

    def rows(self) -> Iterator[Row]:
        for name, taken in self._taken.items():
            if name in self._errors:
                yield Row.failed(f"`{name}`", self._errors[name])
            else:
                yield from rows_of(name, taken)


async def add_best(taken: list[Reading], run: Callable[[], Awaitable[Reading]]) -> None:
    """Noise only adds time, so the quickest of several runs counts.

    The long log is not read again once its time is linear, as a quicker run could not change that.
    """
    taken.append(await run())
    for _ in range(_RUNS - 1):
        if len(taken) == 3 and (each := _each_event(taken))[1] <= LINEAR * each[0]:
            return
        taken[-1] = min(taken[-1], await run(), key=lambda reading: reading.seconds)


def _each_event(taken: list[Reading]) -> list[float]:
    start, *longer = taken
    return [(run.seconds - start.seconds) / (run.events - start.events) for run in longer]


def rows_of(name: str, taken: list[Reading]) -> Iterator[Row]:
    _, short, long = taken
    title = f"`{name}`, {short.events:,} then {long.events:,} events"
    each = _each_event(taken)
    seconds = f"{short.seconds:.1f} s, {long.seconds:.1f} s"
    if min(each) > 0:
        yield Row.compared(f"{title}: processor time", seconds, each[1] / each[0], LINEAR, "for each event")
    else:
        yield Row.failed(
            f"{title}: processor time", NotMeasured(f"{seconds}: lost in the noise of starting.")
        )
    memory = f"{short.peak_mib:.0f} MiB, {long.peak_mib:.0f} MiB"
    yield Row.compared(f"{title}: memory", memory, long.peak_mib / short.peak_mib, FLAT, "at peak")
    bar = long.drew_a_bar
    yield Row.judged(f"`{name}`: progress bar", "drawn" if bar else "none", "drawn", bar)


async def _read_log(name: str, folder: Path, events: int) -> Reading:
    (draft := folder / "draft.toml").write_text(_DRAFT)
    extra = {"audit export": ["--format=jsonl"], "policy replay": [str(draft)]}.get(name, [])
    least = events if name == "audit export" else events // _MOST_EVENTS_A_REQUEST if "--by" in name else 0
    return await run_at_a_terminal([*name.split(), *extra], folder, events, least=least)


async def run_at_a_terminal(
    arguments: list[str], folder: Path, events: int, code: int = 0, *, least: int = 0, **settings: str
) -> Reading:
    """It must exit with `code`, and write at least `least` lines."""
    name, command = " ".join(arguments[:2]), [*HILBOT, *arguments]
    variables = isolated_environment(folder) | {"TERM": "xterm", "LANG": "C.UTF-8"} | settings
    screen, terminal = pty.openpty()
    watching = asyncio.create_task(asyncio.to_thread(_all_shown_on, screen))
    try:
        async with running(f"hilbot {name}", command, folder, variables, stderr=terminal) as child:
            (seconds, peak), lines = await asyncio.gather(_usage(child), _count_lines(child))
    finally:
        os.close(terminal)
        shown = await watching
    if child.process.returncode != code:
        last_words = " ".join(re.sub(r"\x1b\[[\d;?]*\w|[─-╿]", "", shown).split())[-120:]
        raise NotMeasured(f"It exited with {child.process.returncode}: {last_words}")
    if lines < least:
        raise NotMeasured(f"It wrote {lines:,} lines for {events:,} events.")
    tell(f"{seconds:.1f} s of processor time, and {peak:.0f} MiB")
    return Reading(events, seconds, peak, bool(_BAR.search(shown)))


async def _usage(child: Child) -> tuple[float, float]:
    """Processor seconds and peak MiB. Sampled, as on Linux a child inherits its parent's `ru_maxrss`."""
    seconds = peak = 0
    with suppress(psutil.NoSuchProcess):
        usage = child.usage
        while child.process.returncode is None:
            seconds, peak = sum(usage.cpu_times()[:2]), max(peak, usage.memory_info().rss)
            await asyncio.sleep(0.01)
    await child.process.wait()
    return seconds, peak / MIB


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
