"""Decisions that a lazybridge session heard of from elsewhere, posted to its thread."""

import asyncio
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any

from lazybridge import EventType

from hilbot import SlackHandler

from .._shared import check_handler, name_from

log = logging.getLogger("hilbot")

# A session calls its exporters in the emitter's own context, so this tells them that the thread has the
# decision already. A mark in the payload would not do: `HumanEngine` writes its own.
decided_in_slack: ContextVar[bool] = ContextVar("hilbot_decided_in_slack", default=False)


class SlackExporter:
    """A session exporter that posts, in order, each `HIL_DECISION` that was not made in Slack.

    Args:
        handler: The handler that posts. By default, a `SlackHandler` configured from the environment.

    Example:
        session = Session(exporters=[SlackExporter()])
    """

    def __init__(self, handler: SlackHandler | None = None) -> None:
        self._handler = handler or SlackHandler()
        check_handler(self._handler)
        # `export` runs on the agent's loop and must not block it. Python drains this worker at exit.
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="hilbot-exporter")

    def export(self, event: dict[str, Any]) -> None:
        """Queue a decision for posting, without blocking. Other events are not posted.

        Args:
            event: An event that the session emitted.
        """
        if event.get("event_type") != EventType.HIL_DECISION:
            decided_in_slack.set(False)  # The step that `SlackUI` answered is over.
        elif not decided_in_slack.get():
            self._worker.submit(copy_context().run, self._record, dict(event))

    def close(self) -> None:
        """Wait until all is recorded. `Session.close` calls this, and other sessions may go on using it."""
        self._worker.submit(lambda: None).result()

    def _record(self, event: dict[str, Any]) -> None:
        try:
            asyncio.run(
                self._handler.for_run(event["session_id"]).record(
                    name_from(event.get("kind") or "unknown"),
                    command=_text(event.get("command")),
                    result=_text(event.get("result")),
                    agent_name=name_from(event["agent_name"]) if event.get("agent_name") else None,
                )
            )
        except Exception as error:
            log.error("A HIL_DECISION of session %s was not posted: %s", event.get("session_id"), error)


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)
