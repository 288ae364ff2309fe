"""Clicks on a shared card, and its modal."""

import time
from functools import partial
from typing import Any

from ...core.batches import Press
from ...core.errors import Unavailable
from ...hub.people import Response, unknown_card
from ..client.api import SlackFailure
from ..render.batches import VERDICT, draw_batch_modal, read_chosen
from ..render.controls import BatchClick, read_batch_click
from ..render.home import draw_card_modal
from ..render.modals import draw_notice_modal
from .clicks import Payload, answer_click, apology, is_on_new_card, open_modal
from .intake import Intake

TICK_SOME = "Tick at least one call."


async def on_batch_click(intake: Intake, body: Payload) -> None:
    click = read_batch_click(body["actions"][0])
    if click is None:
        return
    if click.verb == "batch_open":
        return await _open_one(intake, body, click)
    container = body["container"]
    channel, ts = container["channel_id"], container["message_ts"]
    root = container.get("thread_ts") or ts
    permalink = intake.identity.permalink(channel, ts, root)
    press = Press(click.batch_id, click.actions, "button", time.time(), is_on_new_card(body))
    try:
        async with intake.turn_to_act(channel, root):
            response = await _press(intake, body, press, permalink)
    except (Unavailable, SlackFailure) as error:
        response = Response(None, apology(error))
    notice = response.notice
    if click.verb == "batch_choose" and response.batch and not response.refused and response.batch.waiting:
        notice = await open_modal(intake, body, draw_batch_modal(response.batch, root))
    await answer_click(intake, body, notice, is_recorded=response.batch is not None)


async def on_batch_submit(intake: Intake, body: Payload) -> dict[str, Any]:
    """Returns the ack. An error keeps the modal open, with all that was ticked."""
    chosen = read_chosen(body["view"])
    response = Response(None, TICK_SOME, refused=True)
    try:
        if chosen.actions:
            press = Press(chosen.batch_id, chosen.actions, "modal", time.time())
            async with intake.turn_to_act(chosen.channel, chosen.thread_ts):
                response = await _press(intake, body, press)
    except (Unavailable, SlackFailure) as error:
        response = Response(None, apology(error), refused=True)
    if response.refused:
        return {"response_action": "errors", "errors": {VERDICT: response.notice}}
    if response.notice is not None:
        return {"response_action": "update", "view": draw_notice_modal(response.notice)}
    return {}


async def _press(intake: Intake, body: Payload, press: Press, permalink: str | None = None) -> Response:
    act = partial(intake.actions.press, press, permalink=permalink)
    return await intake.as_person(body["user"]["id"], act)


async def _open_one(intake: Intake, body: Payload, click: BatchClick) -> None:
    """Show one call as App Home does, with all of a card's controls."""
    batch = await intake.actions.batch(click.batch_id)
    call = next((call for call in batch.calls if call.number in click.numbers), None) if batch else None
    view = draw_card_modal(call) if call else draw_notice_modal(unknown_card(click.batch_id))
    await intake.api.post("views.push", trigger_id=body["trigger_id"], view=view)
