"""Asking on the terminal."""

import asyncio
import sys
from typing import TextIO

from ..core.grammar import read_choice
from ..core.masking import visible
from .handlers import HumanInputHandler, InputClosed
from .threads import BlockingReader, Turns


class _StandardInput:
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
            line = "" if stream is None or stream.closed else await self._read(stream, text)
        except OSError as error:
            raise InputClosed(f"Cannot read stdin ({error}). Use a terminal, or another handler.") from error
        if not line:
            raise InputClosed("stdin ended before an answer came. Use a terminal, or another handler.")
        return line.strip()

    async def _read(self, stream: TextIO, text: str) -> str:
        if sys.platform != "win32" and stream.isatty() is True:
            import termios

            if self._given_up:
                termios.tcflush(stream, termios.TCIFLUSH)  # What was typed since is for the old question.
            _show(text)
            self._given_up = True
            await _line_typed(stream)
            self._given_up = False
            return stream.readline()
        self._reader.drop_late_answer()
        _show(text)
        return await self._reader.read(stream.readline)


async def _line_typed(terminal: TextIO) -> None:
    """Wait without reading, so that a time-out leaves nothing behind to take the program's own input."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(terminal, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(terminal)


def _show(text: str) -> None:
    # An agent's escape codes could otherwise repaint what the person is reading.
    print(visible(text), end="", file=sys.stderr, flush=True)


_STDIN = _StandardInput()


class ConsoleHandler(HumanInputHandler):
    """Asks on stderr and reads stdin. An invalid choice gives the first, unless `strict` asks again."""

    def __init__(self, *, strict: bool = False) -> None:
        self.strict = strict

    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        async with _STDIN.turns.take():
            if not choices:
                return await _STDIN.ask(f"\n{prompt}\n> ")
            menu = f"Choices: {', '.join(choices)}\n> "
            answer = await _STDIN.ask(f"\n{prompt}\n{menu}")
            while (choice := read_choice(answer, choices)) is None:
                if not self.strict:
                    _show(f"That is not a choice. Taking the first: {choices[0]}\n")
                    return choices[0]
                answer = await _STDIN.ask(f"That is not a choice.\n{menu}")
            return choice
