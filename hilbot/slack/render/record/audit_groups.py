"""Like audit events of a shared card, as one message. Each keeps its own mark, for `audit verify --slack`."""

from collections.abc import Sequence

from ....core.audit import AuditEvent
from ....core.batches import numbered
from ...wire_text import escape
from ..blocks import Block, Drawn, context, counted, leaf, one_line, paragraph, plain, rich_text
from .audit_lines import SHORT_HASH, draw_details, mark_of, named_person, vote_tally

Line = tuple[AuditEvent, str]  # With its hash.

_SENTENCES = {
    "approve": "Approved {}.",
    "reject": "Rejected {}.",
    "refused": "Refused for {}, so nothing changed.",
    "timeout": "Nobody decided {} in time.",
    "withdrawn": "Withdrew {}.",
    "succeeded": "{} succeeded.",
    "failed": "{} failed.",
    "unknown": "{} may have run. The results are not known.",
    "lapsed": "The approvals of {} lapsed before the agent had claimed them.",
    "voided": "A stop voided {} before the agent had claimed them.",
}


def in_groups(lines: Sequence[Line]) -> list[list[Line]]:
    """Those of a kind were made by one press, or have the same data. So the first speaks for the rest."""
    groups: dict[str, list[Line]] = {}
    for line in lines:
        groups.setdefault(line[0].kind, []).append(line)
    return list(groups.values())


def draw_audit_group(lines: Sequence[Line], *, bare: bool = False) -> Drawn:
    """`bare` leaves out people's words, for when Slack refuses the message."""
    texts: list[str] = []
    blocks: list[Block] = []
    for group in in_groups(lines):
        first = group[0][0]
        about = f"{named_person(first)} · {numbered(event.card or 0 for event, _ in group)}"
        sentence = _SENTENCES.get(first.kind, "{}.").format(counted(len(group), "call"))
        heading = paragraph(leaf(first.type, "bold"), " ", leaf(first.kind, "code"), about, f"\n{sentence}")
        blocks.append(rich_text(heading + ([] if bare else draw_details(first))))
        blocks += [_draw_record(*line) for line in group]
        texts.append(f"{first.type} {first.kind}{about}: {sentence}")
    last, last_hash = lines[-1]
    return Drawn(escape("\n".join(texts) + f" (up to record {last.seq}, {last_hash[:SHORT_HASH]})"), blocks)


def _draw_record(event: AuditEvent, hash: str) -> Block:
    action = one_line(str((event.shown or {}).get("action") or ""), 24)
    call = f"#{event.card} {action}".strip()
    text = f"{call} · record {event.seq} · {hash[:SHORT_HASH]}"
    if votes := vote_tally(event.data):
        text += f".{votes}"
    return {**context(plain(text)), "block_id": mark_of(event, hash)}
