"""The message that counts the calls that were decided with no card."""

from ...core.request import LOCAL_ASKER, Request
from ...core.tallies import Count, Tally
from ..wire_text import escape
from .blocks import (
    Block,
    Drawn,
    context,
    leaf,
    listing,
    local_time,
    mrkdwn,
    one_line,
    paragraph,
    plain,
    rich_text,
)
from .cards import summary
from .controls import button

LATEST_MARK = "latest:"  # So that an erasure can find the tally that shows a request.
TALLY_TITLE, LATEST_LABEL = "Decided automatically", "Latest: "
_MOST_ROWS = 8


def draw_tally(tally: Tally, latest: Request | None) -> Drawn:
    headline = _headline(tally)
    counts = sorted(tally.counts, key=lambda count: (count.allowed, -count.calls))
    rows = [row for count in counts[:_MOST_ROWS] for row in _row(count)]
    if rest := sum(count.calls for count in counts[_MOST_ROWS:]):
        rows += paragraph(f"{rest:,} by other rules")
    lines = [*paragraph(leaf(headline, "bold")), listing(rows)]
    if latest is not None:
        lines += paragraph(LATEST_LABEL, leaf(summary(latest, 150), "code"))
    about = _about(tally, latest)
    blocks = [
        context(mrkdwn(f"*{TALLY_TITLE}*"), plain(about)),
        rich_text(lines) | ({"block_id": LATEST_MARK + latest.id} if latest else {}),
        context(mrkdwn(f"As of {local_time(tally.updated_at)}. Each call is in the audit record.")),
    ]
    if tally.stopped:
        blocks.append(context(mrkdwn("*This run is stopped.* Reply `resume run` to let it ask again.")))
    elif tally.run_id is not None and latest is not None:
        blocks.append({"type": "actions", "elements": [button(latest, "stop_run")]})
    return Drawn(escape(f"{headline} · {about}"), blocks)


def _headline(tally: Tally) -> str:
    allowed, denied = tally.calls(allowed=True), tally.calls(allowed=False)
    parts = [f"{_calls(allowed)} allowed"] if allowed else []
    parts += [f"{tally.failed:,} of them failed or did not finish"] if tally.failed else []
    parts += [f"{_calls(denied)} denied"] if denied else []
    return ", ".join(parts)


def _calls(number: int) -> str:
    return f"{number:,} call{'s' * (number != 1)}"


def _row(count: Count) -> list[Block]:
    cause = {"rule": "by the rule ", "grant": "under the grant ", "stop": "by a stop"}.get(
        count.source or "", ""
    )
    parts: list[Block | str] = [f"{count.calls:,} {'allowed' if count.allowed else 'denied'} {cause}"]
    parts += [leaf(one_line(count.rule, 80), "italic")] if count.rule else []
    for position, (action, calls) in enumerate(count.actions.items()):
        parts += [", " if position else ": ", leaf(one_line(action, 30), "code")]
        parts += [f" ({calls:,})"] if 1 < calls < count.calls else []
    others = count.calls - sum(count.actions.values())
    return paragraph(*parts, f" and {others:,} more" if others else "")


def _about(tally: Tally, latest: Request | None) -> str:
    if tally.run_id is None:
        return "in runs that had no thread of their own, on this day (UTC)"
    about = [one_line(latest.title, 100)] if latest and latest.title else []
    about.append(f"run {one_line(tally.run_id, 80)}")
    if tally.asker != LOCAL_ASKER:
        about.append(f"asked by {one_line(tally.asker or '', 60)}")
    return " · ".join(about)
