"""Publishing App Home when it is opened, and again when what it lists changes."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ....core.errors import Unavailable
from ....core.grants.grant import Grant
from ....core.timings import timings
from ....hub.door import off_loop
from ....hub.waiting import Queue
from ...client.api import SlackApi, SlackFailure
from ...render.inbox.home import PAGE_SIZE, Page, draw_home
from .lists import Listing, Lists, concerning, revocable

log = logging.getLogger("hilbot")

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
