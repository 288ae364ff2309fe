"""Records as `hilbot audit list` shows them."""

from ..core.masking import visible
from . import wording
from .dates import readable
from .record import Record

HEADINGS = ("Record", "Time", "Run", "Type", "Kind", "Person", "Shown", "What happened", "Link")


def cells(record: Record) -> list[str]:
    if (event := record.event) is None:
        return [str(record.seq), *[""] * 6, wording.UNREADABLE, record.permalink or ""]
    return [
        *(str(record.seq), readable(event.at), event.run_id, event.type, event.kind, wording.person(event)),
        *(wording.subject(event), wording.outcome(event), record.permalink or ""),
    ]


def paragraph(record: Record, width: int) -> str:
    """For a terminal, where nine columns do not fit. Long text is cut to the width, and links never are."""
    seq, time, run, type, kind, person, shown, outcome, link = (
        visible(" ".join(cell.split())) for cell in cells(record)
    )
    details = [f"By     {person}" * bool(person), f"Shown  {shown}" * bool(shown), outcome]
    room = max(width - 5, 20)
    lines = [line if len(line) <= room else f"{line[: room - 1]}…" for line in details if line]
    return "\n    ".join([f"{seq}  {time}  {type} {kind}  run {run}", *lines, *[link] * bool(link)]) + "\n"
