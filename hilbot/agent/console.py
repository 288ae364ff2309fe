"""Asking on the terminal."""

import asyncio
import os
import select
import stat
import sys
from contextlib import suppress
from typing import TextIO

from ..core.errors import InputClosed
from ..core.masking import visible
from ..core.replies import read_choice
from .blocking import BlockingReader, Turns
from .handlers import HumanInputHandler

# Reading answers from stdin, so that a question which is given up takes no later answer with it.


def show(text: str) -> None:
    # An agent's escape codes could otherwise repaint what the person is reading.
    print(visible(text), end="", file=sys.stderr, flush=True)


class StandardInput:
    """The process has one stdin, so every handler reads it through one of these."""

    def __init__(self) -> None:
        self.turns = Turns()
        self._stream: TextIO | None = None
        self._reader = BlockingReader()
        self._given_up = False

    async def ask(self, text: str) -> str:
        stream = sys.stdin
        if stream is not self._stream:
            self._stream, self._reader, self._given_up = stream, BlockingReader(), False
        try:
            line = "" if stream is None or stream.closed else await self._ask(stream, text)
        except (OSError, UnicodeError) as error:
            raise InputClosed(f"Cannot read stdin ({error}). Use a terminal, or another handler.") from error
        if not line:
            raise InputClosed("stdin ended before an answer came. Use a terminal, or another handler.")
        return line.strip()

    async def _ask(self, stream: TextIO, text: str) -> str:
        if self._given_up and self._drop_late_answer(stream):
            show("\nAn answer came after its question had ended, so it was ignored.")
        show(text)
        self._given_up, begun = True, ""
        if not self._reader.is_busy and _can_be_watched(stream):
            # A blocked read cannot be cancelled, and would take the program's own next `input()`.
            begun = "" if stream.isatty() or _is_readable(stream) else _line_at_hand(stream)
            if not begun:
                await _until_readable(stream)
        line = begun if begun.endswith("\n") else begun + await self._reader.read(stream.readline)
        self._given_up = False
        return line

    def _drop_late_answer(self, stream: TextIO) -> bool:
        """A "yes" that was meant for the last question must not answer this one."""
        dropped = self._reader.drop_late_answer()
        if dropped or self._reader.is_busy or not _can_be_watched(stream):
            return dropped
        if not stream.isatty():
            return bool(_line_at_hand(stream))
        import termios

        was_entered = _is_readable(stream)
        termios.tcflush(stream, termios.TCIFLUSH)  # Half a line goes too.
        return was_entered


def _can_be_watched(stream: TextIO) -> bool:
    """Terminals, pipes and sockets can, except on Windows. Files never keep a reader waiting."""
    try:
        mode = os.fstat(stream.fileno()).st_mode
    except (OSError, AttributeError, TypeError):  # A stand-in, such as a StringIO.
        return False
    return sys.platform != "win32" and (stream.isatty() is True or stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _is_readable(stream: TextIO) -> bool:
    return bool(select.select([stream], [], [], 0)[0])


def _line_at_hand(stream: TextIO) -> str:
    """What can be read at once. That includes lines in Python's buffer, which `select` cannot see."""
    was_blocking = os.get_blocking(stream.fileno())
    os.set_blocking(stream.fileno(), False)
    try:
        with suppress(BlockingIOError):
            return stream.readline()
        return ""
    finally:
        os.set_blocking(stream.fileno(), was_blocking)


async def _until_readable(stream: TextIO) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(stream, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(stream)


_STDIN = StandardInput()


class ConsoleHandler(HumanInputHandler):
    """Asks on stderr and reads stdin. After an invalid choice, `strict=False` takes the first."""

    def __init__(self, *, strict: bool = True) -> None:
        self.strict = strict

    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        async with _STDIN.turns.take():
            if not choices:
                return await _STDIN.ask(f"\n{prompt}\n> ")
            menu = f"Choices: {', '.join(choices)}\n> "
            answer = await _STDIN.ask(f"\n{prompt}\n{menu}")
            while (choice := read_choice(answer, choices)) is None:
                if not self.strict:
                    show(f"That is not a choice. Taking the first: {choices[0]}\n")
                    return choices[0]
                answer = await _STDIN.ask(f"That is not a choice.\n{menu}")
            return choice
