"""An event in words, for the list, the spreadsheet and the report. Nothing here escapes text."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from pydantic import JsonValue

from ..core import admin_events
from ..core.audit import PERSON_FACTS, AuditEvent
from ..core.erasure import is_erasure
from .dates import readable, seconds

UNREADABLE = "This record cannot be read. Run `hilbot audit verify`."

_ASKED = {
    "approval": "Asked for approval",
    "question": "Asked a question",
    "form": "Asked for a form",
    "supervision": "Asked for supervision",
}
_HEADLINES = {
    "HIL_DECISION": {
        "input": "Answered",
        "approve": "Approved",
        "reject": "Rejected",
        "edit": "Edited and approved",
        "allow": "Allowed automatically",
        "deny": "Denied automatically",
        "refused": "Attempt refused",
        "timeout": "Timed out",
        "withdrawn": "Withdrawn",
        "continue": "Continued",
        "retry": "Retried an agent",
        "store": "Read the store",
        "tool": "Called a tool",
        "stop": "Stopped the run",
        "unknown": "Gave an unknown command",
        "empty": "Gave an empty command",
    },
    "HIL_COMMAND": {"accepted": "Command accepted"},
    "HIL_EXECUTION": {
        "claimed": "The call started",
        "succeeded": "The call succeeded",
        "failed": "The call failed",
        "unknown": "The call may have run",
        "lapsed": "The approval lapsed unused",
        "voided": "A stop voided the approval",
    },
    "HIL_NOTE": {
        "reminded": "Reminder sent",
        "escalated": "Escalated",
        "attached": "The agent attached files",
        "unclaimed": "The call had not run, and the agent had not come for its approval",
        "reply_held": "Asked what a reply meant",
        "message_edited": "Edited a reply afterwards",
        "message_deleted": "A reply was deleted",
        **admin_events.HEADLINES,
    },
}
_LABELS = {
    "value": "Answer",
    "attempt": "Tried",
    "agent_name": "Agent",
    "ts": "Message",
}
_FIRST = (
    *("action", "prompt", "output", "arguments", "value", "attempt", "command", "before", "after"),
    *("result", "reason"),
)
_IN_THE_HEADLINE = ("votes", "quorum", "final", "timed_out")
_SHOWN_ELSEWHERE = (*_IN_THE_HEADLINE, *PERSON_FACTS, "names", "title")
_LATE_SECONDS = 5
_FIELD_BASICS = ("name", "label", "type", "many", "required")
_POLICY_FLAGS = {
    "allow_self_approval": "the requester may approve",
    "allow_guests": "guests may decide",
    "allow_external": "outsiders may decide",
    "confirm": "with a confirmation",
}


class Fact(NamedTuple):
    label: str
    value: JsonValue


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def person(event: AuditEvent) -> str:
    return f"{event.person.name} ({event.person.id})" if event.person else ""


def headline(event: AuditEvent) -> str:
    """In hilbot's words alone, so that no agent or person can make it say something else."""
    if event.type == "HIL_REQUEST":
        return _ASKED.get(str((event.shown or {}).get("kind")), "Asked")
    if event.type == "HIL_REPORTED":
        return "Reported by the agent, not witnessed"
    if (event.kind, (event.shown or {}).get("kind")) == ("input", "form"):
        return "Submitted the form"  # The agent's model may yet refuse it.
    text, data = _HEADLINES[event.type].get(event.kind, "Recorded"), event.data
    if event.kind == "edit" and data.get("votes") == 0:
        return "Edited, without approving"
    if isinstance(quorum := data.get("quorum"), int) and quorum > 1:
        text += f" ({data.get('votes')} of {quorum})"
    return text + " by default, on a time-out" * bool(data.get("timed_out"))


def was_stored_late(event: AuditEvent) -> bool:
    """Whether this is a reply that waited for the bot."""
    if isinstance(typed := event.data.get("acted_at"), str):
        with suppress(ValueError):
            return seconds(event.at) - seconds(typed) > _LATE_SECONDS
    return False


def outcome_facts(event: AuditEvent) -> list[Fact]:
    data = {name: value for name, value in event.data.items() if name not in _SHOWN_ELSEWHERE}
    if is_erasure(event):  # These are for the verifier.
        del data["records"]
        data.pop("sha256", None)
    if was_stored_late(event):
        data["typed"] = readable(str(event.data["acted_at"]))
    if data.get("status") == "succeeded":
        del data["status"]
    if event.type == "HIL_REQUEST":
        data.pop("deadline", None)  # In seconds. The report gives it as a time.
    return _facts(data)


def shown_facts(shown: Mapping[str, JsonValue]) -> list[Fact]:
    return _facts({name: value for name, value in shown.items() if name != "kind"})


def subject(event: AuditEvent) -> str:
    return summary(event.shown or {})


def summary(shown: Mapping[str, JsonValue]) -> str:
    """What a person was shown, in a line."""
    if isinstance(arguments := shown.get("arguments"), dict):
        return f"{shown.get('action')}({_named(arguments)})"
    return str(shown.get("action") or shown.get("prompt") or shown.get("output") or "")


def outcome(event: AuditEvent) -> str:
    details = (f"{label}: {brief(value)}" for label, value in outcome_facts(event) if label != "Agent")
    return ". ".join([headline(event), *details])


def policy(rules: Mapping[str, JsonValue], label: Callable[[str], str] = str) -> str:
    parts = [_names(rules.get("approvers"), label) or "Any full member"]
    if rules.get("quorum", 1) != 1:
        parts.append(f"quorum of {rules['quorum']}")
    parts += [words for name, words in _POLICY_FLAGS.items() if rules.get(name)]
    if escalate_to := _names(rules.get("escalate_to"), label):
        parts.append(f"also {escalate_to} after {literal(rules.get('escalate_after'))} s")
    for name, words in (("grant_for", "may be allowed for"), ("use_within", "to be used within")):
        parts += [f"{words} {literal(rules[name])} s"] if rules.get(name) else []
    return "; ".join(parts)


def form_field(field: JsonValue) -> str:
    if not isinstance(field, dict):
        return literal(field)
    parts = [f"{'list of ' * bool(field.get('many'))}{field.get('type')}"]
    parts += ["optional"] * (not field.get("required"))
    rest = {name: value for name, value in field.items() if name not in _FIELD_BASICS}
    parts += [f"{label.lower()} {literal(value)}" for label, value in _facts(rest)]
    return f"{field.get('label')} ({', '.join(parts)})"


def literal(value: JsonValue, indent: int | None = None) -> str:
    """JSON, in which "1" differs from 1."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _facts(values: Mapping[str, JsonValue]) -> list[Fact]:
    names = [name for name in _FIRST if name in values] + [name for name in values if name not in _FIRST]
    return [
        Fact(_LABELS.get(name) or name.replace("_", " ").capitalize(), values[name])
        for name in names
        if values[name] is not False and values[name] not in (None, "", [], {})
    ]


def brief(value: JsonValue) -> str:
    return _named(value) if isinstance(value, dict) else literal(value)


def _named(values: Mapping[str, JsonValue]) -> str:
    return ", ".join(
        f"{name if name.isidentifier() else literal(name)}={literal(value)}" for name, value in values.items()
    )


def _names(names: JsonValue, label: Callable[[str], str]) -> str:
    return ", ".join(label(str(name)) for name in names) if isinstance(names, list) else ""
