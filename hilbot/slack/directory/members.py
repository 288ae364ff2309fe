"""Who is in a channel, learned with as few calls as the question needs."""

import asyncio
from collections.abc import AsyncGenerator, Set
from dataclasses import dataclass, field
from functools import partial

from ...core.timings import timings
from ...hub.hub import Channel
from ..client.api import SlackApi, SlackFailure
from .cache import Cache
from .people import People
from .visibility import channels_joined_by


@dataclass
class _Roster:
    """As much of a channel's list as has been read."""

    ids: set[str]
    cursor: str | None  # None once all of it has.
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)


class Members:
    def __init__(self, api: SlackApi, people: People) -> None:
        self._api = api
        self._people = people
        self._rosters = Cache(self._begin_roster, timings.directory)
        # These keep nothing, and only let asks at once share a call.
        self._joined = Cache(partial(channels_joined_by, api), 0)
        self._joined_privately = Cache(partial(channels_joined_by, api, types="private_channel"), 0)

    async def among(self, channel: Channel, candidates: Set[str] | None) -> AsyncGenerator[str, None]:
        """The members among the `candidates`, or all with None. Slack is asked only as more are taken.

        The channel's list comes 200 at a time, and a person's own channels in one call. The two take turns,
        so a few people in a large channel are as cheap as a large group in a small one.
        """
        settled: set[str] = set()

        def newly_seen(roster: _Roster) -> list[str]:
            found = sorted((roster.ids if candidates is None else roster.ids & candidates) - settled)
            settled.update(found)
            return found

        if kept := self._rosters.fresh(channel.id):
            for user in newly_seen(kept):
                yield user
            if kept.cursor is None:  # That was not enough, and somebody may have been invited since.
                self._rosters.forget(channel.id)
        roster = await self._rosters.get(channel.id)
        unasked = iter(sorted(candidates or ()))
        is_persons_turn = True
        while True:
            while found := newly_seen(roster):
                for user in found:
                    yield user
            if roster.cursor is None or (candidates is not None and candidates <= settled):
                return
            if is_persons_turn and (person := next((each for each in unasked if each not in settled), None)):
                match await self._is_in(person, channel):
                    case True:
                        roster.ids.add(person)
                    case False:
                        settled.add(person)
            else:
                await self._read_on(roster, channel.id)
            is_persons_turn = not is_persons_turn

    async def _is_in(self, user_id: str, channel: Channel) -> bool | None:
        """None leaves it to the channel's list."""
        try:
            # Slack does not say that it lists the channels of a person from another organisation.
            if (await self._people.profiles.get(user_id)).standing == "external":
                return None
            # Their public channels can fill many pages, and the private ones that the bot shares are few.
            joined = self._joined_privately if channel.private else self._joined
            return channel.id in await joined.get(user_id)
        except SlackFailure:
            return None

    async def _begin_roster(self, channel: str) -> _Roster:
        ids, cursor = await self._page(channel, None)
        return _Roster(set(ids), cursor)

    async def _read_on(self, roster: _Roster, channel: str) -> None:
        cursor = roster.cursor
        async with roster.reading:
            if roster.cursor == cursor:  # Otherwise another ask has just read that page.
                ids, roster.cursor = await self._page(channel, cursor)
                roster.ids.update(ids)

    async def _page(self, channel: str, cursor: str | None) -> tuple[list[str], str | None]:
        return await self._api.page("conversations.members", "members", cursor, channel=channel)
