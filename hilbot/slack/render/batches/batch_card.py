"""The card that several calls share, drawn from their stored state alone."""

from typing import NamedTuple

from ....core.batches import Batch, numbered
from ....core.call_words import CALL_WORDS
from ....core.request import Request
from ....core.wording import counted
from ...wire_text import escape
from ..blocks import (
    Block,
    Drawn,
    context,
    leaf,
    local_time,
    mrkdwn,
    names,
    one_line,
    paragraph,
    plain,
    rich_text,
    shorten,
    size,
    width,
)
from ..card_status import draw_terms
from ..cards import draw_heading
from ..controls import batch_block_id, batch_button
from ..kinds import view_of
from ..tables import as_blocks
from .batch_rows import Rows

_SUMMARY_BUDGET = 1200
_LONGEST_HEADER = 150


class _Account(NamedTuple):
    words: str
    people: str = ""
    remark: str = ""
    is_result: bool = False


def draw_batch(batch: Batch, *, compact: bool = False) -> Drawn:
    """`compact` is for when Slack refuses the card. It leaves out no part of any call."""
    rows, waiting, everyone = Rows(batch), batch.waiting, numbered(call.number for call in batch.calls)
    heading = draw_heading(batch.lead, f"{everyone} Approvals")
    statuses = {call.number: _status(call) for call in batch.calls}
    shown = rows.draw(statuses if len(set(statuses.values())) > 1 else {}, may_tabulate=not compact)
    blocks = [{**heading, "block_id": batch_block_id(batch)}]
    blocks += as_blocks([*draw_title(batch, rows), *rows.common.elements, *shown])
    if summary := _summary(batch):
        blocks.append(rich_text(summary))
    text = f"Approvals {everyone}: {one_line(_title(batch, rows), 200)}"
    if waiting:
        buttons = [batch_button(batch, verb) for verb in ("batch_approve", "batch_reject", "batch_choose")]
        blocks.append({"type": "actions", "elements": buttons})
        card = f"#{waiting[0].number}"
        hint = f"Or reply in the thread: `{card} approve all`, or for one call, `{card} reject: why`."
        blocks += draw_terms(waiting[0], "open", hint)
    elif endings := [(call, call.ending) for call in batch.staying if call.ending]:
        blocks.append(context(mrkdwn(f"Closed {local_time(max(ending.at for _, ending in endings))}.")))
        outcomes = dict.fromkeys(view_of(call).outcome_words(ending) for call, ending in endings)
        text = f"{', '.join(outcomes)} · {text}"
    return Drawn(escape(text), blocks)


def draw_title(batch: Batch, rows: Rows) -> list[Block]:
    title = _title(batch, rows)
    if width(title) <= _LONGEST_HEADER:
        return [{"type": "header", "text": plain(title)}]
    return paragraph(leaf(title, "bold", "code"))


def _title(batch: Batch, rows: Rows) -> str:
    return f"{len(batch.calls)} × {rows.action}" if rows.action else counted(len(batch.calls), "call")


def _status(call: Request) -> str:
    if call.card.batch_id is None:
        return "own card"
    if call.ending is None:
        return f"{len(call.votes)} of {call.quorum}" if call.votes else ""
    if call.use:
        return CALL_WORDS[call.use.status].brief
    if call.ending.lapsed:
        return CALL_WORDS["lapsed"].brief
    if call.unclaimed and call.awaits_claim:
        return CALL_WORDS["never_ran"].brief
    return call.ending.outcome.replace("_", " ")


def _summary(batch: Batch) -> list[Block]:
    """Who decided which calls, and what became of them."""
    groups: dict[_Account, list[int]] = {}
    for call in batch.calls:
        for account in _accounts(call):
            groups.setdefault(account, []).append(call.number)
    lines: list[Block] = []
    for account in sorted(groups, key=lambda account: account.is_result):
        which = shorten(numbered(groups[account]), 200)
        lines += paragraph(leaf(account.words, "bold"), f"{account.people}: {which}{account.remark}")
        if size(lines) > _SUMMARY_BUDGET:
            return lines[:-1] + paragraph(leaf("The rest is in the thread.", "italic"))
    return lines


def _accounts(call: Request) -> list[_Account]:
    if call.card.batch_id is None:
        return [_Account("Edited, and moved to its own card" if call.patch else "Moved to its own card")]
    view, ending = view_of(call), call.ending
    if ending is None:
        voters, progress = names([vote.by for vote in call.votes]), view.short_progress()
        return [_Account(progress, voters and f" ({voters})")] if progress else []
    people, comment = names(ending.by), one_line(ending.comment or "", 120)
    remark = (". The run was stopped" if ending.source == "stop" else "") + (comment and f". “{comment}”")
    accounts = [_Account(view.outcome_words(ending), people and f" by {people}", remark)]
    if call.use:
        accounts.append(_Account(CALL_WORDS[call.use.status].brief.capitalize(), is_result=True))
    elif call.unclaimed and call.awaits_claim:
        accounts.append(_Account("⚠️ Never ran, as the agent has not come back", is_result=True))
    return accounts
