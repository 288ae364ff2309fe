"""What the audit chain keeps of a request's content, masked."""

from pydantic import JsonValue

from .kinds import Approval
from .masking import mask_edited, mask_record
from .request import Request

# The parts that can be large, and that `Kind.for_storage` and `Kind.with_masks` have masked.
_MASKED_AT_THE_DOOR = frozenset(
    ["arguments", "reason", "prompt", "choices", "default", "fields", "output", "store_keys"]
)


def shown_by(request: Request) -> dict[str, JsonValue]:
    """It is not masked yet."""
    shown = request.content.for_audit()
    if request.patch:
        shown["arguments"] = request.arguments
    if request.attachments:
        shown["attachments"] = [file.model_dump() for file in request.attachments]
    return shown


def masked(shown: dict[str, JsonValue], request: Request) -> dict[str, JsonValue]:
    """What is known to be masked is not masked again, as a click may wait behind this."""
    revealed, done = revealed_by(request), _MASKED_AT_THE_DOOR if request.is_masked else frozenset()
    rest = mask_record({name: part for name, part in shown.items() if name not in done}, revealed)
    if done and request.patch and isinstance(arguments := shown.get("arguments"), dict):
        rest["arguments"] = mask_edited(arguments, request.patch, revealed)
    return shown | rest


def revealed_by(request: Request) -> list[str]:
    return request.content.revealed if isinstance(request.content, Approval) else []
