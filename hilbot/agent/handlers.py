"""The handler interface, the handler for a web page, and stand-ins for a person in tests."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from ..core.errors import HilbotError, InputClosed, InputTimeout, InvalidRequest, quoted
from .blocking import Turns, overlook_error

# The handler interface, and the handler for a web page.


class HumanInputHandler(ABC):
    """A way to put a question to a person."""

    @abstractmethod
    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        """Show `prompt`, and return the answer."""


def check_handler(handler: object) -> None:
    if isinstance(handler, type) or not callable(getattr(handler, "get_input", None)):
        raise InvalidRequest(
            f'{quoted(handler)} is not a handler. Give SlackHandler("#channel"), ConsoleHandler(), '
            "or an object with an async get_input(prompt, choices)."
        )


async def input_within(
    timeout: float | None, handler: HumanInputHandler, prompt: str, choices: list[str] | None = None
) -> str:
    """Keep the deadline for a handler that has none of its own."""
    try:
        async with asyncio.timeout(timeout):
            answer: object = await handler.get_input(prompt, choices)
    except TimeoutError as error:
        raise InputTimeout("Nobody answered in time.") from error
    if not isinstance(answer, str):
        raise HilbotError(f"The answer is of type {type(answer).__name__}. Make the handler return a string.")
    return answer


class JsonSocket(Protocol):
    async def send_json(self, data: Any, /) -> object: ...

    async def receive_json(self) -> Any: ...


class WebUIHandler(HumanInputHandler):
    """Asks over a WebSocket, such as aiohttp's or Starlette's.

    Replies do not name their question, so questions are sent one at a time.
    """

    def __init__(self, ws: JsonSocket) -> None:
        self.ws = ws
        self._turns = Turns()
        self._receiving: asyncio.Future[Any] | None = None

    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        async with self._turns.take():
            if self._receiving and self._receiving.done():
                self._receiving = None  # A late reply to a question that was given up.
            await self.ws.send_json({"type": "input_request", "prompt": prompt, "choices": choices})
            if self._receiving is None:
                self._receiving = asyncio.ensure_future(self.ws.receive_json())
                # The socket may close when no question is left to hear of it.
                self._receiving.add_done_callback(overlook_error)
            reply = await asyncio.shield(self._receiving)
            self._receiving = None
        value = reply.get("value") if isinstance(reply, dict) else None
        if value is None:
            raise HilbotError('The reply from the page has no value. Send {"value": "the answer"}.')
        return str(value)


# Stand-ins for a person, for tests.


class AutoApproveHandler(HumanInputHandler):
    """Gives the first choice, or "approved"."""

    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        return choices[0] if choices else "approved"


def scripted_inputs(lines: Iterable[str]) -> Callable[[str], str]:
    """An `input_fn` for `Supervisor` that types `lines` in order."""
    remaining = iter(lines)

    def type_next(prompt: str) -> str:
        line = next(remaining, None)
        if line is None:
            raise InputClosed('The scripted inputs ran out. End the script with "continue" or "stop".')
        return line

    return type_next
