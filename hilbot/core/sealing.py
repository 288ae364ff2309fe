"""Masked values that an agent may get back: a choice, a default, an output, a form's answer.

Each is stored encrypted, under a key that the database lacks, and is opened only for its own agent.
"""

import base64
import hashlib
import hmac
import json
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, cast

from pydantic import JsonValue

from .audit import canonical
from .kinds import Content, Form
from .masking import is_secret_name, mask
from .protocol import RequestState
from .replies import read_command
from .results import CommandEntry

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

    from .request import Request

Sealed = dict[str, str]  # By a value's place in its request, and what is shown there.
ANSWER = "answer"  # The place of a form's whole submission.
_Real = Callable[[str, JsonValue], JsonValue]

_UNREADABLE = (
    "The answer holds a masked value that can no longer be read: it was not collected in time, or the bot's "
    "Slack token has changed. Ask again, under a new key if this request had one."
)


def seal(
    real: Iterable[tuple[str, JsonValue]], shown: Iterable[tuple[str, JsonValue]], pepper: bytes
) -> Sealed:
    """Of places and their values, before and after masking, it keeps those that differ."""
    return {
        _name(place, masked): _cipher(pepper).encrypt(canonical(value).encode()).decode()
        for (place, value), (_, masked) in zip(real, shown, strict=True)
        if value != masked
    }


def with_new_output(sealed: Sealed, output: Sealed) -> Sealed:
    return without(sealed, "output") | output


def without(sealed: Sealed, place: str) -> Sealed:
    return {name: value for name, value in sealed.items() if not name.startswith(f"{place}:")}


def has(sealed: Sealed, place: str) -> bool:
    return without(sealed, place) != sealed


def destroyed(sealed: Sealed, place: str) -> Sealed:
    """The place stays, with a value that no key opens."""
    return dict.fromkeys(sealed, "") | without(sealed, place)


def unsealed(state: RequestState, sealed: Mapping[str, str], pepper: bytes) -> RequestState:
    """The state with the agent's own values in place of their masked forms."""
    if not sealed:
        return state
    from cryptography.fernet import InvalidToken

    def real(place: str, shown: JsonValue) -> JsonValue:
        found = sealed.get(_name(place, shown))
        return shown if found is None else cast(JsonValue, json.loads(_cipher(pepper).decrypt(found)))

    try:
        return _with_real_values(state, real)
    except InvalidToken:
        if state.decision is None or state.decision.value is None:
            return state
        # A mask must never pass for the answer.
        lost = state.decision.model_copy(
            update={"outcome": "withdrawn", "value": None, "comment": _UNREADABLE}
        )
        return state.model_copy(update={"decision": lost})


def _with_real_values(state: RequestState, real: _Real) -> RequestState:
    if state.kind == "supervision":
        commands = [_real_command(command, real) for command in state.commands]
        state = state.model_copy(update={"output": real("output", state.output), "commands": commands})
    if (ending := state.decision) is None or (value := ending.value) is None:
        return state
    if state.kind == "supervision":
        value = next(command.result for command in reversed(state.commands) if command.kind == "continue")
    elif isinstance(value, dict):
        answer = cast(dict[str, JsonValue], real(ANSWER, value))
        value = {name: _real_options(f"field {name}", given, real) for name, given in answer.items()}
    else:
        value = real("default" if ending.outcome == "timed_out" else "choice", value)
    return state.model_copy(update={"decision": ending.model_copy(update={"value": value})})


def _real_options(place: str, given: JsonValue, real: _Real) -> JsonValue:
    return [real(place, item) for item in given] if isinstance(given, list) else real(place, given)


def _real_command(command: CommandEntry, real: _Real) -> CommandEntry:
    text = command.text if command.by else str(real("default", command.text))
    result: JsonValue = command.result
    if command.kind == "continue" and result is not None:
        result = (text != command.text and read_command(text, ()).text) or real("output", result)
    return command.model_copy(update={"text": text, "result": result})


def _name(place: str, shown: JsonValue) -> str:
    return f"{place}:{hashlib.sha256(canonical(shown).encode()).hexdigest()}"


def _cipher(pepper: bytes) -> "Fernet":
    from cryptography.fernet import Fernet  # Few requests need it, and it would slow every start.

    return Fernet(base64.urlsafe_b64encode(hmac.digest(pepper, b"hilbot sealed values", "sha256")))


# A form's secret answers are stored sealed, and only until its agent has them or a week has passed.

KEPT_SECONDS = 7 * 86_400


def has_secret_fields(content: Content) -> bool:
    return isinstance(content, Form) and any(
        field.secret or is_secret_name(field.name) for field in content.fields
    )


def seal_answers(request: "Request", pepper: bytes) -> None:
    """Call this before a submission is stored."""
    if (ending := request.ending) and (masked := _masked(request)) != ending.value:
        request.sealed |= seal([(ANSWER, ending.value)], [(ANSWER, masked)], pepper)
        request.ending = ending.model_copy(update={"value": masked})


def answers_expire_at(request: "Request") -> float | None:
    is_kept = not request.secrets_removed and has(request.sealed, ANSWER)
    return request.ending.at + KEPT_SECONDS if request.ending and is_kept else None


def expire_answers(request: "Request", now: float) -> None:
    """An agent that comes later still must not take the masks for the answer."""
    if (at := answers_expire_at(request)) is not None and at <= now:
        request.sealed, request.secrets_removed = destroyed(request.sealed, ANSWER), True


def remove_answers(request: "Request") -> bool:
    """For a request that its agent is done with. False if that changes nothing."""
    form, ending = request.content, request.ending
    if ending is None or not isinstance(form, Form) or not has_secret_fields(form):
        return False
    masked = _masked(request)  # 0.2.0 stored them in clear.
    had_secrets = masked != ending.value or has(request.sealed, ANSWER)
    request.ending = ending.model_copy(update={"value": masked})
    request.sealed = without(request.sealed, ANSWER)
    # A later attempt goes too, as a replay that starts afresh must not come upon it.
    if is_removed := had_secrets or form.correction is not None:
        request.secrets_removed = True
    return is_removed


def _masked(request: "Request") -> JsonValue:
    form, answer = request.content, request.ending.value if request.ending else None
    if not isinstance(form, Form) or not has_secret_fields(form) or not isinstance(answer, dict):
        return answer
    given: JsonValue = {name: value for name, value in answer.items() if value is not None}
    return answer | cast(dict[str, JsonValue], mask(form.without_secrets(given)))
