"""Drawing and measuring the parts of a merged message."""

from collections.abc import Sequence

from ...hub.delivery.piles import Part
from ..render.blocks import Drawn, size
from ..render.messages import draw_remark, draw_reminder, remark_attachment
from ..render.piles import as_remark, as_reminder, draw_pile, draw_unseen_card
from ..render.record.audit_lines import draw_audit_line

_LONGEST_REMARK = 3000


def part_size(part: Part, before: Part | None) -> tuple[int, int] | None:
    """Its bytes and blocks. None if it has a file to follow it, or a table, of which a message takes one."""
    text = part.item.payload["text"] if part.item.kind == "remark" else ""
    if len(text) > _LONGEST_REMARK or (text and remark_attachment(text)):
        return None
    blocks = _draw(part, before).blocks
    return None if any(block["type"] == "table" for block in blocks) else (size(blocks), len(blocks))


def draw_parts(parts: Sequence[Part], *, bare: bool) -> Drawn:
    """`bare` is for when Slack refuses the message."""
    drawn = [_draw(part, before) for part, before in zip(parts, [None, *parts], strict=False)]
    return draw_pile([_bare(each) for each in drawn] if bare else drawn)


def _draw(part: Part, before: Part | None) -> Drawn:
    item, payload = part.item, part.item.payload
    if part.line:
        return draw_audit_line(*part.line)
    if part.request is None:
        remark = draw_remark(payload["text"], payload["owner"], payload["run_id"])
        return as_remark(remark, item.id, labelled=before is None or _speaker(before) != _speaker(part))
    if item.kind == "card":
        return draw_unseen_card(part.request)
    reminder = draw_reminder(part.request, payload["kind"], payload["to"], payload.get("numbers", ()))
    return as_reminder(reminder, item.id)


def _speaker(part: Part) -> tuple[object, object]:
    return part.item.payload.get("owner"), part.item.payload.get("run_id")


def _bare(drawn: Drawn) -> Drawn:
    """Its summary, under the same marks. Labels and headings stay, as they say whose words those are."""
    first, *rest = drawn.blocks
    if first["type"] == "section":  # A reminder, which is plain already.
        return drawn
    labels, body = ([first], rest[0]) if first["type"] == "context" else ([], first)
    mark = {"block_id": body["block_id"]} if "block_id" in body else {}
    return Drawn(
        drawn.text, [*labels, {"type": "section", "text": {"type": "plain_text", "text": drawn.text}, **mark}]
    )
