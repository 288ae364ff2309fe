"""What every adapter needs: an install hint, keys that fit, and the words that a model is told."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hilbot import ApprovalDenied, ApprovalUsed, Decision

_LONGEST_NAME = 255


@contextmanager
def needs_extra(extra: str, *packages: str) -> Iterator[None]:
    """Put this around a framework's imports. `packages` are its own names, as pip knows them."""
    try:
        yield
    except ImportError as error:  # Also a release that is too old to have a name.
        raise type(error)(
            f"This adapter needs hilbot's {extra!r} extra ({error}). Run `pip install '.[{extra}]'` in the "
            f"hilbot checkout, or `pip install --upgrade {' '.join(packages)}`.",
            name=error.name,
        ) from error


def name_from(*ids: object) -> str:
    """A framework's ids as a key or a run id. They can be any text, and those must be one short line."""
    name = "/".join(map(str, ids))
    if len(name) <= _LONGEST_NAME and name.isprintable() and name.strip():
        return name
    return digest(name)


def digest(*values: object) -> str:
    """A short name for JSON values, which is the same in every process."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]


def why_not_run(action: str, refusal: Decision[Any] | ApprovalDenied) -> str:
    """For the model. `refusal` is a decision that is no approval, or what `authorize` raised."""
    if isinstance(refusal, ApprovalUsed):
        return (
            f"{action} was not run again: this call was approved and started earlier, and an approval is "
            "used once. Do not repeat it. Its result is not available here."
        )
    if isinstance(refusal, ApprovalDenied):
        if refusal.decision.approved:  # The arguments changed while it waited, as the error says.
            return str(refusal)
        refusal = refusal.decision
    if refusal.outcome == "timed_out":
        return f"{action} did not run: the request for approval timed out. Nobody answered it either way."
    if refusal.outcome == "withdrawn":
        return f"{action} did not run: the request for approval was withdrawn before anybody decided."
    note = f" Their note: {refusal.comment}" if refusal.comment else ""
    return f"{action} did not run: a person rejected it.{note}"


def why_no_answer(decision: Decision[Any]) -> str:
    """For the model, when a question timed out or was withdrawn."""
    if decision.outcome == "timed_out":
        return "Human input request timed out. Nobody answered, so this is neither a yes nor a no."
    return "Human input request was withdrawn before anybody answered."


def edit_notice(action: str, proposed: Mapping[str, Any], decision: Decision[Any]) -> str:
    """For the model, which would otherwise take it that the call ran with the `proposed` arguments."""
    changed = {
        name: value
        for name, value in (decision.arguments or {}).items()
        if name not in proposed or proposed[name] != value
    }
    changes = json.dumps(changed, ensure_ascii=False, default=str)
    return f"A person edited this call before approving it. {action} was called with these changes: {changes}"
