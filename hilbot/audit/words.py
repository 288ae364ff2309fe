"""Events and histories in words, for the list, the spreadsheet and the report. Nothing here escapes text."""

import json
import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache

from pydantic import JsonValue

from ..core import admin_events, erasure
from ..core.audit import PERSON_FACTS, AuditEvent, stamp_of
from ..core.calls import Call
from ..core.durations import LONGEST_WAIT
from ..core.wording import CALL_WORDS, counted
from .history import AFTER_AN_EDIT, History, acted_at, giver
from .records import Directory, readable, seconds

UNREADABLE = "This record cannot be read. Run `hilbot audit verify`."
ANY_MEMBER = "Any full member"
EXCEPTIONS = {
    "edited": "Edited",
    "refused": "Attempt refused",
    "self_approved": "Self-approved",
    "repeated": "Repeat after a rejection",
    "unknown": "Result unknown",
}
SOURCES = {"person": "People", "rule": "Rules", "grant": "Grants", "stop": "Stops", None: "Nobody"}

_NOT_TRACKED = "The agent has not said that it started the call, so the record cannot show whether it ran."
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
    "HIL_EXECUTION": {kind: words.sentence for kind, words in CALL_WORDS.items()},
    "HIL_NOTE": {
        "reminded": "Reminder sent",
        "escalated": "Escalated",
        "attached": "The agent attached files",
        "unclaimed": CALL_WORDS["unclaimed"].sentence,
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
    "policy_names": "Policies",
}
_FIRST = (
    *("action", "prompt", "output", "arguments", "value", "attempt", "command", "before", "after"),
    *("result", "reason"),
)
_RANKS = {name: rank for rank, name in enumerate(_FIRST)}
_JSON = json.JSONEncoder(ensure_ascii=False)
_IN_THE_HEADLINE = ("votes", "quorum", "final", "timed_out")
_SHOWN_ELSEWHERE = {*_IN_THE_HEADLINE, *PERSON_FACTS, "names", "title", "given_with"}
_COMMAND_NAME = re.compile(r"\s*(?:cd \S+ && )?(\S{1,40}(?: +[a-z][a-z-]{0,19}(?!\S))?)")
_LATE_SECONDS = 5
_FIELD_BASICS = ("name", "label", "type", "many", "required")
_POLICY_FLAGS = {
    "allow_self_approval": "the requester may approve",
    "allow_guests": "guests may decide",
    "allow_external": "outsiders may decide",
    "confirm": "with a confirmation",
}


Fact = tuple[str, JsonValue]  # A label and its value.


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


def outcome_facts(event: AuditEvent, *, whole: bool = True) -> list[Fact]:
    if event.data == {"detail": ""}:  # Most executions, and so half of all records.
        return []
    data = {name: value for name, value in event.data.items() if name not in _SHOWN_ELSEWHERE}
    if erasure.is_erasure(event):  # These are for the verifier.
        del data["records"]
        data.pop("sha256", None)
    if was_stored_late(event):
        data["typed"] = readable(str(event.data["acted_at"]))
    if event.kind == "rules_loaded" and isinstance(text := data.get("text"), str) and not whole:
        data["text"] = f"({counted(len(text.splitlines()), 'line')}, which an export has)"
    if who := giver(event):
        data["granted_by"] = f"{who.get('name')} ({who.get('id')})"
    if str(data.get("warning")).startswith(AFTER_AN_EDIT):
        data.pop("key", None)  # It is derived from the earlier card's id, and no agent chose it.
    if data.get("status") == "succeeded":
        del data["status"]
    if event.type == "HIL_REQUEST":
        data.pop("deadline", None)  # In seconds. The report gives it as a time.
    return _facts(data)


def shown_facts(shown: Mapping[str, JsonValue]) -> list[Fact]:
    facts = {name: value for name, value in shown.items() if name != "kind"}
    match facts.get("effects"):
        case {"findings": list(findings)}:
            said = (f"{each.get('effect')}: {each.get('why')}" for each in findings if isinstance(each, dict))
            facts["effects"] = [*dict.fromkeys(said)]
    return _facts(facts)


def subject(event: AuditEvent) -> str:
    return summary(event.shown or {})


def summary(shown: Mapping[str, JsonValue]) -> str:
    """What a person was shown, in a line."""
    if isinstance(arguments := shown.get("arguments"), dict):
        return f"{shown.get('action')}({_named(arguments)})"
    return str(shown.get("action") or shown.get("prompt") or shown.get("output") or "")


def kind_of_call(call: Call) -> str:
    """Its action, with the start of any shell line: `Bash` alone would not say which rule to write."""
    lines = (call.arguments.get(name) for name in call.lines)
    starts = (_COMMAND_NAME.match(line) for line in lines if isinstance(line, str))
    return ": ".join([str(call.action), *(" ".join(start[1].split()) for start in starts if start)])


