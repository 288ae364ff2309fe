"""What the audit channel shows: copies of audit lines, tallies of automatic decisions, and checkpoints."""

import json
from collections.abc import Mapping
from typing import Any

from ....core.audit import AuditEvent
from ....core.erasure import erased_by
from ...wire_text import escape
from ..blocks import Drawn, box, context, leaf, local_time, mrkdwn, one_line, paragraph, plain, rich_text

CHECKPOINT_TITLE = "Daily checkpoint: record "

_MOST_RULES = 40
_DONE = {
    "allow rule": "allowed by the rule",
    "deny rule": "denied by the rule",
    "allow grant": "allowed by grants",
}


def as_copy(line: Drawn, event: AuditEvent, link: str | None) -> Drawn:
    """An audit line, with the way back to its thread."""
    if erased_by(event):
        return line
    *blocks, footer = line.blocks
    place = f"<#{escape(event.channel)}>" + (f" · <{escape(link)}|Open the thread>" if link else "")
    return Drawn(line.text, [*blocks, {**footer, "elements": [mrkdwn(place), *footer["elements"]]}])


def draw_summary(summary: Mapping[str, Any]) -> Drawn:
    if "checkpoint" in summary:
        return _checkpoint(summary["checkpoint"])
    counts = [
        (count, done, rule) for done, rules in summary["automatic"].items() for rule, count in rules.items()
    ]
    counts.sort(reverse=True)
    title = f"Automatic decisions: {sum(count for count, _, _ in counts):,}"
    lines = paragraph(leaf(title, "bold"))
    for count, done, rule in counts[:_MOST_RULES]:
        lines += paragraph(
            f"{count:,} {_DONE.get(done, 'refused by a stop')} ", leaf(one_line(rule, 60), "code")
        )
    if rest := counts[_MOST_RULES:]:
        lines += paragraph(f"{sum(count for count, _, _ in rest):,} by other rules")
    return Drawn(title, [rich_text(lines), context(mrkdwn(f"Since {local_time(summary['since'])}."))])


def _checkpoint(anchor: Mapping[str, Any]) -> Drawn:
    title = f"{CHECKPOINT_TITLE}{anchor['seq']}"
    line = json.dumps({"format": "hilbot-audit-checkpoint", "version": 1, **anchor})
    # With an audit line's mark, so that `audit verify --slack` holds the chain to it.
    marked = rich_text(paragraph(leaf(title, "bold")) + box(line)) | {
        "block_id": f"audit:{anchor['seq']}:{anchor['hash']}"
    }
    return Drawn(
        title, [marked, context(plain("Save this line to a file for hilbot audit verify --checkpoint."))]
    )
