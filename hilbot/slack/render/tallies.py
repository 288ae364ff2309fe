"""The message that counts the calls that were decided with no card, and the lists that name each."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from ...core.request import LOCAL_ASKER, Request
from ...core.stops import Stop
from ...core.tallies import LIST_TITLE, Count, Tally
from ..wire_text import escape
from .audit_lines import ERASED
from .blocks import (
    Block,
    Drawn,
    box,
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
LIST_MARK, CALL_START = "calls", "record "
_MOST_ROWS = 8


def draw_tally(tally: Tally, latest: Request | None, stop: Stop | None = None) -> Drawn:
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
        context(mrkdwn(f"As of {local_time(tally.updated_at)}. Each call is listed in this thread.")),
    ]
    if stop:
        how = "Reply `resume run` to let it ask again." if stop.run_id else "Only an operator can lift that."
        blocks.append(context(mrkdwn(f"*This run is stopped.* {how}")))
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


# A list has a line for each call, under a line for its run. Erasure takes single lines.

_USES = {"claimed": "running", "succeeded": "succeeded", "failed": "FAILED", "unknown": "DID NOT FINISH"}


def draw_list(calls: Sequence[Request], *, compact: bool = False) -> Drawn:
    heading = context(plain(LIST_TITLE)) | {"block_id": LIST_MARK}
    return Drawn(LIST_TITLE, [heading, rich_text(box(_lines(calls, 30 if compact else 120)))])


def list_file(calls: Sequence[Request]) -> str:
    return _lines(calls, 300) + "\n"


def _lines(calls: Sequence[Request], limit: int) -> str:
    by_run: dict[tuple[str, str], list[str]] = defaultdict(list)
    for call in calls:
        by_run[call.asker, call.run_id].append(_call_line(call, limit))
    lines = []
    for (asker, run_id), its in by_run.items():
        by = "" if asker == LOCAL_ASKER else f" · asked by {one_line(asker, 60)}"
        lines += [f"run {one_line(run_id, 80)}{by}", *its]
    return "\n".join(lines) or ERASED


def _call_line(call: Request, limit: int) -> str:
    when = datetime.fromtimestamp(call.opened_at, UTC).strftime("%Y-%m-%d %H:%M:%S")
    what = " ".join(summary(call, limit).split())
    return f"{CALL_START}{call.opened_seq} · {when} · {_outcome(call)} · {what}"


def _outcome(call: Request) -> str:
    ending = call.ending
    assert ending is not None
    cause = "a stop" if ending.source == "stop" else f"the {ending.source} {one_line(ending.rule or '', 60)}"
    if ending.lapsed:
        return "allowed, and taken back unused"
    if ending.outcome != "approved":
        return f"denied by {cause}"
    result = (
        _USES[call.use.status] if call.use else "not started" if call.awaits_claim else "no result reported"
    )
    return f"allowed by {cause} · {result}"
