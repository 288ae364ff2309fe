"""A form's secret answers are stored sealed, and only until its agent has them or a week has passed."""

from typing import cast

from pydantic import JsonValue

from . import sealing
from .kinds import Content, Form
from .masking import is_secret_name, mask
from .request import Request

KEPT_SECONDS = 7 * 86_400


def are_asked_for(content: Content) -> bool:
    return isinstance(content, Form) and any(
        field.secret or is_secret_name(field.name) for field in content.fields
    )


def seal(request: Request, pepper: bytes) -> None:
    """Call this before a submission is stored."""
    if (ending := request.ending) and (masked := _masked(request)) != ending.value:
        request.sealed |= sealing.seal([(sealing.ANSWER, ending.value)], [(sealing.ANSWER, masked)], pepper)
        request.ending = ending.model_copy(update={"value": masked})


def expire_at(request: Request) -> float | None:
    is_kept = not request.secrets_removed and sealing.has(request.sealed, sealing.ANSWER)
    return request.ending.at + KEPT_SECONDS if request.ending and is_kept else None


def expire(request: Request, now: float) -> None:
    """An agent that comes later still must not take the masks for the answer."""
    if (at := expire_at(request)) is not None and at <= now:
        request.sealed, request.secrets_removed = sealing.destroyed(request.sealed, sealing.ANSWER), True


def remove(request: Request) -> bool:
    """For a request that its agent is done with. False if that changes nothing."""
    form, ending = request.content, request.ending
    if ending is None or not isinstance(form, Form) or not are_asked_for(form):
        return False
    masked = _masked(request)  # 0.2.0 stored them in clear.
    had_secrets = masked != ending.value or sealing.has(request.sealed, sealing.ANSWER)
    request.ending = ending.model_copy(update={"value": masked})
    request.sealed = sealing.without(request.sealed, sealing.ANSWER)
    # A later attempt goes too, as a replay that starts afresh must not come upon it.
    if is_removed := had_secrets or form.correction is not None:
        request.secrets_removed = True
    return is_removed


def _masked(request: Request) -> JsonValue:
    form, answer = request.content, request.ending.value if request.ending else None
    if not isinstance(form, Form) or not are_asked_for(form) or not isinstance(answer, dict):
        return answer
    given: JsonValue = {name: value for name, value in answer.items() if value is not None}
    return answer | cast(dict[str, JsonValue], mask(form.without_secrets(given)))
