"""What a job sends: its message, a plainer one in case Slack refuses that, and any files."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from ...hub.delivery import UNREADABLE, Job, LiveBatch, LiveCard, LiveTally
from ..render.batches.batch_card import draw_batch
from ..render.blocks import Drawn, TextFile
from ..render.cards import attachments, draw_card
from ..render.merged import as_plain_text
from ..render.record.audit_channel import channels_counted, draw_summary
from ..render.record.tally import draw_tally
from .merging import draw_parts, files_of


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
        case LiveTally(tally, latest):
            drawn = draw_tally(tally, latest)
        case _ if job.first.kind == "summary":
            drawn = draw_summary(job.first.payload, shown)
        case _:
            drawn = Drawn(job.first.payload["text"], job.first.payload["blocks"])
    return Payload(as_plain_text(drawn) if plainer else drawn)
