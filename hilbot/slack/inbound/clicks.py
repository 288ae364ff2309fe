"""Clicks on a card, and the modals that they open."""

import asyncio
import logging
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...core.actions import Action, Answer, Approve, Attempt, Begin, Choose, Order, Reject, Via
from ...core.change import REFUSED
from ...core.content import Form, Supervision
from ...core.errors import Unavailable
from ...core.forms.fields import Errors, read_edit, read_values
from ...core.request import Request
from ...hub import human_actions
from ...store import requests
from ..client.api import SlackFailure
from ..render.controls import Click, read_click
from ..render.modals import (
    Submission,
    draw_modal,
    draw_notice_modal,
    field_errors,
    read_submission,
    submitted_values,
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
    action, permalink = _action_of(click), intake.identity.permalink(channel, ts, root)
    try:
        async with intake.turn(channel, root):
            request, notice = await _act(intake, user, click, action, "button", permalink)
    except (Unavailable, SlackFailure) as error:
        request, notice = None, _apology(error)
    if request is not None and notice is None and isinstance(action, Begin):
        try:
            await intake.api.post(
                "views.open", trigger_id=body["trigger_id"], view=draw_modal(click.verb, request, root)
            )
        except SlackFailure as failure:
            log.warning("A modal did not open: %s", failure)
            notice = NO_MODAL
    # A card that shows in the channel is most likely clicked there.
    in_channel = root == ts or body.get("message", {}).get("subtype") == "thread_broadcast"
    telling = intake.notices.tell(
        user, channel, None if in_channel else root, notice, body.get("response_url")
    )
    if telling is not None and request is None:
        await asyncio.wait([telling], timeout=1)
        if not (telling.done() and telling.result()):
            # Nothing is stored, so an ack would pass for success. Without one, Slack shows its own warning.
            raise Unavailable("A click was neither recorded nor answered.")


async def on_submit(intake: Intake, body: Payload) -> dict[str, Any]:
    """Returns the ack. An error on a field keeps the modal open, with all that was typed."""
    view, submission = body["view"], read_submission(body["view"])
    first_field = next((block["block_id"] for block in view["blocks"] if block["type"] == "input"), None)
    try:
        async with intake.turn(submission.channel, submission.thread_ts):
            request = await intake.hub.database.read(partial(requests.get, request_id=submission.request_id))
            action, errors = _entered(view, submission, request)
            if request is not None and errors:
                return {"response_action": "errors", "errors": field_errors(submission.verb, request, errors)}
            request, notice = await _act(intake, body["user"]["id"], submission, action, "modal")
        unchanged = request is not None and request.is_open and request.revision == submission.revision
        may_try_again = unchanged and notice is not None and notice.startswith(REFUSED)
    except (Unavailable, SlackFailure) as error:
        notice, may_try_again = _apology(error), True
    if may_try_again and first_field:
        return {"response_action": "errors", "errors": {first_field: notice}}
    return {} if notice is None else {"response_action": "update", "view": draw_notice_modal(notice)}


async def _act(
    intake: Intake,
    user: str,
    seen: Click | Submission,
    action: Action,
    via: Via,
    permalink: str | None = None,
) -> tuple[Request | None, str | None]:
    return await intake.as_person(
        user,
        lambda tx, person: human_actions.act(
            tx,
            intake.hub.clock(),
            seen.request_id,
            Attempt(person, action, via, seen.revision, time.time()),
            permalink,
        ),
    )


def _action_of(click: Click) -> Action:
    match click.verb:
        case "choose":
            assert click.index is not None
            return Choose(click.index)
        case "approve":
            return Approve()
        case "reject":
            return Reject()
        case "continue" | "stop":
            return Order(click.verb)
    return Begin(click.verb)


def _entered(view: Payload, submission: Submission, request: Request | None) -> tuple[Action, Errors]:
    verb = submission.verb
    if (
        request is None
        or not request.is_open
        or (request.revision != submission.revision and verb != "retry")
    ):
        return Begin(verb), {}  # Its fields are no longer the request's. The hub says why.
    raw = submitted_values(view, verb, request)
    match verb, request.content:
        case "note", _:
            return Reject(str(raw.get("note") or "").strip() or None), {}
        case "edit", _:
            patch, errors = read_edit(request, raw)
            return Approve(patch=patch), errors
        case "fill", Form(fields=fields):
            values, errors = read_values(fields, raw)
            return Answer(values), errors
        case "retry", Supervision(agents=agents):
            agent = {str(position): name for position, name in enumerate(agents)}.get(str(raw.get("agent")))
            order = Order(f"retry {agent}: {str(raw.get('feedback') or '').strip()}".removesuffix(": "))
            return order, {} if agent else {"agent": "Choose an agent."}
    return Begin(verb), {}


def _apology(error: Unavailable | SlackFailure) -> str:
    log.warning("A click was not recorded: %s", error)
    return THREAD_UNREAD.format(error.error) if isinstance(error, SlackFailure) else NOT_RECORDED
