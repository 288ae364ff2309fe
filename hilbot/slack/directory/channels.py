"""Finding a channel by its name or id, without reading all of a large workspace's."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from ...core.errors import SetupError
from ...core.people import Person
from ...core.timings import timings
from ...hub.hub import Channel
from ..client.api import SlackApi, SlackFailure, call_or_explain
from .cache import Cache

Described = dict[str, Any]

_ID = re.compile(r"(?:<#|https://\S+/archives/)?([CGD][A-Z0-9_]{1,20})(?:\|[^>]*)?[>/]?")
_LISTING = {"types": "public_channel,private_channel", "limit": 999}
# conversations.list is Tier 2, about 20 calls a minute, and a large workspace has more pages than that.
_PAGES_TO_EXPLAIN, _PAGES_TO_FIND = 2, 15
_SECONDS_TO_EXPLAIN, _SECONDS_TO_FIND = 2, 15

_NOT_JOINED = "The bot is in no channel named {channel}. Check the name, and type `/invite @hilbot` there."
_TOO_MANY = (
    " Or give the channel's id (C…), which is at the foot of its About tab, "
    "as this workspace has too many channels to search."
)


class _NotJoined(Exception):
    """None of the bot's own channels has the name."""


class _ListUnfinished(Exception):
    """The name was not in as much of the workspace's list as could be read."""


class Channels:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._found = Cache(self._find_own, 300)
        self._others = Cache(partial(self._search, most_pages=_PAGES_TO_FIND), timings.directory)
        self._explanations = Cache(partial(self._search, most_pages=_PAGES_TO_EXPLAIN), 0)
        self._own = Cache(self._list_own, 2)  # Only so that many asks at once make one call.
        self._listed: dict[str, str] = {}  # Ids by name, from every page so far. They may be out of date.

    def is_kept(self, reference: str) -> bool:
        return self._found.fresh(reference) is not None

    async def find(self, reference: str, *, joined: bool) -> Channel:
        """With `joined`, a channel that the bot cannot post in is an error."""
        try:
            kept = (self._found if joined else self._others).fresh(reference)
            found = kept or await _look_up(self._found, reference)
        except _NotJoined:
            found = await (self._explain(reference) if joined else self._find_other(reference))
        problem = (
            "is_archived" if found.get("is_archived") else None if found["is_member"] else "not_in_channel"
        )
        if problem:
            self._found.forget(reference)
            if joined:
                raise SlackFailure("conversations.info", problem).for_caller(reference)
        return Channel(found["id"], found.get("name"), private=bool(found.get("is_private")))

    async def _explain(self, reference: str) -> Described:
        """The ask has failed already, and a search only sharpens the advice. So it is not waited for."""
        try:
            async with asyncio.timeout(_SECONDS_TO_EXPLAIN):
                return await self._explanations.get(reference)
        except (SlackFailure, TimeoutError, _ListUnfinished) as error:
            if isinstance(error, SlackFailure) and error.error == "channel_not_found":
                raise error.for_caller(reference) from None
            raise SetupError(_NOT_JOINED.format(channel=reference)) from None

    async def _find_other(self, reference: str) -> Described:
        try:
            return await _look_up(self._others, reference, _SECONDS_TO_FIND)
        except _ListUnfinished:
            raise SetupError(_NOT_JOINED.format(channel=reference) + _TOO_MANY) from None

    async def _find_own(self, reference: str) -> Described:
        if channel := _ID.fullmatch(reference):
            if channel[1].startswith("D"):  # Asking about a DM would take one more scope.
                return {"id": channel[1], "is_member": True, "is_private": True}
            return await self._describe(channel[1])
        if own := (await self._own.get("")).get(_name_in(reference)):
            return {**own, "is_member": True}
        self._own.forget("")
        raise _NotJoined

    async def _list_own(self, _: str) -> dict[str, Described]:
        channels = await self._api.pages("users.conversations", "channels", **_LISTING)
        return {channel["name"]: channel for channel in channels}

    async def _search(self, reference: str, most_pages: int) -> Described:
        name, cursor = _name_in(reference), None
        if name in self._listed:
            with suppress(SlackFailure):
                if (found := await self._describe(self._listed[name])).get("name") == name:
                    return found
        for _ in range(most_pages):
            try:
                channels, cursor = await self._api.page("conversations.list", "channels", cursor, **_LISTING)
            except SlackFailure as failure:
                if (failure.retry_after or 0) > _SECONDS_TO_EXPLAIN:
                    break
                raise
            self._listed |= {channel["name"]: channel["id"] for channel in channels}
            for channel in channels:
                if channel["name"] == name:
                    return {"is_member": False, **channel}
            if cursor is None:
                raise SlackFailure("conversations.list", "channel_not_found")
        raise _ListUnfinished

    async def _describe(self, channel_id: str) -> Described:
        info = await self._api.get("conversations.info", channel=channel_id)
        return {"is_member": False, **info["channel"]}


