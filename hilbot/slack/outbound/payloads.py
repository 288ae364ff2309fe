"""What a job sends: its message, a plainer one in case Slack refuses that, and any files."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..render.blocks import Attachment, Block, Drawn
from ..render.cards import attachment, draw_card
from ..render.messages import draw_chase, draw_remark, line_attachment, remark_attachment
from .claims import Job

_MOST_TEXT = 3000


@dataclass(frozen=True)
class Draft:
    message: Drawn
    files: dict[str, Attachment] = field(default_factory=dict)  # By a name under which each is sent once.


def drafts(job: Job) -> Iterator[Draft]:
    item, request = job.first, job.request
    if item.kind in ("card", "redraw"):
        assert request is not None
        for compact in (False, True):
            card = draw_card(request, superseded=job.superseded, compact=compact)
            file = (
                None
                if request.attached_revision == request.revision
                else attachment(request, compact=compact)
            )
            yield Draft(card, {f"card {request.id} {request.revision}": file} if file else {})
    elif item.kind == "line":
        lines = [drawn for _, drawn in job.lines]
        text = "\n".join(line.text for line in lines)[:_MOST_TEXT]
        files = {f"line {event.seq}": file for event, _ in job.lines if (file := line_attachment(event))}
        yield Draft(Drawn(text, [block for line in lines for block in line.blocks]), files)
        yield Draft(
            Drawn(text, [{**_bare(line), "block_id": line.blocks[0]["block_id"]} for line in lines]), files
        )
    else:
        draft = _other(job)
        yield draft
        if item.kind != "text":  # That one stands in for a file, so it must arrive whole.
            yield Draft(Drawn(draft.message.text, [_bare(draft.message)]), draft.files)


def _other(job: Job) -> Draft:
    item = job.first
    if item.kind == "remark":
        file = remark_attachment(item.payload["text"])
        return Draft(draw_remark(**item.payload), {f"remark {item.id}": file} if file else {})
    if item.kind == "chase":
        assert job.request is not None
        return Draft(draw_chase(job.request, **item.payload))
    return Draft(Drawn(item.payload["text"], item.payload["blocks"]))


def _bare(drawn: Drawn) -> Block:
    return {"type": "section", "text": {"type": "plain_text", "text": drawn.text[:_MOST_TEXT]}}
