"""Slack as the channel of lazybridge's `TieredGate`."""

import json
import re
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from lazybridge.engines.coding import ApprovalDecision, ApprovalRequest
from lazybridge.ext import approval

from hilbot import ApprovalDenied, SlackHandler
from hilbot import RunStopped as PlainRunStopped

from .._shared import check_handler, name_from, why_stopped, without_notes
from ..calls import GatedCall
from .stopping import RunStopped

_PROMPT = re.compile(
    r"\[TieredGate\] agent asks to run \w+ '(?P<name>.*?)'(?P<grant> \([^\n]*\))?"
    r"\n  arguments: (?P<arguments>.*)\n  cwd: (?P<cwd>.*)",
    re.DOTALL,
)
_GRANT = "Approving also allows later calls under the same rule and folder, for the rest of the session."
_CUT = "lazybridge cut or redacted these arguments, so the call holds more than is shown."


@dataclass(frozen=True)
class _Call:
    name: str
    arguments: dict[str, Any]
    notes: list[str]


_whole_call: ContextVar[_Call | None] = ContextVar("hilbot_gated_call", default=None)


class SlackChannel:
    """A channel for `TieredGate` that asks for approval in Slack.

    Args:
        handler: The handler that asks in Slack. By default, a `SlackHandler` configured from the environment.
        timeout: How long to wait, in seconds or as a timedelta. By default, the handler's time-out.

    Example:
        gate = TieredGate(channel=SlackChannel(timeout=600), rules=(Rule("ask", "Bash"),))
    """

    name = "slack"

    def __init__(
        self, handler: SlackHandler | None = None, *, timeout: float | timedelta | None = None
    ) -> None:
        self._handler = handler or SlackHandler()
        check_handler(self._handler)
        self._timeout = timeout

    async def ask(self, prompt: str) -> bool:
        """Ask a person to approve a call.

        Args:
            prompt: The gate's description of the call.

        Returns:
            True if it was approved, and False if a person rejected it.

        Raises:
            ApprovalDenied: The request timed out or was withdrawn. The gate would report False as a person's
                denial. Under hilbot's `TieredGate` a rejection raises too, to carry its note.
        """
        whole = _whole_call.get()
        call = whole or _read(prompt)
        action = name_from(call.name)
        notes = call.notes if action == call.name else [f"Tool: {call.name}", *call.notes]
        reason = "\n\n".join(notes) or None
        try:
            await GatedCall(
                without_notes(self._handler), action, call.arguments, reason=reason, timeout=self._timeout
            ).claim()
        except PlainRunStopped as stop:
            raise RunStopped(stop.reason) from None
        except ApprovalDenied as denial:
            if denial.decision.outcome == "rejected" and whole is None:
                return False
            raise
        return True


class TieredGate(approval.TieredGate):
    """lazybridge's `TieredGate`, extended to pass more than a prompt and a bool to and from Slack.

    It takes the same arguments. A `SlackChannel` shows the call's arguments in full, the model reads a
    rejection's note, and a time-out is a denial that says so and is recorded in `log`.

    Args:
        channel: Where to ask, usually a `SlackChannel`.
        rules: lazybridge's rules, which say which calls need approval.

    Example:
        gate = TieredGate(channel=SlackChannel(), rules=(Rule("allow", "Read"), Rule("ask", "Bash")))
    """

    async def _decide(
        self, request: ApprovalRequest, rule: approval.Rule | None
    ) -> tuple[ApprovalDecision, str | None]:
        notes = _notes(grants=rule is not None and rule.tier == "session", cwd=request.cwd)
        notes += [request.reason] if request.reason else []
        token = _whole_call.set(_Call(request.name, dict(request.arguments), notes))
        try:
            return await super()._decide(request, rule)
        except RunStopped as stop:
            if request.provider == "llm":  # Its tool loop takes a cancellation for one more denial.
                raise
            return ApprovalDecision.cancel(why_stopped(stop)), SlackChannel.name
        except ApprovalDenied as denial:
            responder = SlackChannel.name if denial.decision.by else None
            return ApprovalDecision.deny(str(denial)), responder
        finally:
            _whole_call.reset(token)


def _read(prompt: str) -> _Call:
    """The call that a prompt tells of. Its name matters, since the operator's rules go by it."""
    found = _PROMPT.fullmatch(prompt)
    if found is None:
        return _Call("TieredGate", {"request": prompt}, [])
    notes = _notes(grants=bool(found["grant"]), cwd=None if found["cwd"] == "-" else found["cwd"])
    with suppress(ValueError):
        arguments = json.loads(found["arguments"])
        redacted = "[redacted]" in found["arguments"]
        return _Call(found["name"], arguments, [_CUT, *notes] if redacted else notes)
    return _Call(found["name"], {"arguments": found["arguments"]}, [_CUT, *notes])


def _notes(*, grants: bool, cwd: str | None) -> list[str]:
    return [*([_GRANT] if grants else ()), *([f"Folder: `{cwd}`"] if cwd else ())]
