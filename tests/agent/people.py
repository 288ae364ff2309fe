"""A user's own handler."""

import asyncio

from hilbot import HumanInputHandler

SILENCE = object()


class Answers(HumanInputHandler):
    """Gives its answers in order, and keeps what it was asked."""

    def __init__(self, *answers):
        self._answers = list(answers)
        self.prompts, self.choices = [], []

    async def get_input(self, prompt, choices=None):
        self.prompts.append(prompt)
        self.choices.append(choices)
        answer = self._answers.pop(0)
        return await asyncio.Future() if answer is SILENCE else answer
