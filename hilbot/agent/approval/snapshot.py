"""A call's arguments, held still while a person decides."""

import copy
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from pydantic import JsonValue

from ...core.errors import InvalidRequest
from ...core.kinds.approval import Approval
from ...core.masking import mask, mask_text
from ...core.wire import checked
from .values import json_form

FORMATS: dict[type, str] = {Decimal: "decimal", date: "date", datetime: "datetime"}


class Snapshot:
    """Copies of the arguments. The real values stay here: only their masked form is sent.

    Data is copied. A live object, such as a client or a file, is not, since a call on its copy would
    miss the real thing.
    """

    def __init__(self, arguments: Mapping[str, Any] | None) -> None:
        arguments = {} if arguments is None else arguments
        if not isinstance(arguments, Mapping) or not all(isinstance(name, str) for name in arguments):
            raise InvalidRequest('arguments must map names to values, such as {"bucket": "logs"}.')
        self._values = {name: _copy(name, value) for name, value in arguments.items()}
        self._forms = {name: json_form(value) for name, value in self._values.items()}

    def approval(self, action: str, reason: str | None, editable: bool) -> Approval:
        shown = mask(self._forms)
        assert isinstance(shown, dict)
        free = [name for name in self._values if name in shown and self._can_edit(name, shown[name])]
        types = {name: type(self._values[name]) for name in free}
        return checked(
            Approval,
            action=action,
            arguments=shown,
            reason=mask_text(reason) if isinstance(reason, str) else reason,
            editable=editable,
            locked=[name for name in shown if name not in types],
            formats={name: FORMATS[kind] for name, kind in types.items() if kind in FORMATS},
        )

    def _can_edit(self, name: str, shown: JsonValue) -> bool:
        """Only if what is shown would give the value back."""
        value = self._values[name]
        if shown != self._forms[name] or (isinstance(value, Decimal) and not value.is_finite()):
            return False
        return type(value) in FORMATS or _same(list(value) if type(value) is tuple else value, shown)

    def refusal(self, action: str) -> str | None:
        """Why `action` must not run, if a live object no longer looks as it was shown."""
        for name, value in self._values.items():
            if json_form(value) != self._forms[name]:
                return (
                    f"{action} did not run, as {name!r} changed while it waited for approval. Call it again."
                )
        return None

    def patched(self, patch: Mapping[str, JsonValue]) -> dict[str, Any]:
        """The arguments after an edit, each with the type that it had."""
        return {
            name: _like(value, patch[name]) if name in patch else value
            for name, value in self._values.items()
        }


def _copy(name: str, value: object) -> object:
    live: dict[int, object] = {}
    try:
        json_form(value, live)
    except InvalidRequest as error:
        raise InvalidRequest(f"The argument {name!r} {error}. Pass a flatter value.") from None
    try:
        return copy.deepcopy(value, live)  # What the memo holds already is shared, not copied.
    except (TypeError, copy.Error):  # A record with a lock or the like among its private parts.
        return value


def _same(value: object, shown: JsonValue) -> bool:
    if type(value) is not type(shown):
        return False
    if isinstance(value, list) and isinstance(shown, list):
        return all(map(_same, value, shown))
    if isinstance(value, dict) and isinstance(shown, dict):
        return all(map(_same, value, shown)) and all(map(_same, value.values(), shown.values()))
    return value == shown


def _like(original: object, edit: JsonValue) -> object:
    if isinstance(edit, str) and isinstance(original, datetime):
        moment = datetime.fromisoformat(edit)
        return moment.astimezone(original.tzinfo) if original.tzinfo else moment
    if isinstance(edit, str) and isinstance(original, date):
        return date.fromisoformat(edit)
    if isinstance(edit, str | int | float) and isinstance(original, Decimal):
        return Decimal(str(edit))
    if isinstance(edit, int) and isinstance(original, float):
        return float(edit)
    if isinstance(edit, list) and isinstance(original, tuple):
        return tuple(edit)
    return copy.deepcopy(edit)
