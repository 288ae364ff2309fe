"""What the audit chain keeps of a request's content, masked."""

import json
from collections.abc import Collection, Mapping
from functools import partial

from pydantic import JsonValue

from .audit import canonical
from .kinds import Approval
from .masking import mask_record
from .request import Request
from .sizes import SLOW_TO_READ, exceeds
from .slow_work import outside_transaction


def shown_by(request: Request) -> dict[str, JsonValue]:
    """It is not masked yet."""
    shown = request.content.for_audit(request)
    if request.attachments:
        shown["attachments"] = [file.model_dump() for file in request.attachments]
    return shown


def shown_as_json(request: Request) -> str:
    """For large content. It is masked, and in the form that the chain stores."""
    key = "shown", request.id, request.revision, canonical(request.patch)
    return outside_transaction(
        key, lambda: canonical(mask_record(shown_by(request), revealed_by(request))), request.content
    )


def revealed_by(request: Request) -> list[str]:
    return request.content.revealed if isinstance(request.content, Approval) else []


def masked(record: Mapping[str, JsonValue], revealed: Collection[str]) -> dict[str, JsonValue]:
    """`mask_record`, for use in a transaction."""
    if not exceeds(record, SLOW_TO_READ):
        return mask_record(record, revealed)
    parts: dict[str, JsonValue] = {}
    for (
        name,
        value,
    ) in record.items():  # One by one, as a small part may be a time, which differs in each run.
        work = partial(mask_record, {name: value}, revealed)
        parts |= outside_transaction((name, json.dumps(value), *revealed), work, value)
    return parts
