"""Clicks on a card, and the modals that they open."""

import asyncio
import logging
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...core.actions import Action, Answer, Attempt, Begin, Via
from ...core.errors import Unavailable
from ...core.kinds import Question
from ...core.people import Person
from ...core.request import SAMPLE_PREFIX, Request
from ...core.timings import timings
from ...hub.people import Response, unknown_card
from ..client.api import SlackFailure
from ..render.blocks import Block
from ..render.controls import CONTROLS, Click, read_click, read_stop_offer
from ..render.exact_text import draw_exact_modal, draw_exact_prose
from ..render.home import draw_card_modal
from ..render.kinds import view_of
from ..render.messages import draw_confirmation
from ..render.modals import (
    Submission,
    draw_modal,
    draw_notice_modal,
    field_errors,
    read_entries,
    read_submission,
)
from .intake import Intake

log = logging.getLogger("hilbot")


Payload = Mapping[str, Any]

NOT_RECORDED = "hilbot could not record that. Unless the card changes, nothing was decided: try again."
THREAD_UNREAD = (
    "hilbot was away and must first read this thread's replies, which Slack refused ({}). "
    "Nothing was decided. Try again in a moment."
)
NO_MODAL = "Slack did not open the dialog in time. Click again."


async def on_click(intake: Intake, body: Payload) -> None:
    click = read_click(body["actions"][0])
    if click is None:
        return
    user, container = body["user"]["id"], body["container"]
    channel, ts = container["channel_id"], container["message_ts"]
    root = container.get("thread_ts") or ts
    action, is_private = click.action, container.get("is_ephemeral")
    permalink = None if is_private else intake.identity.permalink(channel, ts, root)
    try:
        async with intake.turn_to_act(channel, root):
            response = await take_action(
                intake, user, click, action, "button", permalink, on_new_card=is_on_new_card(body)
            )
        request, notice = response.request, response.notice
    except (Unavailable, SlackFailure) as error:
        request, notice = None, apology(error)
    if request is not None and notice is None and is_private:
        intake.notices.replace(body["response_url"], f"You chose “{CONTROLS[click.verb].label}”.")
    if request is not None and notice is None and isinstance(action, Begin):
        view = await intake.draw(request, partial(draw_modal, click.verb, request, root))
        notice = await open_modal(intake, body, view)
    await answer_click(intake, body, notice, is_recorded=request is not None)


def is_on_new_card(body: Payload) -> bool:
    """Both times are Slack's, so neither a slow delivery nor the bot's own clock matters."""
    container = body["container"]
    age = float(body["actions"][0]["action_ts"]) - float(container["message_ts"])
    return age < timings.reading and not container.get("is_ephemeral")


async def on_stop_offer(intake: Intake, body: Payload) -> None:
    thread_id, reason = read_stop_offer(body["actions"][0])
    container, is_recorded = body["container"], True
    try:
        async with intake.turn_to_act(container["channel_id"], container.get("thread_ts")):
            stop = partial(intake.actions.stop_thread, thread_id, reason)
            notice = await intake.as_person(body["user"]["id"], stop)
    except (Unavailable, SlackFailure) as error:
        notice, is_recorded = apology(error), False
    if notice is None:
        intake.notices.replace(body["response_url"], "You stopped the run.")
    await answer_click(intake, body, notice, is_recorded=is_recorded)


async def open_modal(intake: Intake, body: Payload, view: Block) -> str | None:
    """Returns what to tell the person if it did not open."""
    try:
        await intake.api.post("views.open", trigger_id=body["trigger_id"], view=view)
    except SlackFailure as failure:
        log.warning("A modal did not open: %s", failure)
        return NO_MODAL
    return None


async def answer_click(intake: Intake, body: Payload, notice: str | None, *, is_recorded: bool) -> None:
    user, container = body["user"]["id"], body["container"]
    channel, ts = container["channel_id"], container["message_ts"]
    root = container.get("thread_ts") or ts
    in_channel = root == ts or body.get("message", {}).get("subtype") == "thread_broadcast"
    telling = intake.notices.tell(
        user, channel, None if in_channel else root, notice, body.get("response_url")
    )
    if in_channel and container.get("thread_ts"):
        # The card shows in both places, Slack does not say where it was clicked, and a phone shows only one.
        intake.notices.tell(user, channel, root, notice)
    if telling is not None and not is_recorded:
        await asyncio.wait([telling], timeout=1)
        if not (telling.done() and telling.result()):
            # Nothing is stored, so an ack would pass for success. Without one, Slack shows its own warning.
            raise Unavailable("A click was neither recorded nor answered.")


