"""What the audit channel shows: copies of audit lines, tallies of automatic decisions, and checkpoints."""

import json
from collections import Counter
from collections.abc import Container, Mapping
from typing import Any

from ...core.audit import AuditEvent
from ...core.erasure import erased_by
from ..wire_text import escape
from .audit_lines import SHORT_HASH, mark_of
from .blocks import Drawn, box, context, leaf, local_time, mrkdwn, one_line, paragraph, plain, rich_text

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


def draw_withheld(event: AuditEvent, hash: str) -> Drawn:
    """All that a public audit channel gets of a private decision. `audit verify --slack` reads its mark."""
    text = f"Audit record {event.seq} · {hash[:SHORT_HASH]}"
    return Drawn(text, [{**context(plain(text)), "block_id": mark_of(event, hash)}])


def channels_counted(summary: Mapping[str, Any]) -> set[str]:
    return {_done_and_where(key)[1] for key in summary.get("automatic", ())}


def _done_and_where(key: str) -> tuple[str, str]:
    """From "allow rule C123". A stored count may name no channel."""
    kind, source, *channel = key.split()
    return f"{kind} {source}", "".join(channel)


def draw_summary(summary: Mapping[str, Any], shown: Container[str]) -> Drawn:
    """Decisions outside the `shown` channels count only towards the total."""
    if "checkpoint" in summary:
        return _checkpoint(summary["checkpoint"])
    tally: Counter[tuple[str, str]] = Counter()
    withheld = 0
    for key, rules in summary["automatic"].items():
        done, channel = _done_and_where(key)
        if channel in shown:
            tally.update({(done, rule): count for rule, count in rules.items()})
        else:
            withheld += sum(rules.values())
    counts = sorted(((count, done, rule) for (done, rule), count in tally.items()), reverse=True)
    title = f"Automatic decisions: {tally.total() + withheld:,}"
    lines = paragraph(leaf(title, "bold"))
    for count, done, rule in counts[:_MOST_RULES]:
        lines += paragraph(
            f"{count:,} {_DONE.get(done, 'refused by a stop')} ", leaf(one_line(rule, 60), "code")
        )
    if rest := counts[_MOST_RULES:]:
        lines += paragraph(f"{sum(count for count, _, _ in rest):,} by other rules")
    if withheld:
        lines += paragraph(f"{withheld:,} in private channels and DMs")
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
