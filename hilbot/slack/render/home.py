"""What waits for a person, for App Home and the slash command."""

from collections.abc import Sequence

from ...core.request import Request
from .blocks import (
    Block,
    Drawn,
    context,
    leaf,
    local_time,
    mrkdwn,
    one_line,
    paragraph,
    plain,
    rich_text,
    size,
)
from .cards import kind_of, summary
from .kinds import view_of

_MESSAGE_BUDGET, _HOME_BUDGET = 7000, 35_000
_MOST_IN_A_MESSAGE, _MOST_AT_HOME = 10, 30


def draw_waiting(requests: Sequence[Request]) -> Drawn:
    title = _title(requests)
    entries = _entries(requests, _MOST_IN_A_MESSAGE, _MESSAGE_BUDGET, between=[])
    return Drawn(title, [rich_text(paragraph(leaf(title, "bold"))), *entries])


def draw_home(requests: Sequence[Request]) -> Block:
    entries = _entries(requests, _MOST_AT_HOME, _HOME_BUDGET, between=[{"type": "divider"}])
    empty = [context(plain("When an agent asks something that you may decide, it is listed here."))]
    return {
        "type": "home",
        "blocks": [{"type": "header", "text": plain(_title(requests))}, *(entries or empty)],
    }


def _title(requests: Sequence[Request]) -> str:
    if not requests:
        return "Nothing is waiting for you"
    return (
        "1 request is waiting for you"
        if len(requests) == 1
        else f"{len(requests)} requests are waiting for you"
    )


def _entries(requests: Sequence[Request], most: int, budget: int, between: list[Block]) -> list[Block]:
    blocks: list[Block] = []
    for listed, request in enumerate(requests):
        entry = [*between, *_entry(request)]
        budget -= size(entry)
        if listed == most or budget < 0:
            return [*blocks, context(plain(f"and {len(requests) - listed} more"))]
        blocks += entry
    return blocks


def _entry(request: Request) -> list[Block]:
    name = leaf(f"{kind_of(request)} #{request.number}", "bold")
    if request.permalink:
        name |= {"type": "link", "url": request.permalink}
    when = f"asked {local_time(request.opened_at)}"
    if request.deadline is not None:
        when += f" · closes {local_time(request.deadline)}"
    if progress := view_of(request).short_progress():
        when += f" · {progress}"
    run = one_line(request.title or f"run {request.run_id}", 60)
    return [rich_text(paragraph(name, f"  {summary(request, 140)}")), context(plain(run), mrkdwn(when))]
