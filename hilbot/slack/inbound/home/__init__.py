"""App Home and the slash command: what waits for a person, and deciding it from there."""

from collections.abc import Mapping
from typing import Any

from ....hub.waiting import Waiting
from ...directory.visibility import Visibility
from ...render.blocks import Drawn
from ..intake import Intake
from .clicks import HomeClicks
from .lists import Lists
from .publisher import HomePublisher
from .slash import answer_command


class Home:
    def __init__(self, intake: Intake, waiting: Waiting, *, paced: bool) -> None:
        self._visibility = Visibility(intake.api)
        self._lists = Lists(waiting, intake.people, self._visibility)
        self.publisher = HomePublisher(self._lists, intake.api, paced=paced)
        self.on_click = HomeClicks(intake, self._lists, self.publisher).on_click

    async def on_opened(self, event: Mapping[str, Any]) -> None:
        if direct := event.get("channel"):
            self._visibility.note_direct(event["user"], direct)
        await self.publisher.show(event["user"])

    async def on_command(self, body: Mapping[str, Any]) -> Drawn:
        return await answer_command(self._lists, body)
