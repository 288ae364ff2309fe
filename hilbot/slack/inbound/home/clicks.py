"""Clicks in App Home, and on the card that a row opens."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Any

from ....core.actions import Begin
from ....core.errors import Unavailable
from ....core.request import Request
from ....hub.human_actions import unknown_card
from ...client.api import SlackFailure
from ...render.blocks import Block
from ...render.controls import Click, read_click
from ...render.inbox.card_modal import READ_IN_THREAD, draw_card_modal, is_offered
from ...render.inbox.home import read_open, read_page
from ...render.modals import draw_modal, draw_notice_modal
from ..clicks import NO_MODAL, apology, take_action
from ..intake import Intake
from .lists import Lists
from .publisher import HomePublisher

log = logging.getLogger("hilbot")

Payload = Mapping[str, Any]

CANNOT_READ = "That request is in a channel that you cannot read, or that is archived. Nothing was decided."
NOT_CHECKED = "Slack could not confirm that you can read that channel. Nothing was decided: try again."


class _Refused(Exception):
    """The card may not be shown to this person. The message says why."""


class HomeClicks:
    def __init__(self, intake: Intake, lists: Lists, publisher: HomePublisher) -> None:
        self._intake = intake
        self._lists = lists
        self._publisher = publisher

    async def on_click(self, body: Payload) -> None:
        """If the person cannot be answered, this raises, and Slack shows its own warning."""
        action = body["actions"][0]
        if (page := read_page(action)) is not None:
            await self._publisher.show(body["user"]["id"], page)
        elif request_id := read_open(action):
            await self._open(body, request_id)
        elif click := read_click(action):
            await (self._revoke if click.verb == "revoke" else self._decide)(body, click)

    async def _revoke(self, body: Payload, click: Click) -> None:
        user = body["user"]["id"]
        try:
            await self._readable(user, click.request_id)
            notice = (await take_action(self._intake, user, click, click.action, "button")).notice
        except _Refused as refused:
            notice = str(refused)
        except (Unavailable, SlackFailure) as error:
            notice = apology(error)
        if notice is not None:
            await self._intake.api.post(
                "views.open", trigger_id=body["trigger_id"], view=draw_notice_modal(notice)
            )
        await self._publisher.show(user)

    async def _open(self, body: Payload, request_id: str) -> None:
        try:
            view = await self._card(await self._readable(body["user"]["id"], request_id))
        except _Refused as refused:
            view = draw_notice_modal(str(refused))
        except Unavailable as error:
            view = draw_notice_modal(apology(error))
        await self._intake.api.post("views.open", trigger_id=body["trigger_id"], view=view)

    async def _decide(self, body: Payload, click: Click) -> None:
        try:
            view = await self._take(body, click)
        except _Refused as refused:
            view = draw_notice_modal(str(refused))
        except (Unavailable, SlackFailure) as error:
            view = draw_notice_modal(apology(error))
        if view is None:
            return
        try:
            await self._intake.api.post("views.update", view_id=body["view"]["id"], view=view)
        except SlackFailure as failure:
            if failure.error != "not_found":  # They have closed it already.
                raise

    async def _take(self, body: Payload, click: Click) -> Block | None:
        """Returns what the modal should now show, or None if a dialog has opened over it."""
        intake, user = self._intake, body["user"]["id"]
        request = await self._readable(user, click.request_id)
        if request.is_open and not await intake.draw(request, partial(is_offered, click.verb, request)):
            return await self._card(request, READ_IN_THREAD)
        root = (await intake.threads.thread(request.thread_id)).ts
        async with intake.turn_to_act(request.channel, root):
            response = await take_action(intake, user, click, click.action, "button")
        request, notice = response.request or request, response.notice
        if notice is None and isinstance(click.action, Begin):
            try:
                dialog = await intake.draw(request, partial(draw_modal, click.verb, request, root))
                await intake.api.post("views.push", trigger_id=body["trigger_id"], view=dialog)
                return None
            except SlackFailure as failure:
                log.warning("A modal did not open: %s", failure)
                notice = NO_MODAL
        return await self._card(request, notice)

    async def _card(self, request: Request, notice: str | None = None) -> Block:
        return await self._intake.draw(request, partial(draw_card_modal, request, notice))

    async def _readable(self, user: str, request_id: str) -> Request:
        """A click on a card proves that the person can read its channel. One in an old Home does not."""
        request = await self._intake.actions.request(request_id)
        if request is None:
            raise _Refused(unknown_card(request_id))
        if not (can_open := await self._lists.can_open(user, request.channel)):
            raise _Refused(NOT_CHECKED if can_open is None else CANNOT_READ)
        return request
