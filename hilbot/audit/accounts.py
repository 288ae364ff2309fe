"""A request's history in words, for the list, the spreadsheet and the report. Nothing here escapes text."""

from datetime import UTC, datetime

from ..core import erasure
from ..core.audit import AuditEvent
from . import wording
from .dates import readable, stamp
from .directory import Directory
from .history import History, acted_at, giver

EXCEPTIONS = {
    "edited": "Edited",
    "refused": "Attempt refused",
    "self_approved": "Self-approved",
    "repeated": "Repeat after a rejection",
    "unknown": "Result unknown",
}
SOURCES = {"person": "People", "rule": "Rules", "grant": "Grants", "stop": "Stops", None: "Nobody"}

_EXECUTIONS = {
    "succeeded": "The agent reported success",
    "failed": "The agent reported a failure",
    "claimed": "The agent has not reported back, and the call may have run. It started",
    "unknown": "It may have run. The agent reported an interruption",
    "unclaimed": "The agent had not come for its approval",
    "voided": "A stop voided the unused approval",
    "cancelled": "The operator cancelled the unused approval",
    "lapsed": "The unused approval lapsed",
}
_NOT_TRACKED = "The agent has not said that it started the call, so the record cannot show whether it ran."


def words(name: str) -> str:
    """An outcome or a result."""
    return name.replace("_", " ").capitalize()


def subject(history: History) -> str:
    if not history.events:
        first, last = history.seq, history.records[-1].seq
        return f"Record {first}" if first == last else f"Records {first} to {last}"
    return wording.summary(history.shown) or "(erased)"


def erased_by(history: History) -> str:
    """One stretch of erased records may be the work of several erasures."""
    seqs = sorted({erasure.erased_by(record.event) or 0 for record in history.records if record.event})
    return f"(erased, see record{'s' * (len(seqs) > 1)} {', '.join(map(str, seqs))})"


def asked_at(history: History) -> str | None:
    """An erased record keeps its time."""
    first = history.records[0].event
    return first.at if first else None


def content(history: History) -> list[wording.Fact]:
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
    cautions = {name: opening.get(name) for name in ("warning", "doubt")}
    return wording.shown_facts({k: v for k, v in history.shown.items() if k not in apart} | cautions)


def outcome(history: History) -> str:
    return "Open, or its ending is erased" if history.may_have_ended else words(history.outcome)


def decider(event: AuditEvent) -> str:
    """Who or what is behind a vote or an ending."""
    data, person = event.data, wording.person(event)
    match data.get("source"):
        case "rule":
            return f"rule {wording.literal(data.get('rule'))}"
        case "grant":
            who = giver(event)
            gave = f" from {who.get('name')} ({who.get('id')}), on card #{data.get('granted_on_card')}"
            return f"grant {data.get('rule')}{gave * bool(who)}"
        case "stop":
            stopper = person or (data.get("operator") and f"the operator {data['operator']}")
            return f"a stop by {stopper}" if stopper else "an earlier stop"
    return person or (f"the operator {data['operator']}" if data.get("operator") else "nobody")


def decided_by(history: History) -> str:
    cancellations = [event for event in history.controls if event.kind == "cancelled"]
    if cancellations and history.outcome == "withdrawn":
        return decider(cancellations[-1])
    return " and ".join(map(decider, history.deciders))


def control(event: AuditEvent) -> str:
    """What an operator did to a request, and why."""
    done = words(event.kind)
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
    elif wording.was_stored_late(event):
        parts.append(f"stored at {readable(event.at)}")
    return ", ".join(filter(None, parts))


def deadline(opening: AuditEvent | None) -> str | None:
    seconds = opening.data.get("deadline") if opening else None
    return stamp(datetime.fromtimestamp(seconds, UTC)) if isinstance(seconds, float) else None


def remark(event: AuditEvent | None) -> str:
    """A decision's note, or its reason."""
    data = event.data if event else {}
    return str(
        data.get("comment") or data.get("reason") or (data.get("result") if _is_stop(event) else "") or ""
    )


def answer(history: History) -> str:
    data = history.ending.data if history.ending else {}
    if data.get("timed_out"):
        return f"{wording.literal(data.get('command'))}, the default on a time-out"
    if data.get("default") is not None:
        return f"{wording.literal(data['default'])}, the default"
    return wording.brief(data["value"]) if "value" in data else str(data.get("command") or "")


def changes(edit: AuditEvent) -> str:
    before, after = edit.data.get("before"), edit.data.get("after")
    if not isinstance(before, dict) or not isinstance(after, dict):
        return ""
    pairs = ((name, wording.literal(before.get(name)), wording.literal(new)) for name, new in after.items())
    return ", ".join(f"{name}: {old} → {new}" for name, old, new in pairs)


def edits(history: History) -> str:
    return "; ".join(f"{changes(edit)} by {wording.person(edit)}" for edit in history.edits)


def result(history: History) -> str:
    return "Result unknown" if history.result == "unknown" else words(history.result or "")


def ran(history: History) -> str:
    """The evidence for `history.result`."""
    if (event := history.execution) is None:
        return _NOT_TRACKED if history.result else ""
    detail = f": {event.data['detail']}" if event.data.get("detail") else "."
    return f"{_EXECUTIONS.get(event.kind, words(event.kind))} at {readable(acted_at(event))}{detail}"


def duration(seconds: float) -> str:
    for unit, size, smaller, part in (("d", 86400, "h", 3600), ("h", 3600, "min", 60), ("min", 60, "s", 1)):
        if seconds >= size:
            whole, rest = divmod(int(seconds), size)
            return f"{whole} {unit}" + f" {rest // part} {smaller}" * (rest >= part)
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def _is_stop(event: AuditEvent | None) -> bool:
    return event is not None and event.kind == "stop"
