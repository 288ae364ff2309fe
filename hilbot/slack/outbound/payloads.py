"""What a job sends: its message, alone or merged, and a plainer one in case Slack refuses that."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from ...hub.delivery import UNREADABLE, Job, LiveBatch, LiveCard, LiveGrant, LiveTally
from ...hub.delivery.merging import Part
from ...hub.team import ASKED_IN
from ..render.audit_channel import as_copy, channels_counted, draw_summary, draw_withheld
from ..render.audit_lines import by_kind, draw_audit_groups, draw_audit_line, line_attachment
from ..render.batches import draw_batch
from ..render.blocks import Drawn, TextFile, size
from ..render.cards import attachments, draw_card
from ..render.merged import as_plain_text, as_remark, as_reminder, draw_merged, draw_unseen_card, joined
from ..render.messages import draw_receipt, draw_remark, draw_reminder, remark_attachment
from ..render.tallies import draw_list, draw_tally

# Drawing and measuring the parts of a message.

_LONGEST_REMARK = 3000


def part_size(part: Part, before: Part | None) -> tuple[int, int] | None:
    """Its bytes and blocks. None if it has a file to follow it, or a table, of which a message takes one."""
    text = part.item.payload["text"] if part.item.kind == "remark" else ""
    if len(text) > _LONGEST_REMARK or (text and remark_attachment(text)):
        return None
    if "group" in part.item.payload:
        blocks = draw_audit_groups([part.lines]).blocks
    else:  # A copy for the audit channel is at its longest when it is shown.
        blocks = _draw_marked(part, before, [event.channel for event, _ in part.lines]).blocks
    return None if any(block["type"] == "table" for block in blocks) else (size(blocks), len(blocks))


def draw_parts(parts: Sequence[Part], shown: Container[str], *, bare: bool) -> Drawn:
    """The audit channel may show decisions of the `shown` channels. `bare` is for when Slack refuses."""
    first, groups = parts[0], [part.lines for part in parts]
    if "group" in first.item.payload and sum(map(len, groups)) > 1:
        return draw_audit_groups(groups, bare=bare)
    if len(parts) == 1 and first.item.kind not in ("line", "card"):
        return as_plain_text(_draw(first, shown)) if bare else _draw(first, shown)
    drawn = [_draw_marked(part, before, shown) for part, before in zip(parts, [None, *parts], strict=False)]
    return (joined if all(groups) else draw_merged)([_bare(each) for each in drawn] if bare else drawn)


def files_of(parts: Sequence[Part]) -> dict[str, TextFile]:
    """What is too long for the message, by a name under which each is sent once."""
    groups = by_kind([part.lines for part in parts if not _is_copy(part)])
    files = {f"line {event.seq}": line_attachment(event) for (event, _), *_ in groups}
    for item in (part.item for part in parts if part.item.kind == "remark"):
        files[f"remark {item.id}"] = remark_attachment(item.payload["text"])
    return {name: file for name, file in files.items() if file}


def _is_copy(part: Part) -> bool:
    return "link" in part.item.payload or ASKED_IN in part.item.payload


def _draw(part: Part, shown: Container[str]) -> Drawn:
    payload = part.item.payload
    if part.lines:
        event, hash = part.lines[0]
        if "link" not in payload:
            return draw_audit_line(event, hash, asked_in=payload.get(ASKED_IN))
        if event.channel in shown:
            return as_copy(draw_audit_line(event, hash), event, payload["link"])
        return draw_withheld(event, hash)
    if part.request is None:
        return draw_remark(payload["text"], payload["asker"], payload["run_id"])
    if part.item.kind == "card":
        return draw_unseen_card(part.request)
    return draw_reminder(part.request, payload["kind"], payload["to"], payload.get("numbers", ()))


def _draw_marked(part: Part, before: Part | None, shown: Container[str]) -> Drawn:
    drawn, item = _draw(part, shown), part.item
    if item.kind == "remark":
        return as_remark(drawn, item.id, labelled=before is None or _speaker(before) != _speaker(part))
    return drawn if item.kind in ("line", "card") else as_reminder(drawn, item.id)  # Those two have marks.


def _speaker(part: Part) -> tuple[object, object]:
    return part.item.payload.get("asker"), part.item.payload.get("run_id")


def _bare(drawn: Drawn) -> Drawn:
    """Its summary, under the same marks. Labels and headings stay, as they say whose words those are."""
    first, *rest = drawn.blocks
    if first["type"] == "section":  # A reminder, which is plain already.
        return drawn
    labels, body = ([first], rest[0]) if first["type"] == "context" and rest else ([], first)
    mark = {"block_id": body["block_id"]} if "block_id" in body else {}
    return Drawn(drawn.text, [*labels, as_plain_text(drawn).blocks[0] | mark])


# What a job sends: its message, a plainer one in case Slack refuses that, and any files.


@dataclass(frozen=True)
class Payload:
    message: Drawn
    files: dict[str, TextFile] = field(default_factory=dict)  # By a name under which each is sent once.


class CannotDraw(Exception):
    """The job's rows are damaged."""


def channels_copied(job: Job) -> set[str]:
    """Where the decisions were made that the job takes to the audit channel."""
    if job.first.kind == "summary":
        return channels_counted(job.first.payload)
    return {event.channel for event in job.events} if "link" in job.first.payload else set()


def payloads(job: Job, shown: Container[str]) -> Iterator[Payload]:
    """`shown` are those of `channels_copied` whose decisions the audit channel may show."""
    try:
        yield _payload(job, shown, plainer=False)
        if job.first.kind != "text":  # That one stands in for a file, so it must arrive whole.
            yield _payload(job, shown, plainer=True)
    except UNREADABLE as error:
        raise CannotDraw from error


def _payload(job: Job, shown: Container[str], *, plainer: bool) -> Payload:
    if job.parts:
        return Payload(draw_parts(job.parts, shown, bare=plainer), files_of(job.parts))
    match job.live:
        case LiveCard(request, superseded):
            is_attached = request.card.attached_revision == request.revision
            texts = [] if is_attached else attachments(request, compact=plainer)
            card = draw_card(request, superseded=superseded, compact=plainer)
            return Payload(card, {f"card {request.id} {text.filename}": text for text in texts})
        case LiveBatch(batch):
            return Payload(draw_batch(batch, compact=plainer))
        case LiveGrant(grant, event, hash):  # It has no plainer form, which would lose the line's mark.
            return Payload(draw_audit_line(event, hash, ended=grant.ended))
        case LiveTally(tally, latest, stop):
            drawn = draw_tally(tally, latest, stop)
        case _ if job.first.kind == "list":
            return Payload(draw_list(job.calls, compact=plainer))
        case _ if job.first.kind == "receipt":
            drawn = draw_receipt(**job.first.payload)
        case _ if job.first.kind == "summary":
            drawn = draw_summary(job.first.payload, shown)
        case _:
            drawn = Drawn(job.first.payload["text"], job.first.payload["blocks"])
    return Payload(as_plain_text(drawn) if plainer else drawn)
