"""What the audit chain keeps of a request's content, masked."""

from pydantic import JsonValue

from .kinds import Approval
from .request import Request


def shown_by(request: Request) -> dict[str, JsonValue]:
    """It is not masked yet."""
    shown = request.content.for_audit(request)
    if request.attachments:
        shown["attachments"] = [file.model_dump() for file in request.attachments]
    return shown


def revealed_by(request: Request) -> list[str]:
    return request.content.revealed if isinstance(request.content, Approval) else []
