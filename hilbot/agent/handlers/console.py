"""Asking on the terminal."""

from ...core.replies import read_choice
from .base import HumanInputHandler
from .stdin import StandardInput, show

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
