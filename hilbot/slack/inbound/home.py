"""App Home and the slash command: what waits for a person."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...core.access import NotLookedUp, groups_in
from ...core.actions import Begin
from ...core.errors import Unavailable
from ...core.grants import Grant
from ...core.people import Person
from ...core.request import Request
from ...core.timings import timings
from ...hub.door import off_loop
from ...hub.people import unknown_card
from ...hub.waiting import Queue, Waiting
from ..client.api import SlackApi, SlackFailure, call_within
from ..directory.channels import Visibility
from ..directory.people import People
from ..render.blocks import Block, Drawn
from ..render.controls import Click, read_click
from ..render.home import (
    MESSAGE_SIZE,
    PAGE_SIZE,
    READ_IN_THREAD,
    Page,
    draw_card_modal,
    draw_help,
    draw_home,
    draw_waiting,
    is_offered,
    read_open,
    read_page,
)
from ..render.modals import draw_modal, draw_notice_modal
from .clicks import NO_MODAL, apology, take_action
from .intake import Intake

log = logging.getLogger("hilbot")


# What waits for one person.

_LOOK_UP_SECONDS = 1.0  # After the person's own look-up, and within the 3 seconds that Slack waits.


@dataclass(frozen=True)
class Listing:
    person: Person
    considered: list[Queue]  # What `concerning` gave, before channels were checked.
    page: Page
    considered_grants: list[Grant]


def concerning(person: Person, queues: list[Queue]) -> list[Queue]:
    """Those that are not known to be none of the person's business. It makes no call to Slack."""
    return [queue for queue in queues if queue.audience.awaits(person) is not False]


def revocable(person: Person, grants: list[Grant]) -> list[Grant]:
    """Those that the person is not known to have no say in. It makes no call to Slack."""

    def may_revoke(grant: Grant) -> bool:
        try:
            return grant.revoke_refusal(person) is None
        except NotLookedUp:
            return True

    return list(filter(may_revoke, grants))