async def on_submit(intake: Intake, body: Payload) -> dict[str, Any]:
    """Returns the ack. An error on a field keeps the modal open, with all that was typed."""
    view, submission = body["view"], read_submission(body["view"])
    first_field = next((block["block_id"] for block in view["blocks"] if block["type"] == "input"), None)
    try:
        async with intake.turn_to_act(submission.channel, submission.thread_ts):
            request = await intake.actions.request(submission.request_id)
            action, errors = await intake.draw(request, partial(read_entries, view, submission, request))
            if request is not None and errors:
                placed = await intake.draw(request, partial(field_errors, submission.verb, request, errors))
                return {"response_action": "errors", "errors": placed}
            doubt = _doubtful_answer(request, action)
            response = await take_action(intake, body["user"]["id"], submission, action, "modal", doubt=doubt)
        request, notice = response.request, response.notice
        if request is not None and response.held:
            return {
                "response_action": "update",
                "view": draw_notice_modal(draw_confirmation(request, response.held)),
            }
        unchanged = request is not None and request.is_open and request.revision == submission.revision
        may_try_again = unchanged and response.refused
    except (Unavailable, SlackFailure) as error:
        request, notice, may_try_again = None, apology(error), True
    if may_try_again and first_field:
        return {"response_action": "errors", "errors": {first_field: notice}}
    # A dialog may lie over its card, which is now out of date. Under that may be Choose…, with its ticks.
    card = view.get("previous_view_id")
    if request and card and card != view.get("root_view_id") and await _redraw(intake, card, request, notice):
        return {}
    if notice is not None:
        return {"response_action": "update", "view": draw_notice_modal(notice)}
    return {"response_action": "clear"} if card else {}


async def _redraw(intake: Intake, view_id: str, request: Request, notice: str | None) -> bool:
    view = await intake.draw(request, partial(draw_card_modal, request, notice))
    try:
        await intake.api.post("views.update", view_id=view_id, view=view)
    except SlackFailure as failure:
        log.warning("A modal was not redrawn: %s", failure)
        return False
    return True


def _doubtful_answer(request: Request | None, action: Action) -> str | None:
    if request is None or not isinstance(request.content, Question) or not isinstance(action, Answer):
        return None
    return str(action.value) if request.content.may_pass_for_yes(str(action.value)) else None


async def take_action(
    intake: Intake,
    user: str,
    seen: Click | Submission,
    action: Action,
    via: Via,
    permalink: str | None = None,
    *,
    on_new_card: bool = False,
    doubt: str | None = None,
) -> Response:
    async def act(person: Person) -> Response:
        attempt = Attempt(
            person, action, via, seen.revision, time.time(), doubt=doubt, on_new_card=on_new_card
        )
        return await intake.actions.act(seen.request_id, attempt, permalink)

    return await intake.as_person(user, act)


def apology(error: Unavailable | SlackFailure) -> str:
    log.warning("A click was not recorded: %s", error)
    return THREAD_UNREAD.format(error.error) if isinstance(error, SlackFailure) else NOT_RECORDED


# Show all. It changes nothing, so anyone who can see the message may press it, at any time.

NOT_KEPT = "hilbot no longer keeps this text with the request."


async def on_show_all(intake: Intake, body: Mapping[str, Any]) -> None:
    """If this raises there is no ack, and Slack itself tells the person that the press failed."""
    action, shown, notice = body["actions"][0], None, NOT_KEPT
    if "value" in action:  # A remark is stored nowhere else.
        shown = draw_exact_prose([("The agent says", action["value"])])
    elif (click := read_click(action)) and click.request_id.startswith(SAMPLE_PREFIX):
        notice = unknown_card(click.request_id)
    elif click and (request := await intake.actions.request(click.request_id)):
        shown = await intake.draw(request, partial(view_of(request).in_full, click.revision))
    view = draw_notice_modal(notice) if shown is None else draw_exact_modal(shown)
    is_in_modal = body.get("view", {}).get("type") == "modal"
    await intake.api.post(
        "views.push" if is_in_modal else "views.open", trigger_id=body["trigger_id"], view=view
    )
