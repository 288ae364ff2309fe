"""A Web API call's arguments, which arrive as JSON values or as the strings of a form."""

import base64
import json
from collections.abc import Sequence
from typing import Any, TypeVar

from ..state.model import ApiError, Json

T = TypeVar("T")


class Arguments:
    def __init__(self, values: Json) -> None:
        self._values = values

    def text(self, name: str) -> str:
        value = self._values.get(name)
        if value is not None and not isinstance(value, str):
            raise ApiError("invalid_arguments", f"{name} must be a string")
        return value or ""

    def required(self, name: str) -> str:
        if value := self.text(name):
            return value
        raise ApiError("invalid_arguments", f"missing required field: {name}")

    def flag(self, name: str, *, default: bool = False) -> bool:
        value = self._values.get(name)
        return default if value is None else value in (True, "1", "true", "True")

    def number(self, name: str, default: int) -> int:
        try:
            return int(self._values.get(name) or default)
        except (TypeError, ValueError):
            raise ApiError("invalid_arguments", f"{name} must be a number") from None

    def structure(self, name: str, error: str = "invalid_arguments") -> Any:
        value = self._values.get(name)
        try:
            return json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise ApiError(error, f"{name} is not JSON") from None

    def limit(self, default: int, most: int) -> int:
        limit = self.number("limit", default)
        return min(limit, most) if limit > 0 else default

    def cursor(self) -> str | None:
        """The place that `continuing_at` put in the cursor."""
        if not (cursor := self.text("cursor")):
            return None
        try:
            label, _, place = base64.b64decode(cursor, validate=True).decode().partition(":")
            float(place)
        except ValueError:
            raise ApiError("invalid_cursor") from None
        if label != "next":
            raise ApiError("invalid_cursor")
        return place

    def page(self, name: str, items: Sequence[T], most: int) -> Json:
        place = self.cursor() or "0"
        if not place.isdecimal():
            raise ApiError("invalid_cursor")
        end = int(place) + self.limit(100, most)
        return {name: items[int(place) : end], **continuing_at(str(end) if end < len(items) else None)}


def continuing_at(place: str | None) -> Json:
    cursor = base64.b64encode(f"next:{place}".encode()).decode() if place else ""
    return {"response_metadata": {"next_cursor": cursor}}
