"""A request's card, drawn from its stored state alone."""

from ...core.calls import Call
from ...core.effects import reasons
from ...core.repeats import Repeat
from ...core.request import LOCAL_ASKER, CardState, Request
from ...core.results import Ending
from ...core.wording import CALL_WORDS
from ..wire_text import escape
from .blocks import (
    Block,
    Drawn,
    TextFile,
    as_blocks,
    context,
    fit,
    leaf,
    local_time,
    mention,
    mentions,
    mrkdwn,
    names,
    one_line,
    paragraph,
    plain,
    quote,
    rich_text,
    without_tables,
)
from .controls import card_block_id, show_button
from .kinds import view_of
from .view import Body, PlannedFile

_BUDGET, _COMPACT_BUDGET = 5800, 1800

_READS_ITS_INPUT = "This starts a shell or an interpreter. What the agent then types into it is not checked."


def draw_card(request: Request, *, superseded: bool = False, compact: bool = False) -> Drawn:
    """`superseded` is a supervisor's earlier output. `compact` is for when Slack refuses the full card."""
    view, body = view_of(request), _body(request, compact)
    state, name = _state(request, body, superseded), f"#{request.number} {kind_of(request)}"
    blocks = [{**draw_heading(request, name), "block_id": card_block_id(request, state)}]
    if request.repeat:
        blocks.append(draw_repeat(request.repeat))
    opens_input = _READS_ITS_INPUT if Call.of(request, {}).reads_its_input else None
    for warning in filter(None, (request.warning, request.doubt, request.over_budget, opens_input)):
        blocks.append(rich_text(paragraph(leaf(f"⚠️ {one_line(warning, 400)}", "bold"))))
    shown = as_blocks(body.shown.elements)
    blocks += without_tables(shown) if compact else shown
    if body.shown.cut:
        blocks.append(context(plain(_about_the_files(request, body, state))))
    if request.uncovered and not request.patch:
        blocks.append(context(plain(one_line(f"Why you are asked: {reasons(request.uncovered)}", 300))))
    blocks += draw_attachments(request)
    show_all = [show_button(request)] if body.shown.cut or body.shown.differs else []
    if state == "closed" and show_all:
        blocks.append({"type": "actions", "elements": show_all})
    text = f"{kind_of(request)} #{request.number}: {summary(request, 300)}"
    if superseded:
        blocks.append(context(plain("This output was replaced. The newer one is further down the thread.")))
        text = f"Replaced · {text}"
        if request.ending:
            blocks += draw_later_ending(request, request.ending)
            text = f"{view.outcome_words(request.ending)} · {text}"
    elif request.ending:
        blocks += draw_ending(request, request.ending, 400 if compact else 900)
        text = f"{view.outcome_words(request.ending)} · {text}"
    else:
        if progress := view.progress():
            blocks.append(rich_text(progress))
        if controls := view.controls(body, state) + show_all:
            blocks.append({"type": "actions", "elements": controls})
        blocks += draw_terms(request, state)
    return Drawn(escape(text), blocks)


def attachments(request: Request, *, compact: bool = False) -> list[TextFile]:
    """The masked content that the card cannot hold."""
    return [TextFile(name, file.write()) for name, file in _files(request, _body(request, compact)).items()]


def is_cut(request: Request) -> bool:
    return _body(request, compact=False).shown.cut


def kind_of(request: Request) -> str:
    return view_of(request).label


def summary(request: Request, limit: int) -> str:
    return view_of(request).summary(limit)


def _body(request: Request, compact: bool) -> Body:
    return view_of(request).body(_COMPACT_BUDGET if compact else _BUDGET, compact=compact)


def _state(request: Request, body: Body, superseded: bool) -> CardState:
    if superseded or not request.is_open:
        return "closed"
    if request.awaits_attachments:
        return "wait"
    is_unreadable = body.shown.cut and request.card.attached_revision != request.revision
    return "wait" if is_unreadable and request.content.must_be_read_in_full else "open"


def draw_heading(request: Request, name: str) -> Block:
    about = [one_line(request.title, 100)] if request.title else []
    about += view_of(request).heading_details()
    about.append(f"run {one_line(request.run_id, 80)}")
    if request.asker != LOCAL_ASKER:
        about.append(f"asked by {one_line(request.asker, 60)}")
    elements = [mrkdwn(f"*{name}*"), plain(" · ".join(about))]
    if request.requester:
        elements.append(mrkdwn(f"requested by {mention(request.requester)}"))
    if request.origin and request.origin.link:
        elements.append(mrkdwn(f"<{escape(request.origin.link)}|Run's thread>"))
    return context(*elements)


def _files(request: Request, body: Body) -> dict[str, PlannedFile]:
    if not body.shown.cut:
        return {}
    revision = f"-revision-{request.revision}" if request.revision > 1 else ""
    stem = f"{kind_of(request).lower()}-{request.number}{revision}"
    return {
        stem + file.suffix: file for file in body.files or [PlannedFile(".txt", view_of(request).whole_text)]
    }


