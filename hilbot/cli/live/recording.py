"""Noting the bot's calls and warnings, to tell what it showed and what must be deleted."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse


@dataclass(frozen=True)
class Call:
    method: str
    body: dict[str, Any]
    result: dict[str, Any]


class RecordingClient(AsyncWebClient):
    """Its copies, such as the bot's, share `calls`."""

    def __init__(self, like: AsyncWebClient) -> None:
        super().__init__(like.token, base_url=like.base_url)
        self.proxy = like.proxy
        self.calls: list[Call] = []

    async def api_call(self, api_method: str, **arguments: Any) -> AsyncSlackResponse:
        try:
            response = await super().api_call(api_method, **arguments)
        except SlackApiError as error:
            self._note(api_method, arguments, error.response)
            raise
        self._note(api_method, arguments, response)
        return response

    def accepted(self, *methods: str) -> list[Call]:
        return [call for call in self.calls if call.method in methods and call.result.get("ok")]

    def refused(self) -> list[Call]:
        return [call for call in self.calls if not call.result.get("ok")]

    def modal_titles(self) -> set[str]:
        return {call.body["view"]["title"]["text"] for call in self.accepted("views.open", "views.push")}

    def _note(self, method: str, arguments: dict[str, Any], response: object) -> None:
        if isinstance(result := getattr(response, "data", None), dict):
            self.calls.append(Call(method, arguments.get("json") or {}, result))


@contextmanager
def recording_warnings() -> Iterator[list[str]]:
    warnings: list[str] = []

    class Keeper(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            warnings.append(record.getMessage())

    log, keeper = logging.getLogger("hilbot"), Keeper(logging.WARNING)
    log.addHandler(keeper)
    try:
        yield warnings
    finally:
        log.removeHandler(keeper)
