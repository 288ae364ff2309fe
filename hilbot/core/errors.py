"""hilbot's errors. Each `code` is stable. Those in `HTTP_STATUS` are also the HTTP API's error codes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .decision import Decision


class HilbotError(Exception):
    """The root of hilbot's errors. `code` names the kind of error, and is stable."""

    code = "error"


class InvalidRequest(HilbotError, ValueError):
    """The call's arguments are wrong. Nothing was stored or posted."""

    code = "invalid_request"


class Conflict(InvalidRequest):
    """A key or an id already names a request with other content."""

    code = "conflict"


class TooLarge(InvalidRequest):
    """The body of an HTTP call is over the limit."""

    code = "too_large"


class SetupError(HilbotError):
    """A token, scope, channel, setting or database must be fixed. Retrying will not help."""

    code = "setup"


class Unauthorized(SetupError):
    """The token is missing, unknown or revoked."""

    code = "unauthorized"


class Forbidden(SetupError):
    """The token may not use that channel."""

    code = "forbidden"


class NotFound(HilbotError):
    """No request has that id or key, as far as this caller can see."""

    code = "not_found"


class TooManyRequests(HilbotError):
    """The limit on open requests, or on a thread's unsent lines, was reached."""

    code = "too_many_requests"


class Unavailable(HilbotError):
    """Slack, the database or the hilbot server is out of reach. Trying again is safe."""

    code = "unavailable"


class NotDelivered(HilbotError):
    """The request timed out before Slack showed it."""

    code = "not_delivered"


class InputTimeout(HilbotError, TimeoutError):
    """Nobody answered in time."""

    code = "timed_out"


class RequestWithdrawn(HilbotError):
    """The request was closed before anybody answered."""

    code = "withdrawn"


class RunStopped(RequestWithdrawn):
    """A person or an operator stopped the run. End it: all that it asks is refused until it is resumed.

    Args:
        reason: What they gave as the reason, if anything.
    """

    code = "run_stopped"

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"The run was stopped: {self.reason}" if self.reason else "The run was stopped."


class Pending(HilbotError):
    """Nobody has decided yet, and the handler has `wait=False`. The card stays open for the next call.

    Attributes:
        request_id: The open request, as a webhook names it.
        state: What to save and resume from, if the adapter's framework keeps no checkpoint of its own.
    """

    code = "pending"

    def __init__(self, request_id: str) -> None:
        super().__init__(request_id)
        self.request_id = request_id
        self.state: Any = None

    def __str__(self) -> str:
        return f"Nobody has decided request {self.request_id} yet. Make the same call again later."


class ToolError(HilbotError):
    """A failure of the `human_input` tool, worded for the model that called it."""

    code = "tool_error"


class ApprovalDenied(HilbotError):
    """A guarded call did not run. `decision` tells a rejection from a time-out or a withdrawal."""

    code = "approval_denied"

    def __init__(self, message: str, decision: Decision[Any]) -> None:
        super().__init__(message)
        self.decision = decision

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker pools pickle errors, and the default would drop `decision`.
        return type(self), (str(self), self.decision)


class ApprovalUsed(ApprovalDenied):
    """The approval has already released its one call."""

    code = "approval_used"


class InputClosed(HilbotError, EOFError):
    """The source of answers has ended, so nobody can answer."""

    code = "input_closed"


class SupervisionStopped(HilbotError):
    """A supervisor ended the run with `stop`. `reason` is what they wrote after it, if anything."""

    code = "stopped"

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"Stopped by the supervisor: {self.reason}" if self.reason else "Stopped by the supervisor"


# Those that cross the HTTP API. A subclass comes before its parent.
HTTP_STATUS: dict[type[HilbotError], int] = {
    Conflict: 409,
    TooLarge: 413,
    InvalidRequest: 400,
    Unauthorized: 401,
    Forbidden: 403,
    SetupError: 422,
    NotFound: 404,
    TooManyRequests: 429,
    Unavailable: 503,
    HilbotError: 500,
}


_MOST_QUOTED = 200


def quoted(value: object, spell: Callable[[Any], str] = repr) -> str:
    """A wrong value, for its error's message. Of a long one, the start is enough to find it."""
    try:
        text = spell(value)
        return text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}…"
    except ValueError:  # Python does not print a number of over 4,300 digits.
        return f"<a very large {type(value).__name__}>"


def error_for(code: str, message: str) -> HilbotError:
    return next((kind for kind in HTTP_STATUS if kind.code == code), HilbotError)(message)