def _about_the_files(request: Request, body: Body, state: CardState) -> str:
    if state == "wait":
        return (
            "Too long for a card. The full arguments are on their way to the thread, and Approve comes then."
        )
    names = ", ".join(_files(request, body))
    return f"Too long for a card. The full text is attached in the thread, as {names}."


# Where a request stands: who may decide and by when, and how it ended.


def draw_terms(request: Request, state: CardState, typing_hint: str = "") -> list[Block]:
    """The small print of an open card."""
    view = view_of(request)
    blocks = [context(mrkdwn(f"{_who_may_decide(request)}\n{typing_hint or view.typing_hint(state)}"))]
    if request.policy_names:
        label = "Policy" if len(request.policy_names) == 1 else "Policies"
        blocks.insert(0, context(plain(one_line(f"{label}: {', '.join(request.policy_names)}", 250))))
    if request.deadline is not None:
        then = view.after_deadline()
        blocks.append(
            context(mrkdwn(f"Closes {local_time(request.deadline)}."), *([plain(then)] if then else []))
        )
    return blocks


def _who_may_decide(request: Request) -> str:
    policies = request.policies
    circles = dict.fromkeys(
        tuple(
            dict.fromkeys([*policy.approvers, *(policy.escalate_to if position in request.escalated else ())])
        )
        for position, policy in enumerate(policies)
        if policy.approvers
    )
    named = [mentions(circle, 600 // len(circles)) for circle in circles]
    if len(named) > 1:
        who = "anyone who is among " + " and also among ".join(named)
    elif named:
        who = named[0]
    else:
        who = "any full member"
        who += ", or guest" if all(policy.allow_guests for policy in policies) else ""
        who += ", or external person" if all(policy.allow_external for policy in policies) else ""
        who += " here"
    sentence = f"Who may decide: {who}."
    may_approve_own = all(policy.allow_self_approval for policy in policies)
    if request.requester and request.content.bars_requester and not may_approve_own:
        sentence += " The requester cannot approve."
    return sentence


def _why_unclaimed(request: Request) -> Block:
    if not request.unclaimed:
        return leaf("The call has not started yet.")
    later = " It can still run if the agent comes back." if request.key else ""
    never_ran = CALL_WORDS["never_ran"].sentence
    return leaf(f"⚠️ {never_ran}: the agent has not come for this approval.{later}", "bold")


def draw_later_ending(request: Request, ending: Ending) -> list[Block]:
    """For a review's first card, whose output is not the one that was decided on."""
    words, people = view_of(request).outcome_words(ending), names(ending.by)
    lines = paragraph("The review ended on a later output: ", leaf(words, "bold"), people and f" by {people}")
    return [rich_text(lines), context(mrkdwn(f"Closed {local_time(ending.at)}."))]


def draw_ending(request: Request, ending: Ending, budget: int) -> list[Block]:
    view, people = view_of(request), names(ending.by)
    lines = paragraph(leaf(view.outcome_words(ending), "bold"), people and f" by {people}")
    lines += view.result(ending, budget)
    if ending.source == "stop":
        lines += paragraph("The run was stopped.")
    if ending.comment:
        lines += fit(ending.comment, budget // 2, quote).elements
    if request.use and request.use.status == "claimed" and request.content.is_coding_agents:
        # Its own rules may yet prompt for the call, or refuse it.
        lines += paragraph("The agent has the approval, and has not yet said that the call ran.")
    elif request.use:
        lines += paragraph(CALL_WORDS[request.use.status].sentence + ".")
    elif request.awaits_claim:
        lines += paragraph(_why_unclaimed(request))
    return [rich_text(lines), context(mrkdwn(f"Closed {local_time(ending.at)}."))]


# The warning on a card whose call was rejected before.

_MOST_SHOWN = 2


def draw_repeat(repeat: Repeat) -> Block:
    what = "This same call" if repeat.is_certain else "A call that looked the same"
    times = "" if repeat.count == 1 else f" {repeat.count} times"
    elements = paragraph(leaf(f"⚠️ {what} was rejected{times} in this run.", "bold"))
    if not repeat.is_certain:
        elements += paragraph("Its hidden values may have differed.")
    # Each reason once, and before any rejection that gave none.
    cards: dict[tuple[str, str], int] = {}
    for rejection in sorted(repeat.latest, key=lambda each: not each.comment):
        cards.setdefault((names(rejection.by), one_line(rejection.comment or "", 200)), rejection.card)
    for (who, why), card in list(cards.items())[:_MOST_SHOWN]:
        elements += paragraph(f"By {who}, on card #{card}" + (":" if why else ", with no reason given."))
        elements += quote(why)
    return rich_text(elements)


# How an agent's attachments are named on its card.


def draw_attachments(request: Request) -> list[Block]:
    if not request.attachments:
        return []
    listed = ", ".join(f"{one_line(file.name, 60)} ({_size(file.size)})" for file in request.attachments)
    if request.is_open and request.awaits_attachments:
        return [context(plain(f"On the way to the thread: {listed}. Approve comes then."))]
    return [context(plain(f"Attached in the thread: {listed}"))]


def _size(size: int) -> str:
    if size < 1000:
        return f"{size} bytes"
    return f"{size / 1000:.0f} kB" if size < 999_500 else f"{size / 1_000_000:.1f} MB"
