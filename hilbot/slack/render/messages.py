"""Everything in a thread but cards: audit lines, an agent's remarks, reminders and notices."""

import re
from collections.abc import Sequence

from ...core.batches import numbered
from ...core.change import Ping
from ...core.request import LOCAL_ASKER, HeldReply, Request
from ...core.transitions import is_for_all
from ..wire_text import escape
from .blocks import (
    Block,
    Drawn,
    Fitted,
    TextFile,
    as_blocks,
    box,
    context,
    fit,
    leaf,
    local_time,
    mentions,
    mrkdwn,
    one_line,
    paragraph,
    plain,
    quote,
    rich_text,
    safe,
    size,
)
from .cards import kind_of, summary
from .controls import button, show_text_button, stop_offer_button
from .exact_text import parts_of
from .markdown import draw_markdown, plain_words

_BUDGET = 6500
_LONGEST_VALUE = 2000  # Of a button.
_REMARK_FILE = "message.txt"


def draw_remark(text: str, asker: str, run_id: str) -> Drawn:
    """An agent's `say`. It is labelled and set off with a bar, so that it cannot pass for the bot's words."""
    speaker = "The agent" if asker == LOCAL_ASKER else f"The agent {one_line(asker, 60)}"
    said = _draw_said(text)
    blocks = [
        context(plain(f"{speaker} says · run {one_line(run_id, 80)}")),
        *as_blocks(said.elements or quote("…")),
    ]
    if said.cut:
        blocks.append(
            context(plain(f"Too long for a message. The full text is attached, as {_REMARK_FILE}."))
        )
    elif said.differs and _fits_a_button(text):
        blocks.append({"type": "actions", "elements": [show_text_button(safe(text))]})
    elif said.differs:
        blocks.append(context(plain(f"The exact text is attached, as {_REMARK_FILE}.")))
    return Drawn(escape(f"{speaker} says: {plain_words(text, 300)}"), blocks)


def remark_attachment(text: str) -> TextFile | None:
    said = _draw_said(text)
    return (
        TextFile(_REMARK_FILE, safe(text))
        if said.cut or (said.differs and not _fits_a_button(text))
        else None
    )


def _draw_said(text: str) -> Fitted:
    return draw_markdown(text, _BUDGET, quoted=True, tables=True)


def _fits_a_button(text: str) -> bool:
    return size(safe(text)) <= _LONGEST_VALUE


def draw_reminder(request: Request, kind: Ping, to: Sequence[str], numbers: Sequence[int] = ()) -> Drawn:
    """A reminder or an escalation, which pings the people in `to`. `numbers` wait on its shared card."""
    card = f"{kind_of(request).lower()} #{request.number}"
    others = f", and {len(numbers) - 1} more" if len(numbers) > 1 else ""
    if others:
        card = f"the card for approvals {numbered(numbers)}"
    people = mentions(to, 2500)
    if kind == "escalated":
        call = f"Escalated{people and ' to '}{people}: {card} has no decision yet."
    elif kind == "reassigned":
        call = f"{people}, you may now decide {card}, as a deputy."
    else:
        call = f"Reminder{people and ' for '}{people}: {card} is still waiting."
    closing = "" if request.deadline is None else f" It closes {local_time(request.deadline)}."
    asked = summary(request, 200) + others
    return Drawn(
        f"{call} {escape(asked)}",
        [{"type": "section", "text": mrkdwn(call + closing)}, rich_text(quote(asked))],
    )


def draw_plain(text: str) -> Drawn:
    """One of the bot's notices. It may quote people, so `backticks` are its only markup."""
    return Drawn(
        escape(one_line(text, 1000)) or "…",
        [rich_text(fit(text, _BUDGET, _with_code).elements or paragraph("…"))],
    )


def draw_receipt(records: list[int], returned: bool) -> Drawn:
    """It names the notes' records and not their words, and so holds nothing to erase."""
    listed = ", ".join(map(str, records))
    notes = (
        f"the notes in audit records {listed}" if len(records) > 1 else f"the note in audit record {listed}"
    )
    if returned:
        return draw_plain(
            f"The decision that carried {notes} never reached the agent, which can collect that again."
        )
    return draw_plain(f"The agent collected {notes}.")


def _with_code(text: str) -> list[Block]:
    pieces = re.split(r"`([^`\n]+)`", text)
    return paragraph(
        *(leaf(piece, "code") if position % 2 else piece for position, piece in enumerate(pieces))
    )


def draw_full_text(attachment: TextFile) -> list[Drawn]:
    """A file as a series of messages, for workspaces that block uploads."""
    parts = list(parts_of(attachment.text, _BUDGET))
    titles = (f"{attachment.filename}, part {number} of {len(parts)}" for number in range(1, len(parts) + 1))
    return [
        Drawn(escape(title), [context(plain(title)), rich_text(box(part))])
        for title, part in zip(titles, parts, strict=True)
    ]


# The private question that asks a person what their reply meant.

_QUOTE_BUDGET = 2500
_FOR_ALL = {"meant_approve": "Approve all as shown", "meant_reject": "Reject all with my note"}
_STOPPED_NOTHING = "That stopped nothing. To stop the whole run, press Stop run, or type just `stop run`."


def draw_confirmation(request: Request, held: HeldReply) -> Drawn:
    question = f"That decided nothing yet. {request.content.doubt_question(held.words)}"
    card = f"{kind_of(request)} #{request.number}: {summary(request, 200)}"
    labels = _FOR_ALL if is_for_all(request, held) else {}
    if labels:
        card = f"This is for every call that waits on the card that has #{request.number}."
    elif request.card.batch_id:
        card += "\nThis is for that one call. The card's other calls stay open."
    words = fit(held.words, _QUOTE_BUDGET, quote).elements
    buttons = [
        button(request, verb, label=labels.get(verb, "")) | {"value": held.id}
        for verb in request.content.meanings(held.words)
    ]
    return Drawn(
        escape(question),
        [
            rich_text(paragraph(f"{question}\nYou wrote:") + words + paragraph(card)),
            {"type": "actions", "elements": buttons},
        ],
    )


def draw_stop_offer(thread_id: str, words: str, notice: str | None) -> Drawn:
    """`words` become the stop's reason. `notice` is whatever else their writer is to be told."""
    drawn = draw_plain("\n".join(filter(None, [notice, _STOPPED_NOTHING])))
    offer = {"type": "actions", "elements": [stop_offer_button(thread_id, words)]}
    return Drawn(drawn.text, [*drawn.blocks, offer])
