"""What waits for a person, for App Home and the slash command."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ....core.grants.grant import Grant
from ....core.request import Request
from ..blocks import (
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
from ..cards import kind_of, summary
from ..kinds import view_of
from .home_grants import draw_home_grants

# A row takes 3 of Home's 100 blocks, so this leaves about 30 for other sections.
PAGE_SIZE, MESSAGE_SIZE = 20, 10
_MESSAGE_BUDGET = 7000

PARTIAL = "⚠️ Some requests could not be checked just now, so more may be waiting for you."

_OPEN = re.compile(r"home:open:([^:]+)")
_PAGE = re.compile(r"home:(?:refresh|earlier|later):([0-9]{1,9})")


@dataclass(frozen=True)
class Page:
    requests: Sequence[Request]
    total: int
    number: int = 0
    size: int = PAGE_SIZE
    is_partial: bool = False  # A look-up failed, so there may be more than `total`.
    grants: Sequence[Grant] = ()


def draw_home(page: Page, now: float) -> Block:
    sections = [_heading(page, now), _rows(page), _paging(page), draw_home_grants(page.grants)]
    return {"type": "home", "blocks": [block for section in sections for block in section]}


def draw_waiting(page: Page) -> Drawn:
    title, budget, listed = _title(page), _MESSAGE_BUDGET, 0
    blocks = [rich_text(paragraph(leaf(title, "bold"))), *_warning(page)]
    for request in page.requests:
        row = [_what(request), _about(request)]
        if (budget := budget - size(row)) < 0:
            break
        blocks, listed = blocks + row, listed + 1
    if page.total > listed:
        blocks.append(context(plain(f"and {page.total - listed} more, in the app's Home tab")))
    return Drawn(title, blocks)


def read_open(action: Mapping[str, Any]) -> str | None:
    """The id of the request whose row was clicked."""
    found = _OPEN.fullmatch(str(action.get("action_id")))
    return found[1] if found else None


def read_page(action: Mapping[str, Any]) -> int | None:
    """The number of the page that was asked for."""
    found = _PAGE.fullmatch(str(action.get("action_id")))
    return int(found[1]) if found else None


def place_of(request: Request) -> str:
    """Its channel, as mrkdwn."""
    return "Direct message" if request.channel.startswith("D") else f"<#{request.channel}>"


def _title(page: Page) -> str:
    if not page.total:
        return "Your list could not be made" if page.is_partial else "Nothing is waiting for you"
    count = f"At least {page.total:,}" if page.is_partial else f"{page.total:,}"
    return (
        f"{count} request is waiting for you" if page.total == 1 else f"{count} requests are waiting for you"
    )


def _warning(page: Page) -> list[Block]:
    return [{"type": "section", "text": plain(PARTIAL)}] if page.is_partial else []


def _heading(page: Page, now: float) -> list[Block]:
    words = f"As of {local_time(now)}"
    if page.total > page.size:
        words = f"{_span(page)}, soonest first\n{words}"
    elif not page.total and not page.is_partial:
        words = f"When an agent asks something that you may decide, it is listed here.\n{words}"
    refresh = _button("Refresh", f"refresh:{page.number}")
    return [
        {"type": "header", "text": plain(_title(page))},
        {"type": "section", "block_id": "home:heading", "text": mrkdwn(words), "accessory": refresh},
        *_warning(page),
    ]


def _rows(page: Page) -> list[Block]:
    blocks: list[Block] = []
    for request in page.requests:
        opener = _button("Open", f"open:{request.id}")
        if not blocks and page.number == 0:
            opener["style"] = "primary"
        # Ids stay the same from one drawing to the next, so a click that crosses a redraw still counts.
        what = _what(request) | {"block_id": f"home:{request.id}", "accessory": opener}
        blocks += [{"type": "divider"}, what, _about(request)]
    return blocks


def _paging(page: Page) -> list[Block]:
    buttons = [_button("Previous", f"earlier:{page.number - 1}")] if page.number else []
    if (page.number + 1) * page.size < page.total:
        buttons.append(_button("Next", f"later:{page.number + 1}"))
    if not buttons:
        return []
    paging = {"type": "actions", "block_id": "home:paging", "elements": buttons}
    return [{"type": "divider"}, paging, context(plain(_span(page)))]


def _span(page: Page) -> str:
    first = page.number * page.size
    return f"Showing {first + 1} to {min(first + page.size, page.total)}"


def _what(request: Request) -> Block:
    return {"type": "section", "text": plain(summary(request, 140))}


def _about(request: Request) -> Block:
    name = f"{kind_of(request)} #{request.number}"
    name = f"<{request.card.permalink}|{name}>" if request.card.permalink else name
    asked = datetime.fromtimestamp(request.opened_at, UTC).strftime("%Y-%m-%d %H:%M UTC")
    times = ["No deadline" if request.deadline is None else f"*Closes {local_time(request.deadline)}*"]
    times.append(f"asked <!date^{int(request.opened_at)}^{{ago}}|{asked}>")
    progress = "the vote is split" if request.has_split_vote else view_of(request).short_progress()
    where = [place_of(request), name, *([progress] if progress else []), *(["⚠️"] if request.warning else [])]
    if request.repeat:
        where.append("⚠️ rejected before")
    run = one_line(request.title or f"run {request.run_id}", 60)
    return context(mrkdwn(" · ".join(times)), mrkdwn(" · ".join(where)), plain(run))


def _button(label: str, action: str) -> Block:
    return {"type": "button", "action_id": f"home:{action}", "text": plain(label)}
