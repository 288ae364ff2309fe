"""What waits for a person, for App Home and the slash command."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ...core.grants import Grant
from ...core.request import Request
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
    size,
    width,
    without_tables,
)
from .cards import draw_card, is_cut, kind_of, summary
from .controls import read_click
from .grants import draw_home_grants
from .kinds import view_of

# A row takes 3 of Home's 100 blocks, so this leaves about 30 for other sections.
PAGE_SIZE, MESSAGE_SIZE = 20, 10
_MESSAGE_BUDGET = 7000

PARTIAL = "⚠️ Some requests could not be checked just now, so more may be waiting for you."
NOT_IN_THE_THREAD = "That decided nothing, as it is not in a card's thread. Reply there, or use the buttons."
_MOST_POINTED_TO = 3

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
    # An app cannot scroll Home. With the buttons above the rows, the next page is read from its top.
    sections = [_heading(page, now), _paging(page), _rows(page), _foot(page), draw_home_grants(page.grants)]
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


def draw_pointer(requests: Sequence[Request]) -> Drawn:
    """For someone who answered in the channel, and not in a card's thread."""
    blocks = [rich_text(paragraph(NOT_IN_THE_THREAD))]
    for request in requests[:_MOST_POINTED_TO]:
        name = f"{kind_of(request).lower()} #{request.number}"
        blocks += [_what(request), context(mrkdwn(f"<{request.card.permalink}|Open the thread of {name}>"))]
    if len(requests) > _MOST_POINTED_TO:
        blocks.append(context(plain("The app's Home tab lists all that waits for you.")))
    return Drawn(NOT_IN_THE_THREAD, blocks)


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
    return [{"type": "actions", "block_id": "home:paging", "elements": buttons}] if buttons else []


def _foot(page: Page) -> list[Block]:
    more = page.total - (page.number + 1) * page.size
    words = f"{more:,} more. Press Next, at the top."
    return [{"type": "divider"}, context(plain(words))] if more > 0 else []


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


# A request's card in a modal, as a row of App Home opens it.
#
# A modal has no thread. So what the card leaves to a file is written out here, and where that cannot be done,
# only the controls that say no are offered.

READ_IN_THREAD = "Not all of this can be shown here. Read it in its thread, and decide there."

_SAFE_UNREAD = ("reject", "note", "stop", "stop_note", "show")
_MODAL_BLOCKS = ("actions", "context", "divider", "header", "rich_text", "section")
# At 4 bytes for each, with the card, this is well within a view's 100 blocks and 250 kB.
_LONGEST_WRITTEN_OUT, _PIECE = 30_000, 2500


def draw_card_modal(request: Request, notice: str | None = None) -> Block:
    card = without_tables(draw_card(request).blocks)
    rest = _rest(request, card) if request.is_open else []
    blocks = [block for block in card if block["type"] in _MODAL_BLOCKS]
    if rest is None:
        blocks = [kept for block in blocks for kept in _without_yes(block)]
        notice = notice or READ_IN_THREAD
    else:
        # Above the controls, so that the way to them leads past all of it.
        at = next((at for at, block in enumerate(blocks) if block["type"] == "actions"), len(blocks))
        blocks[at:at] = rest
    link = f" · <{request.card.permalink}|Open the thread>" if request.card.permalink else ""
    lead = [rich_text(paragraph(leaf(notice, "bold")))] if notice else []
    return {
        "type": "modal",
        "title": plain(one_line(f"{kind_of(request)} #{request.number}", 24)),
        "close": plain("Close"),
        "blocks": [*lead, context(mrkdwn(place_of(request) + link)), *blocks],
    }


def is_offered(verb: str, request: Request) -> bool:
    """Whether the modal shows enough of the request for this control."""
    return verb in _SAFE_UNREAD or _rest(request, without_tables(draw_card(request).blocks)) is not None


def _rest(request: Request, card: list[Block]) -> list[Block] | None:
    """What must be added to the card's blocks to show the request whole, or None if nothing would."""
    if request.attachments:
        return None
    if not is_cut(request) and all(block["type"] in _MODAL_BLOCKS for block in card):
        return []
    text = view_of(request).whole_text()
    if width(text) > _LONGEST_WRITTEN_OUT:
        return None
    return [
        rich_text(paragraph(leaf("In full", "bold"))),
        *(rich_text(box(piece)) for piece in _pieces(text)),
    ]


def _pieces(text: str) -> list[str]:
    """Cut between lines if possible. A piece that begins mid-line is marked, or it could pass for a line."""
    pieces, lead = [], ""
    while len(text) > _PIECE:
        end = text.rfind("\n", _PIECE // 2, _PIECE)
        pieces.append(lead + text[: end if end > 0 else _PIECE])
        text, lead = (text[end + 1 :], "") if end > 0 else (text[_PIECE:], "↪ ")
    return [*pieces, lead + text] if text else pieces


def _without_yes(block: Block) -> list[Block]:
    if block["type"] != "actions":
        return [block]
    kept = [each for each in block["elements"] if (click := read_click(each)) and click.verb in _SAFE_UNREAD]
    return [{**block, "elements": kept}] if kept else []


# The slash command's help.

_TITLE = "hilbot is where AI agents ask you for answers and approvals."
_IN_A_THREAD = {
    "approve": "approves the call",
    "reject: why": "rejects it, and tells the agent why",
    "#2 approve": "picks a card, where the thread has several",
    "// text": "is talk, and decides nothing",
}


def draw_help(command: str, *, understood: bool) -> Drawn:
    """`command` is the slash command as the operator has named it."""
    command = one_line(command, 40)
    commands = {command: "lists what waits for you", f"{command} help": "shows this"}
    elements = [] if understood else paragraph(f"{command} does not know that word, and did nothing.")
    elements += paragraph(leaf(_TITLE, "bold"))
    for lead, entries in (
        ("The app's Home tab has your whole list, and you can decide there. In any channel:", commands),
        ("To decide, press a button on the card, or reply in its thread:", _IN_A_THREAD),
    ):
        items = [
            item for typed, does in entries.items() for item in paragraph(leaf(typed, "code"), f" {does}")
        ]
        elements += [*paragraph(lead), listing(items)]
    return Drawn(_TITLE, [rich_text(elements)])
