"""What one call of `supervise` works with, wherever the person is."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...core.masking import mask_text
from ...core.people import Who
from .commands import CommandRunner

log = logging.getLogger("hilbot")

EventListener = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Review:
    name: str
    run_id: str
    output: str
    task: str
    timeout: float | None
    default: str | None
    runner: CommandRunner
    on_event: EventListener | None

    async def emit(
        self, kind: str, command: str, result: str, *, person: Who | None = None, timed_out: bool = False
    ) -> None:
        if self.on_event is None:
            return
        event = {
            "type": "HIL_DECISION",
            "agent_name": self.name,
            "kind": kind,
            "command": mask_text(command),
            "result": mask_text(result),
            "run_id": self.run_id,
            "person": person and person.model_dump(),
            "timed_out": timed_out,
        }
        try:
            if inspect.isawaitable(pending := self.on_event(event)):
                await pending
        except Exception:
            # The command has happened. A listener's fault must not lose the person's decision.
            log.exception("on_event failed for a %s command of run %s", kind, self.run_id)
