"""Like audit events of a shared card, as one message. Each keeps its own mark, for `audit verify --slack`."""

from collections.abc import Sequence

from ....core.audit import AuditEvent
from ....core.batches import numbered
from ....core.call_words import CALL_WORDS
from ....core.wording import counted
from ...wire_text import escape
from ..blocks import Block, Drawn, context, leaf, one_line, paragraph, plain, rich_text
from .audit_lines import SHORT_HASH, draw_details, mark_of, named_person, vote_tally

Line = tuple[AuditEvent, str]  # With its hash.

_SENTENCES = {
    "approve": "Approved {}.",
    "reject": "Rejected {}.",
    "refused": "Refused for {}, so nothing changed.",
    "timeout": "Nobody decided {} in time.",
    "withdrawn": "Withdrew {}.",
    **{kind: words.of_several for kind, words in CALL_WORDS.items() if words.of_several},
}


def by_kind(groups: Sequence[Sequence[Line]]) -> list[list[Line]]:
    """A group was made by one press, or has the same data. So the first of each kind speaks for the rest."""
    parts: dict[tuple[int, str], list[Line]] = {}
    for number, group in enumerate(groups):
        for line in group:
            parts.setdefault((number, line[0].kind), []).append(line)
    return list(parts.values())


def draw_audit_groups(groups: Sequence[Sequence[Line]], *, bare: bool = False) -> Drawn:
    """`bare` leaves out people's words, for when Slack refuses the message."""
    texts: list[str] = []
    blocks: list[Block] = []
    for group in by_kind(groups):
        first = group[0][0]
        about = f"{named_person(first)} · {numbered(event.card or 0 for event, _ in group)}"
        sentence = _SENTENCES.get(first.kind, "{}.").format(counted(len(group), "call"))
        heading = paragraph(leaf(first.type, "bold"), " ", leaf(first.kind, "code"), about, f"\n{sentence}")
        blocks.append(rich_text(heading + ([] if bare else draw_details(first))))
        blocks += [_draw_record(*line) for line in group]
        texts.append(f"{first.type} {first.kind}{about}: {sentence}")
    last, last_hash = groups[-1][-1]
    return Drawn(escape("\n".join(texts) + f" (up to record {last.seq}, {last_hash[:SHORT_HASH]})"), blocks)


def _draw_record(event: AuditEvent, hash: str) -> Block:
    action = one_line(str((event.shown or {}).get("action") or ""), 24)
    call = f"#{event.card} {action}".strip()
    text = f"{call} · record {event.seq} · {hash[:SHORT_HASH]}"
    if votes := vote_tally(event.data):
        text += f".{votes}"
    return {**context(plain(text)), "block_id": mark_of(event, hash)}