def outcome(event: AuditEvent) -> str:
    facts = outcome_facts(event, whole=False)
    details = (f"{label}: {brief(value)}" for label, value in facts if label != "Agent")
    return ". ".join([headline(event), *details])


def policy(rules: Mapping[str, JsonValue], label: Callable[[str], str] = str) -> str:
    parts = [_names(rules.get("approvers"), label) or ANY_MEMBER]
    if rules.get("quorum", 1) != 1:
        parts.append(f"quorum of {rules['quorum']}")
    parts += [words for name, words in _POLICY_FLAGS.items() if rules.get(name)]
    if escalate_to := _names(rules.get("escalate_to"), label):
        parts.append(f"also {escalate_to} after {_length(rules.get('escalate_after'))}")
    for name, words in (("grant_for", "may be allowed for"), ("use_within", "to be used within")):
        parts += [f"{words} {_length(rules[name])}"] if rules.get(name) else []
    return "; ".join(parts)


def _length(value: JsonValue) -> str:
    return (
        duration(value) if isinstance(value, int | float) and 0 <= value <= LONGEST_WAIT else literal(value)
    )


def form_field(field: JsonValue) -> str:
    if not isinstance(field, dict):
        return literal(field)
    parts = [f"{'list of ' * bool(field.get('many'))}{field.get('type')}"]
    parts += ["optional"] * (not field.get("required"))
    rest = {name: value for name, value in field.items() if name not in _FIELD_BASICS}
    parts += [f"{label.lower()} {literal(value)}" for label, value in _facts(rest)]
    return f"{field.get('label')} ({', '.join(parts)})"


def literal(value: JsonValue) -> str:
    """JSON, in which "1" differs from 1."""
    return str(value) if type(value) is int else _JSON.encode(value)


def _facts(values: Mapping[str, JsonValue]) -> list[Fact]:
    names = [
        name
        for name, value in values.items()
        if value or type(value) in (int, float)  # Of the empty, only 0 says something.
    ]
    if len(names) > 1:
        names.sort(key=lambda name: _RANKS.get(name, len(_RANKS)))
    return [(_label(name), values[name]) for name in names]


@lru_cache
def _label(name: str) -> str:
    return _LABELS.get(name) or title(name)


def brief(value: JsonValue) -> str:
    return _named(value) if isinstance(value, dict) else literal(value)


def _named(values: Mapping[str, JsonValue]) -> str:
    return ", ".join(
        f"{name if name.isidentifier() else literal(name)}={literal(value)}" for name, value in values.items()
    )


def _names(names: JsonValue, label: Callable[[str], str]) -> str:
    return ", ".join(label(str(name)) for name in names) if isinstance(names, list) else ""


def title(name: str) -> str:
    """An outcome or a result."""
    return name.replace("_", " ").capitalize()


def request_subject(history: History) -> str:
    if not history.events:
        first, last = history.seq, history.records[-1].seq
        return f"Record {first}" if first == last else f"Records {first} to {last}"
    return summary(history.shown) or "(erased)"


def erased_by(history: History) -> str:
    """One stretch of erased records may be the work of several erasures."""
    seqs = sorted({erasure.erased_by(record.event) or 0 for record in history.records if record.event})
    return f"(erased, see record{'s' * (len(seqs) > 1)} {', '.join(map(str, seqs))})"


def asked_at(history: History) -> str | None:
    """An erased record keeps its time."""
    first = history.records[0].event
    return first.at if first else None


def content(history: History) -> list[Fact]:
    """What was asked, but for the action and edited arguments, which the report shows apart."""
    apart = (
        "action",
        "editable",
        "locked",
        "formats",
        "masked",
        "described",
        *["arguments"] * bool(history.edits),
    )
    opening = history.opening.data if history.opening else {}
    cautions = {name: opening.get(name) for name in ("warning", "doubt", "over_budget")}
    return shown_facts({k: v for k, v in history.shown.items() if k not in apart} | cautions)


def request_outcome(history: History) -> str:
    if history.moved_to:
        return "Edited, and asked again"
    return "Open, or its ending is erased" if history.may_have_ended else title(history.outcome)


def decider(event: AuditEvent) -> str:
    """Who or what is behind a vote or an ending."""
    data, named = event.data, person(event)
    match data.get("source"):
        case "rule":
            return f"rule {literal(data.get('rule'))}"
        case "grant":
            who = giver(event)
            gave = f" from {who.get('name')} ({who.get('id')}), on card #{data.get('granted_on_card')}"
            return f"grant {data.get('rule')}{gave * bool(who)}"
        case "stop":
            stopper = named or (data.get("operator") and f"the operator {data['operator']}")
            return f"a stop by {stopper}" if stopper else "an earlier stop"
    return named or (f"the operator {data['operator']}" if data.get("operator") else "nobody")


