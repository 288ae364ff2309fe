"""Finding a channel by its name or id, without reading all of a large workspace's."""

import asyncio
import re
from contextlib import suppress
from functools import partial
from typing import Any

from ...core.errors import SetupError, Unavailable
from ...core.timings import timings
from ...hub.hub import Channel
from ..client.api import SlackApi, SlackFailure
from ..client.retrying import call_or_explain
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

    async def find(self, reference: str, *, joined: bool) -> Channel:
        """With `joined`, a channel that the bot cannot post in is an error."""
        try:
            kept = None if joined else self._others.fresh(reference)
            found = kept or await _or_as_last_seen(self._found, reference)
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
            return await _or_as_last_seen(self._others, reference, _SECONDS_TO_FIND)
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


async def _or_as_last_seen(cache: Cache[Described], reference: str, seconds: float = 5) -> Described:
    try:
        return await call_or_explain(partial(cache.get, reference), reference, seconds)
    except Unavailable:
        # The outbox can hold a card until Slack is back.
        if (kept := cache.last(reference)) is None:
            raise
        return kept