def _name_in(reference: str) -> str:
    return reference.removeprefix("#").lower()


async def _look_up(cache: Cache[Described], reference: str, seconds: float = 5) -> Described:
    return await call_or_explain(partial(cache.get, reference), reference, seconds)


# Which channels a person can read. What a card holds is shown elsewhere only to those.

# "public" is a channel that they could open, but have not joined.
Access = Literal["joined", "public", "none"]


async def channels_joined_by(
    api: SlackApi, user_id: str, types: str = "public_channel,private_channel"
) -> frozenset[str]:
    """Of private channels, Slack lists only those that the bot is in too."""
    channels = await api.pages(
        "users.conversations",
        "channels",
        user=user_id,
        types=types,
        exclude_archived=1,
        limit=999,
    )
    return frozenset(channel["id"] for channel in channels)


class Visibility:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._joined = Cache(partial(channels_joined_by, api), timings.directory)
        self._is_public = Cache(self._check_public, timings.directory)
        self._direct: dict[str, str] = {}

    def note_direct(self, user_id: str, channel: str) -> None:
        """Slack names a person's DM when they open the app. Asking for it takes an optional scope."""
        self._direct[user_id] = channel

    async def access(self, person: Person, channel: str, *, or_public: bool = True) -> Access:
        """An archived channel gives none. Raises `SlackFailure` if Slack cannot say."""
        if channel.startswith("D"):
            if person.id not in self._direct:
                opened = await self._api.post("conversations.open", users=person.id)
                self.note_direct(person.id, opened["channel"]["id"])
            return "joined" if self._direct[person.id] == channel else "none"
        if channel in await self._joined.get(person.id):
            return "joined"
        # Guests and outsiders can read only the channels that they are in.
        is_open_to_them = or_public and person.standing == "member" and await self._is_public.get(channel)
        return "public" if is_open_to_them else "none"

    async def _check_public(self, channel: str) -> bool:
        try:
            found = (await self._api.get("conversations.info", channel=channel))["channel"]
        except SlackFailure as failure:
            if failure.error == "channel_not_found":  # Deleted, or private and without the bot.
                return False
            raise
        return found.get("is_private") is False and not found.get("is_archived")


class AuditChannelPrivacy:
    """Whose decisions an audit channel may show in words."""

    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._privacy = Cache(self._look_up, timings.directory)

    async def shown_in(self, audit_channel: str, sources: set[str]) -> set[str]:
        """All if it is known to be private, or else those known to be public. Raises if Slack is down."""
        if not sources or await self._privacy.get(audit_channel) == "private":
            return sources
        return {source for source in sources if source and await self._privacy.get(source) == "public"}

    async def _look_up(self, channel: str) -> Literal["public", "private", "unknown"]:
        if channel.startswith("D"):  # Asking about a DM would take one more scope.
            return "private"
        try:
            found = (await self._api.get("conversations.info", channel=channel))["channel"]
        except SlackFailure as failure:
            if failure.transient:
                raise
            return "unknown"
        if found.get("is_private") or found.get("is_mpim"):
            return "private"
        return "public" if found.get("is_private") is False else "unknown"
