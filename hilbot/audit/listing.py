"""Records and requests as `hilbot audit list` shows them."""

from ..core.masking import visible
from ..core.wording import CALL_WORDS
from . import words
from .history import History
from .records import Record, readable

HEADINGS = ("Record", "Time", "Run", "Type", "Kind", "Person", "Shown", "What happened", "Link")
REQUEST_HEADINGS = (
    *("Record", "Asked", "Run", "Request", "Outcome", "By", "Decided", "Edits", "Result", "Notes", "Link"),
)


def subject(record: Record) -> str:
    return words.summary((record.event and record.event.shown) or record.context.shown or {})


def outcome(record: Record) -> str:
    """A vote also says what became of it, as a filter may leave out the records that tell."""
    if (event := record.event) is None:
        return words.UNREADABLE
    if record.is_erased:
        return f"(erased, see record {event.data['erased_by']})"
    return words.outcome(event) + ". This vote was voided" * record.context.is_void


def sequel(record: Record) -> str:
    """Whether the call that this record approved went on to run."""
    event, context = record.event, record.context
    approves = event and event.type == "HIL_DECISION" and event.kind in ("approve", "edit", "allow")
    if approves and context.moved_to:
        return words.asked_again(context.moved_to)
    result = "claimed" if context.result == "running" else context.result
    return CALL_WORDS[result].sentence if approves and result else ""


def cells(record: Record) -> list[str]:
    if (event := record.event) is None:
        return [str(record.seq), *[""] * 6, words.UNREADABLE, record.permalink or ""]
    return [
        *(str(record.seq), readable(event.at), event.run_id, event.type, event.kind, words.person(event)),
        *(
            subject(record),
            ". ".join(filter(None, [outcome(record), sequel(record)])),
            record.permalink or "",
        ),
    ]


def request_cells(history: History) -> list[str]:
    asked, decided = words.asked_at(history), history.decided_at
    notes = [words.asked_again(history.moved_to)] if history.moved_to else []  # First, as long notes are cut.
    notes += [words.EXCEPTIONS[name] for name in history.exceptions if name not in ("edited", "unknown")]
    notes += [words.answer(history), *map(words.remark, history.deciders)]
    # A withdrawal's own remark already tells of its cancellation.
    told = "cancelled" if history.outcome == "withdrawn" else None
    notes += [words.control(event) for event in history.controls if event.kind != told]
    return [
        *(
            str(history.seq),
            readable(asked) if asked else "",
            history.events[0].run_id if history.events else "",
        ),
        *(
            words.request_subject(history),
            "erased" if history.outcome == "erased" else words.request_outcome(history),
        ),
        *(words.decided_by(history), readable(decided) if decided else "", words.edits(history)),
        *(words.result(history), "; ".join(filter(None, notes)), history.link or ""),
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
    lines = [cut(line, room) for line in whole]
    return "\n    ".join([heading, *lines, *[link] * bool(link)]) + "\n"


def cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…"


def _one_line(cell: str) -> str:
    return visible(" ".join(cell.split()))
