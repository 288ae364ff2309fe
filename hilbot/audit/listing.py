"""Records and requests as `hilbot audit list` shows them."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from ..core.audit import AuditEvent
from ..core.masking import mask, mask_record, visible
from ..store import audit_read
from ..store.store import Store
from . import accounts, wording
from .dates import readable
from .history import History
from .record import Context, Record

HEADINGS = ("Record", "Time", "Run", "Type", "Kind", "Person", "Shown", "What happened", "Link")
REQUEST_HEADINGS = (
    *("Record", "Asked", "Run", "Request", "Outcome", "By", "Decided", "Edits", "Result", "Notes", "Link"),
)

_RESULTS = {
    "succeeded": "The call succeeded",
    "failed": "The call failed",
    "unknown": "The call's result is unknown",
    "not_tracked": "Whether the call ran is not tracked",
    "never_ran": "The call never ran",
}


def subject(record: Record) -> str:
    return wording.summary((record.event and record.event.shown) or record.context.shown or {})


def outcome(record: Record) -> str:
    """A vote also says what became of it, as a filter may leave out the records that tell."""
    if (event := record.event) is None:
        return wording.UNREADABLE
    if record.is_erased:
        return f"(erased, see record {event.data['erased_by']})"
    return wording.outcome(event) + ". This vote was voided" * record.context.is_void


def sequel(record: Record) -> str:
    """Whether the call that this record approved went on to run."""
    event, context = record.event, record.context
    approves = event and event.type == "HIL_DECISION" and event.kind in ("approve", "edit", "allow")
    return _RESULTS[context.result] if approves and context.result else ""


def cells(record: Record) -> list[str]:
    if (event := record.event) is None:
        return [str(record.seq), *[""] * 6, wording.UNREADABLE, record.permalink or ""]
    return [
        *(str(record.seq), readable(event.at), event.run_id, event.type, event.kind, wording.person(event)),
        *(
            subject(record),
            ". ".join(filter(None, [outcome(record), sequel(record)])),
            record.permalink or "",
        ),
    ]


def request_cells(history: History) -> list[str]:
    asked, decided = accounts.asked_at(history), history.decided_at
    notes = [accounts.EXCEPTIONS[name] for name in history.exceptions if name not in ("edited", "unknown")]
    notes += [accounts.answer(history), *map(accounts.remark, history.deciders)]
    # A withdrawal's own remark already tells of its cancellation.
    told = "cancelled" if history.outcome == "withdrawn" else None
    notes += [accounts.control(event) for event in history.controls if event.kind != told]
    return [
        *(
            str(history.seq),
            readable(asked) if asked else "",
            history.events[0].run_id if history.events else "",
        ),
        *(accounts.subject(history), "erased" if history.outcome == "erased" else accounts.outcome(history)),
        *(accounts.decided_by(history), readable(decided) if decided else "", accounts.edits(history)),
        *(accounts.result(history), "; ".join(filter(None, notes)), history.link or ""),
    ]


def paragraph(record: Record, width: int) -> str:
    """For a terminal, where nine columns do not fit. Long text is cut to the width, and links never are."""
    seq, time, run, type, kind, person, shown, _, link = map(_one_line, cells(record))
    details = {"By     ": person, "Shown  ": shown, "": _one_line(outcome(record)), "Then   ": sequel(record)}
    return _paragraph(f"{seq}  {time}  {type} {kind}  run {run}", details, link, width)


def request_paragraph(history: History, width: int) -> str:
    seq, asked, run, request, ended, by, decided, edits, result, notes, link = map(
        _one_line, request_cells(history)
    )
    details = {"": request, "By     ": by, "At     ": decided, "Edits  ": edits, "Notes  ": notes}
    heading = [seq, asked, ", ".join(filter(None, [ended, result.lower()])), run and f"run {run}"]
    return _paragraph("  ".join(filter(None, heading)), details, link, width)


def _paragraph(heading: str, details: dict[str, str], link: str, width: int) -> str:
    room, whole = max(width - 5, 20), (label + text for label, text in details.items() if text)
    lines = [line if len(line) <= room else f"{line[: room - 1]}…" for line in whole]
    return "\n    ".join([heading, *lines, *[link] * bool(link)]) + "\n"


def _one_line(cell: str) -> str:
    return visible(" ".join(cell.split()))


def with_stored_context(store: Store, found: Iterable[Record]) -> Iterator[Record]:
    """From each request's stored state, so that a quick look need not read the whole record."""
    remaining = iter(found)
    while batch := list(islice(remaining, audit_read.PAGE)):
        ids = {record.event.request_id for record in batch if record.event and record.event.request_id}
        states = store.read(partial(audit_read.request_states, request_ids=ids))
        for record in batch:
            if record.event and (state := states.get(record.event.request_id or "")):
                record.context = _context(record.event, state)
        yield from batch


def _context(event: AuditEvent, state: dict[str, Any]) -> Context:
    content, is_current = state.get("content") or {}, event.revision == state.get("revision", 1)
    if content.get("kind") != "approval":
        return Context({"prompt": mask(content.get("prompt"))})
    shown = {"action": content.get("action")}
    if is_current and not event.shown:
        shown["arguments"] = content.get("arguments", {}) | state.get("patch", {})
    is_vote = (
        event.kind in ("approve", "edit") and event.type == "HIL_DECISION" and event.data.get("votes") != 0
    )
    result = _stored_result(state)
    return Context(mask_record(shown, content.get("revealed", ())), result, is_vote and not is_current)


def _stored_result(state: dict[str, Any]) -> str | None:
    if use := state.get("use"):
        return str(use["status"]) if use.get("status") in ("succeeded", "failed") else "unknown"
    if not (ending := state.get("ending")):
        return None
    if ending.get("lapsed") and state.get("claim_grace") is None:  # It may have run before it lapsed.
        return "not_tracked"
    return (
        "not_tracked" if ending.get("outcome") == "approved" and not state.get("unclaimed") else "never_ran"
    )
