"""Whether a call of Claude's may run, and that verdict as a hook's reply. None of this needs the SDK."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hilbot import (
    ApprovalDenied,
    HilbotError,
    InputTimeout,
    RequestWithdrawn,
    RunStopped,
    SlackHandler,
    mask_secrets,
    text_only,
)

from .._shared import (
    approval_notice,
    digest,
    name_from,
    unless_stopped,
    why_not_run,
    why_stopped,
    without_notes,
)
from .questions import answers_to

log = logging.getLogger("hilbot")

HOOK_EVENTS = ("PreToolUse", "PermissionRequest")
_WITHDRAWAL_SECONDS = 5


@dataclass(frozen=True)
class Verdict:
    """`input` is what the tool is to run with, and None denies the call. `message` is for the model."""

    input: dict[str, Any] | None
    message: str = ""
    ends_run: bool = False


def failure(problem: object) -> Verdict:
    return Verdict(None, f"The call did not run, as hilbot could not get a decision. {problem}")


async def decide(
    handler: SlackHandler,
    tool_name: str,
    tool_input: dict[str, Any],
    *,
    tool_use_id: str | None,
    reason: str | None,
    editable: bool,
) -> Verdict:
    """Any error is a denial, since Claude Code carries on when a hook merely fails."""
    try:
        if tool_name == "AskUserQuestion":
            return Verdict({**tool_input, "answers": await answers_to(without_notes(handler), tool_input)})
        # Another hook may have changed the call since it was last asked about under this id.
        # The key is stored, so it is made from masked values: a hash of a weak password gives it away.
        call = digest(tool_name, mask_secrets(tool_input), mask_secrets(reason), editable)
        key = name_from(tool_use_id, call) if tool_use_id else None
        try:
            with text_only():
                decision = await handler.authorize(
                    tool_name, tool_input, reason=reason, editable=editable, key=key
                )
        except asyncio.CancelledError:
            await _withdraw(handler, key)
            raise
        if not unless_stopped(decision).approved:
            return Verdict(None, why_not_run(tool_name, decision))
        return Verdict(decision.arguments or {}, approval_notice(tool_name, tool_input, decision))
    except ApprovalDenied as denial:
        return Verdict(None, why_not_run(tool_name, denial))
    except RunStopped as stop:
        return Verdict(None, why_stopped(stop), ends_run=True)
    except (InputTimeout, RequestWithdrawn) as unanswered:
        return Verdict(None, str(unanswered))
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


async def decide_hook(handler: SlackHandler, event: Mapping[str, Any], *, editable: bool) -> Verdict:
    """`event` is a hook's input. Its session is the run, unless the handler names one."""
    for field, kind in {"session_id": str, "tool_name": str, "tool_input": dict}.items():
        if not isinstance(event.get(field), kind):
            return failure(f"The hook's input needs {field}, of type {kind.__name__}.")
    if event.get("hook_event_name") == "PermissionRequest":
        handler = without_notes(handler)
    return await decide(
        handler.for_run(name_from(event["session_id"])),
        event["tool_name"],
        event["tool_input"],
        tool_use_id=event.get("tool_use_id"),
        reason=f"Folder: `{event['cwd']}`" if event.get("cwd") else None,
        editable=editable,
    )


def hook_reply(event_name: str, verdict: Verdict) -> dict[str, Any]:
    reply: dict[str, Any]
    if event_name == "PermissionRequest" and verdict.input is None:
        reply = {"decision": {"behavior": "deny", "message": verdict.message}}
        if verdict.ends_run:
            reply["decision"]["interrupt"] = True
    elif event_name == "PermissionRequest":
        reply = {"decision": {"behavior": "allow", "updatedInput": verdict.input}}
    elif verdict.input is None:
        reply = {"permissionDecision": "deny", "permissionDecisionReason": verdict.message}
    else:
        reply = {"permissionDecision": "allow", "updatedInput": verdict.input}
        if verdict.message:  # The model sees a reason only on a denial.
            reply["additionalContext"] = verdict.message
    ending = {"continue": False, "stopReason": verdict.message} if verdict.ends_run else {}
    return {**ending, "hookSpecificOutput": {"hookEventName": event_name, **reply}}
