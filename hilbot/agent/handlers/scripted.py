"""Stand-ins for a person, for tests."""

from collections.abc import Callable, Iterable

from ...core.errors import InputClosed
from .base import HumanInputHandler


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