class Lists:
    def __init__(self, waiting: Waiting, people: People, visibility: Visibility) -> None:
        self.waiting = waiting
        self._visibility = visibility
        self._people = people

    async def page(self, user: str, number: int, size: int, earlier: Listing | None = None) -> Listing:
        """Page `number`, from 0, or else the last. What Slack cannot vouch for is left out, and it says so.

        Groups that `earlier` looked up are not looked up again, as clicks need those few calls a minute.
        """
        queues, grants = await self.waiting.queues(), await self.waiting.grants()
        known = (
            {g: is_in for g, is_in in earlier.person.groups.items() if is_in is not None} if earlier else {}
        )
        groups = {group for queue in queues for group in queue.audience.groups}
        groups |= groups_in(policy for grant in grants for policy in grant.policies)
        person = await self._people.look_up(user, groups - known.keys())
        person = replace(person, groups={**known, **person.groups})
        considered = concerning(person, queues)
        audiences = {queue.audience for queue in considered}
        # A channel that they have not joined counts only for a request that names them.
        places = list({(each.channel, each.names_approvers) for each in audiences})
        checks = await asyncio.gather(*(self._can_read(person, *place) for place in places))
        readable = dict(zip(places, checks, strict=True))
        theirs, is_partial = set(), person.standing == "lookup_failed" and bool(considered)
        for audience in audiences:
            can_read = readable[audience.channel, audience.names_approvers]
            if can_read and audience.awaits(person):
                theirs.add(audience)
            elif can_read is not False:
                is_partial = True
        listed = [queue for queue in considered if queue.audience in theirs]
        total = sum(queue.size for queue in listed)
        number = min(number, max(total - 1, 0) // size)
        shown = await self.waiting.most_pressing(listed, number * size, size)
        grants = revocable(person, grants)
        page = Page(shown, total, number, size, is_partial, await self._readable(person, grants))
        return Listing(person, considered, page, grants)

    async def _readable(self, person: Person, grants: list[Grant]) -> list[Grant]:
        """Their own come first. A channel that they have not joined counts only for those."""
        places = list({(grant.channel, grant.by.id == person.id) for grant in grants})
        checks = await asyncio.gather(*(self._can_read(person, *place) for place in places))
        readable = dict(zip(places, checks, strict=True))
        found = (grant for grant in grants if readable[grant.channel, grant.by.id == person.id])
        return sorted(found, key=lambda grant: grant.by.id != person.id)

    async def can_open(self, user: str, channel: str) -> bool | None:
        """Whether the person could read a card in that channel. None if Slack cannot say."""
        person = await self._people.look_up(user, ())
        can_read = await self._can_read(person, channel, or_public=True)
        return None if not can_read and person.standing == "lookup_failed" else can_read

    async def _can_read(self, person: Person, channel: str, or_public: bool) -> bool | None:
        access = partial(self._visibility.access, person, channel, or_public=or_public)
        try:
            return await call_within(access, _LOOK_UP_SECONDS) != "none"
        except SlackFailure as failure:
            log.info("Slack did not say whether %s can read %s: %s", person.id, channel, failure)
            return None


# Publishing App Home when it is opened, and again when what it lists changes.

# Slack does not say when a person leaves Home. It does say when they come back.
WATCHED_SECONDS = 3600
GATHER_SECONDS = 0.5  # Changes that come this close together take one redraw.
_LONGEST_RETRY_SECONDS = 300.0


@dataclass
class _Viewer:
    page: int = 0
    used_at: float = 0
    drawn_at: float = 0
    listing: Listing | None = None  # What Slack is known to show.
    hash: str | None = None
    retry_seconds: float | None = None  # Set while what it shows is incomplete or unknown.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_stale(self, queues: list[Queue], grants: list[Grant]) -> bool:
        if self.retry_seconds is not None and time.monotonic() >= self.drawn_at + self.retry_seconds:
            return True
        if (listing := self.listing) is None:
            return False
        if concerning(listing.person, queues) != listing.considered:
            return True
        return revocable(listing.person, grants) != listing.considered_grants


class HomePublisher:
    def __init__(self, lists: Lists, api: SlackApi, *, paced: bool) -> None:
        self._lists = lists
        self._api = api
        self._paced = paced
        self._viewers: dict[str, _Viewer] = {}
        self._blocked_until = 0.0
        self._has_recalled = False
        self.woken = asyncio.Event()

    async def show(self, user: str, page: int = 0) -> None:
        """The person has asked for this page. If it cannot be published now, it is later."""
        viewer = self._viewers.setdefault(user, _Viewer())
        async with viewer.turn:
            viewer.page, viewer.used_at = page, time.monotonic()
            viewer.hash = viewer.retry_seconds = None
            viewer.listing = None
            await self._publish(user, viewer)
            with suppress(Unavailable):
                await self._lists.waiting.note_viewer(user, viewer.page)

    async def redraw_outdated(self) -> float | None:
        """A job for the scheduler. The Home that has waited longest goes first."""
        waiting = self._lists.waiting
        if (blocked_seconds := self._blocked_until - time.monotonic()) > 0:
            return blocked_seconds
        if not self._has_recalled:
            await self._recall_viewers()
        oldest = time.monotonic() - WATCHED_SECONDS
        for user in [user for user, each in self._viewers.items() if each.used_at < oldest]:
            del self._viewers[user]
        if not self._viewers:
            return None
        queues, grants = await waiting.queues(), await waiting.grants()
        for user, viewer in sorted(self._viewers.items(), key=lambda entry: entry[1].drawn_at):
            await asyncio.sleep(0)  # Sifting for many viewers must not hold up a click.
            if viewer.turn.locked() or not viewer.is_stale(queues, grants):
                continue
            if self._paced and not await waiting.spend("views.publish", *timings.home_pace):
                return GATHER_SECONDS
            async with viewer.turn:
                await self._publish(user, viewer)
        return None

    async def _recall_viewers(self) -> None:
        """What they were shown before this process started is unknown, so it counts as stale."""
        for user, (page, age) in (await self._lists.waiting.recent_viewers(WATCHED_SECONDS)).items():
            self._viewers.setdefault(user, _Viewer(page, time.monotonic() - age, retry_seconds=0))
        self._has_recalled = True

    async def _publish(self, user: str, viewer: _Viewer) -> None:
        earlier, viewer.drawn_at = viewer.listing, time.monotonic()
        viewer.listing = None
        viewer.retry_seconds = min(2 * (viewer.retry_seconds or 0.5), _LONGEST_RETRY_SECONDS)
        if viewer.drawn_at < self._blocked_until:
            return
        try:
            listing = await self._lists.page(user, viewer.page, PAGE_SIZE, earlier)
        except Unavailable as error:
            log.warning("App Home could not be listed: %s", error)
            listing = None
        page = listing.page if listing else Page([], 0, is_partial=True)
        view = await off_loop(page, partial(draw_home, page, time.time()))
        try:
            published = await self._api.post("views.publish", user_id=user, view=view, hash=viewer.hash)
        except SlackFailure as failure:
            self._note_failure(user, viewer, failure)
            return
        viewer.listing, viewer.hash = listing, published["view"].get("hash")
        if not page.is_partial:
            viewer.page, viewer.retry_seconds = page.number, None

    def _note_failure(self, user: str, viewer: _Viewer, failure: SlackFailure) -> None:
        if failure.retry_after is not None:
            self._blocked_until = time.monotonic() + failure.retry_after
        elif failure.transient:
            viewer.hash = None  # It may have been published, with a hash that never arrived.
        else:
            # With a conflict, another replica has served this person since, and knows their page.
            viewer.used_at, viewer.retry_seconds = float("-inf"), None
        if failure.error != "hash_conflict":
            log.warning("App Home was not published: %s", failure)
        self.woken.set()


# Clicks in App Home, and on the card that a row opens.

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


# The slash command.

_LIST_WORDS = ("", "list", "pending", "inbox")


async def answer_command(lists: Lists, body: Mapping[str, Any]) -> Drawn:
    word = (body.get("text") or "").strip().lower()
    if word not in _LIST_WORDS:
        return draw_help(body["command"], understood=word in ("help", "?"))
    try:
        return draw_waiting((await lists.page(body["user_id"], 0, MESSAGE_SIZE)).page)
    except Unavailable:
        return draw_waiting(Page([], 0, is_partial=True))


# App Home and the slash command: what waits for a person, and deciding it from there.


class Home:
    def __init__(self, intake: Intake, waiting: Waiting, *, paced: bool) -> None:
        self._visibility = Visibility(intake.api)
        self._lists = Lists(waiting, intake.people, self._visibility)
        self.publisher = HomePublisher(self._lists, intake.api, paced=paced)
        self.on_click = HomeClicks(intake, self._lists, self.publisher).on_click

    async def on_opened(self, event: Mapping[str, Any]) -> None:
        if direct := event.get("channel"):
            self._visibility.note_direct(event["user"], direct)
        await self.publisher.show(event["user"])

    async def on_command(self, body: Mapping[str, Any]) -> Drawn:
        return await answer_command(self._lists, body)
