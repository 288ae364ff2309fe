"""The two ways in which the sandbox says no: to the bot, and to a person."""

from typing import Any


class ApiError(Exception):
    """An `ok: false` answer of the Web API."""

    def __init__(self, error: str, *messages: str, **details: Any) -> None:
        super().__init__(error, *messages)
        self.body = {"ok": False, "error": error, **details}
        if messages:
            self.body["response_metadata"] = {"messages": [f"[ERROR] {message}" for message in messages]}


class Impossible(AssertionError):
    """Slack's client would not let a person do this. In a test, that is a failure."""
