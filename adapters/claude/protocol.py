"""Claude's hook events and replies. `hilbot hook` imports this before every call, so it imports little."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._plain import digest as digest
from .._plain import name_from as name_from
from .._plain import with_people_notes as with_people_notes

QUESTION_TOOL = "AskUserQuestion"
PLAN_TOOL = "ExitPlanMode"
FOR_A_PERSON = (QUESTION_TOOL, PLAN_TOOL)


class Verdict(NamedTuple):
    """`input` is what the tool is to run with, and None denies the call. `message` is for the model."""

    input: dict[str, Any] | None
    message: str = ""
    ends_run: bool = False
    approval: object = None  # The claimed decision, for reporting how the call ended.


def failure(problem: object) -> Verdict:
    return Verdict(None, f"The call did not run, as hilbot could not get a decision. {problem}")


def problem_with(event: Mapping[str, Any]) -> str | None:
    for field, kind in {"session_id": str, "tool_name": str, "tool_input": dict}.items():
        if not isinstance(event.get(field), kind):
            return f"The hook's input needs {field}, of type {kind.__name__}."
    return None


def reason_for(event: Mapping[str, Any]) -> str | None:
    return f"Folder: `{event['cwd']}`" if event.get("cwd") else None


def takes_notes(event: Mapping[str, Any]) -> bool:
    """Whether a reply that allows the call can tell the model anything."""
    return event.get("hook_event_name") != "PermissionRequest"


def key_for(tool_use_id: str | None, *masked_call: object) -> str | None:
    """Another hook may have changed the call since it was last asked about under this id.

    The key is stored, so it is made from masked values: a hash of a weak password gives it away.
    """
    return name_from(tool_use_id, digest(*masked_call)) if tool_use_id else None


def hook_reply(event: Mapping[str, Any], verdict: Verdict) -> dict[str, Any]:
    event_name = event.get("hook_event_name", "PreToolUse")
    # `updatedInput` cancels other hooks' rewrites. But without it, Claude Code asks its own questions again.
    is_needed = repr(verdict.input) != repr(event.get("tool_input")) or event.get("tool_name") in FOR_A_PERSON
    edit = {"updatedInput": verdict.input} if is_needed else {}
    reply: dict[str, Any]
    if event_name == "PermissionRequest" and verdict.input is None:
        reply = {"decision": {"behavior": "deny", "message": verdict.message}}
        if verdict.ends_run:
            reply["decision"]["interrupt"] = True
    elif event_name == "PermissionRequest":
        reply = {"decision": {"behavior": "allow", **edit}}
    elif verdict.input is None:
        reply = {"permissionDecision": "deny", "permissionDecisionReason": verdict.message}
    else:
        reply = {"permissionDecision": "allow", **edit}
        if verdict.message:  # The model sees a reason only on a denial.
            reply["additionalContext"] = verdict.message
    ending = {"continue": False, "stopReason": verdict.message} if verdict.ends_run else {}
    return {**ending, "hookSpecificOutput": {"hookEventName": event_name, **reply}}
