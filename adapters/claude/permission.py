"""Whether a call of Claude's may run. None of this needs the SDK."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from hilbot import (
    ApprovalDenied,
    HilbotError,
    InputTimeout,
    RequestWithdrawn,
    RunStopped,
    SlackHandler,
    mask_secrets,
)

from .._shared import name_from, why_stopped, without_notes
from ..calls import GatedCall
from .protocol import (
    PLAN_TOOL,
    QUESTION_TOOL,
    Verdict,
    digest,
    failure,
    key_for,
    problem_with,
    reason_for,
    takes_notes,
)
from .questions import answers_to

log = logging.getLogger("hilbot")

_WITHDRAWAL_SECONDS = 5


async def decide(
    handler: SlackHandler,
    tool_name: str,
    tool_input: dict[str, Any],
    *,
    tool_use_id: str | None,
    reason: str | None,
    editable: bool,
    effects: Mapping[str, Any] | None = None,
) -> Verdict:
    """Any error is a denial, since Claude Code carries on when a hook merely fails."""
    try:
        if tool_name == QUESTION_TOOL:
            return Verdict({**tool_input, "answers": await answers_to(without_notes(handler), tool_input)})
        key = key_for(tool_use_id, tool_name, mask_secrets(tool_input), mask_secrets(reason), editable)
        shown, plan = tool_input, tool_input.get("plan")
        if tool_name == PLAN_TOOL and isinstance(plan, str):
            # As prose. Its version keeps a grant for one plan from covering the next.
            shown = {name: value for name, value in tool_input.items() if name != "plan"}
            shown["plan_version"], reason, editable = digest(mask_secrets(plan))[:12], plan, False
        try:
            call = await GatedCall(
                handler, tool_name, shown, key, reason=reason, editable=editable, effects=effects
            ).claim()
        except asyncio.CancelledError:
            await _withdraw(handler, key)
            raise
        return Verdict(tool_input | call.changes, call.notice, approval=call.decision)
    except RunStopped as stop:
        return Verdict(None, why_stopped(stop), ends_run=True)
    except (ApprovalDenied, InputTimeout, RequestWithdrawn) as refusal:
        return Verdict(None, str(refusal))
    except HilbotError as error:
        return failure(error)
    except Exception as error:
        log.exception("Asking about %s failed", tool_name)
        return failure(type(error).__name__)


async def _withdraw(handler: SlackHandler, key: str | None) -> None:
    """Claude has given the call up, and a request with a key would stay open."""
    if key is not None:
        with suppress(HilbotError, TimeoutError):
            await asyncio.shield(asyncio.wait_for(handler.withdraw(key), _WITHDRAWAL_SECONDS))


async def decide_hook(
    handler: SlackHandler,
    event: Mapping[str, Any],
    *,
    editable: bool,
    effects: Mapping[str, Any] | None = None,
) -> Verdict:
    """`event` is a hook's input. Its session is the run, unless the handler names one."""
    if problem := problem_with(event):
        return failure(problem)
    if not takes_notes(event):
        handler = without_notes(handler)
    return await decide(
        handler.for_run(name_from(event["session_id"])),
        event["tool_name"],
        event["tool_input"],
        tool_use_id=event.get("tool_use_id"),
        reason=reason_for(event),
        editable=editable,
        effects=effects,
    )
