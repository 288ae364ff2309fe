"""The sandbox's errors: a refused API call, and an action that Slack's client would not allow."""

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