def decided_by(history: History) -> str:
    cancellations = [event for event in history.controls if event.kind == "cancelled"]
    if cancellations and history.outcome == "withdrawn":
        return decider(cancellations[-1])
    return " and ".join(map(decider, history.deciders))


def control(event: AuditEvent) -> str:
    """What an operator did to a request, and why."""
    done = title(event.kind)
    if deputies := event.data.get("deputies"):
        names = Directory()
        names.learn(event)
        done = f"Added as a deputy: {', '.join(map(names.label, str(deputies).split(', ')))}"
    return done + f" ({remark(event)})" * bool(remark(event))


def how(history: History, event: AuditEvent) -> str:
    """What an auditor could misread, or would ask, about the time and the means."""
    parts = [{"button": "by button", "modal": "in a dialog", "reply": "by reply"}.get(event.via or "", "")]
    if isinstance(together := event.data.get("batch"), int) and together > 1:
        parts.append(f"one of {together} calls decided together")
    if (
        event.via == "reply"
        and "acted_at" not in event.data
        and event.at > (deadline(history.opening) or "~")
    ):
        parts.append("typed before the deadline, and stored at the time given")
    elif was_stored_late(event):
        parts.append(f"stored at {readable(event.at)}")
    return ", ".join(filter(None, parts))


def deadline(opening: AuditEvent | None) -> str | None:
    seconds = opening.data.get("deadline") if opening else None
    return stamp_of(seconds) if isinstance(seconds, float) else None


def remark(event: AuditEvent | None) -> str:
    """A decision's note, or its reason."""
    data = event.data if event else {}
    return str(
        data.get("comment") or data.get("reason") or (data.get("result") if _is_stop(event) else "") or ""
    )


def answer(history: History) -> str:
    data = history.ending.data if history.ending else {}
    if data.get("timed_out"):
        return f"{literal(data.get('command'))}, the default on a time-out"
    if data.get("default") is not None:
        return f"{literal(data['default'])}, the default"
    return brief(data["value"]) if "value" in data else str(data.get("command") or "")


def changes(edit: AuditEvent) -> str:
    before, after = edit.data.get("before"), edit.data.get("after")
    if not isinstance(before, dict) or not isinstance(after, dict):
        return ""
    pairs = ((name, literal(before.get(name)), literal(new)) for name, new in after.items())
    return ", ".join(f"{name}: {old} → {new}" for name, old, new in pairs)


def edits(history: History) -> str:
    return "; ".join(f"{changes(edit)} by {person(edit)}" for edit in history.edits)


def result(history: History) -> str:
    return "Result unknown" if history.result == "unknown" else title(history.result or "")


def ran(history: History) -> str:
    """The evidence for `history.result`."""
    if moved := history.moved_to:
        return (
            f"As edited, it fell under another policy, so card #{moved.card} asked again (No. {moved.seq})."
        )
    if history.result == "running" and history.execution:
        return f"It started at {readable(history.execution.at)}, and the agent has yet to report back."
    if (event := history.execution) is None:
        return _NOT_TRACKED if history.result else ""
    detail = f": {event.data['detail']}" if event.data.get("detail") else "."
    said = CALL_WORDS[event.kind].evidence if event.kind in CALL_WORDS else title(event.kind)
    return f"{said} at {readable(acted_at(event))}{detail}"


def asked_again(opening: AuditEvent) -> str:
    return f"Asked again on card #{opening.card} (No. {opening.seq})"


def duration(seconds: float) -> str:
    for unit, size, smaller, part in (("d", 86400, "h", 3600), ("h", 3600, "min", 60), ("min", 60, "s", 1)):
        if seconds >= size:
            whole, rest = divmod(int(seconds), size)
            return f"{whole} {unit}" + f" {rest // part} {smaller}" * (rest >= part)
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def _is_stop(event: AuditEvent | None) -> bool:
    return event is not None and event.kind == "stop"


def doubts(counts: Counter[str]) -> str | None:
    """Of the calls that `--where` could not judge, by reason."""
    if not counts:
        return None
    reasons = "; ".join(f"{_plainer(why)} ({count:,})" for why, count in counts.items())
    return f"--where could not judge {counted(counts.total(), 'call')}, and left them out: {reasons}."


def _plainer(why: str) -> str:
    return re.sub(r'^Key not found in map ?: "?(\w+)"?$', r"there is no \1", why)
