"""What a job sends: its message, a plainer one in case Slack refuses that, and any files."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from ...core.audit import AuditEvent
from ...hub.delivery import UNREADABLE, Job
from ..render.batches.batch_card import draw_batch
from ..render.blocks import Block, Drawn, TextFile, size
from ..render.cards import attachments, draw_card
from ..render.messages import draw_remark, draw_reminder, remark_attachment
from ..render.record.audit_groups import by_kind, draw_audit_groups
from ..render.record.audit_lines import draw_audit_line, line_attachment
from ..render.record.mirror import as_copy, channels_counted, draw_summary, draw_withheld
from ..render.record.tally import draw_tally
from .piles import draw_parts

_MOST_TEXT = 3000


@dataclass(frozen=True)
class Payload:
    message: Drawn
    files: dict[str, TextFile] = field(default_factory=dict)  # By a name under which each is sent once.


class CannotDraw(Exception):
    """The job's rows are damaged, or are from a newer hilbot."""


def line_size(event: AuditEvent, hash: str) -> int:
    return size(draw_audit_line(event, hash).blocks)


def channels_copied(job: Job) -> set[str]:
    """Where the decisions were made that the job takes to the audit channel."""
    if job.first.kind == "summary":
        return channels_counted(job.first.payload)
    return {event.channel for event, _ in job.lines} if "link" in job.first.payload else set()


def payloads(job: Job, shown: Container[str]) -> Iterator[Payload]:
    """`shown` are those of `channels_copied` whose decisions the audit channel may show."""
    try:
        yield from _payloads(job, shown)
    except UNREADABLE as error:
        raise CannotDraw from error


def _payloads(job: Job, shown: Container[str]) -> Iterator[Payload]:
    item, request = job.first, job.request
    if job.parts:
        events = (part.line[0] for part in job.parts if part.line)
        files = {f"line {event.seq}": file for event in events if (file := line_attachment(event))}
        yield from (Payload(draw_parts(job.parts, bare=bare), files) for bare in (False, True))
    elif item.kind in ("card", "redraw"):
        assert request is not None
        for compact in (False, True):
            card = draw_card(request, superseded=job.superseded, compact=compact)
            is_attached = request.card.attached_revision == request.revision
            texts = [] if is_attached else attachments(request, compact=compact)
            yield Payload(card, {f"card {request.id} {text.filename}": text for text in texts})
    elif job.batch:
        yield from (Payload(draw_batch(job.batch, compact=compact)) for compact in (False, True))
    elif job.is_shared and len(job.lines) > 1:
        firsts = (group[0][0] for group in by_kind(job.groups))
        files = {f"line {event.seq}": file for event in firsts if (file := line_attachment(event))}
        yield from (Payload(draw_audit_groups(job.groups, bare=bare), files) for bare in (False, True))
    elif item.kind == "line":
        lines = [draw_audit_line(event, hash) for event, hash in job.lines]
        files = {f"line {event.seq}": file for event, _ in job.lines if (file := line_attachment(event))}
        if "link" in item.payload:  # Copies for the audit channel. Their files are in the thread.
            links, files = {each.payload["seq"]: each.payload["link"] for each in job.items}, {}
            lines = [
                as_copy(line, event, links[event.seq])
                if event.channel in shown
                else draw_withheld(event, hash)
                for line, (event, hash) in zip(lines, job.lines, strict=True)
            ]
        text = "\n".join(line.text for line in lines)[:_MOST_TEXT]
        yield Payload(Drawn(text, [block for line in lines for block in line.blocks]), files)
        yield Payload(
            Drawn(text, [{**_bare(line), "block_id": line.blocks[0]["block_id"]} for line in lines]), files
        )
    else:
        payload = _other(job, shown)
        yield payload
        if item.kind != "text":  # That one stands in for a file, so it must arrive whole.
            yield Payload(Drawn(payload.message.text, [_bare(payload.message)]), payload.files)


def _other(job: Job, shown: Container[str]) -> Payload:
    item = job.first
    if job.tally is not None:
        return Payload(draw_tally(job.tally, job.request))
    if item.kind == "summary":
        return Payload(draw_summary(item.payload, shown))
    if item.kind == "remark":
        file = remark_attachment(item.payload["text"])
        return Payload(
            draw_remark(item.payload["text"], item.payload["owner"], item.payload["run_id"]),
            {f"remark {item.id}": file} if file else {},
        )
    if item.kind == "chase":
        assert job.request is not None
        numbers = item.payload.get("numbers", ())
        return Payload(draw_reminder(job.request, item.payload["kind"], item.payload["to"], numbers))
    return Payload(Drawn(item.payload["text"], item.payload["blocks"]))


def _bare(drawn: Drawn) -> Block:
    return {"type": "section", "text": {"type": "plain_text", "text": drawn.text[:_MOST_TEXT]}}
