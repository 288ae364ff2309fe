"""The names behind the ids in a message's mentions."""

import asyncio
import re
from functools import partial

from ...core.timings import timings
from ..client.api import SlackApi, SlackFailure
from ..client.retrying import call_within
from .cache import Cache
from .people import People

_UNNAMED = re.compile(r"<(@|#|!subteam\^)([A-Z0-9_]{1,30})\|?>")
_MOST_LOOK_UPS = 20
_LOOK_UP_SECONDS = 1.0  # Slack waits 3 seconds for its ack, and the writer must be looked up too.


class Names:
    def __init__(self, api: SlackApi, people: People) -> None:
        self._api = api
        self._people = people
        self._channels = Cache(self._channel_name, timings.directory)
        self._groups = Cache(self._group_handles, timings.directory)

    async def mentioned_in(self, wire_text: str) -> dict[str, str]:
        """Names by id. One that Slack does not give in time is left out, as the reply must still count."""
        mentions = [*dict.fromkeys(_UNNAMED.findall(wire_text))][:_MOST_LOOK_UPS]
        names = await asyncio.gather(*(self._in_time(*mention) for mention in mentions))
        return {slack_id: name for (_, slack_id), name in zip(mentions, names, strict=True) if name}

    async def _in_time(self, sign: str, slack_id: str) -> str | None:
        try:
            return await call_within(partial(self._name, sign, slack_id), _LOOK_UP_SECONDS)
        except SlackFailure:
            return None

    async def _name(self, sign: str, slack_id: str) -> str | None:
        if sign == "@":
            return (await self._people.profiles.get(slack_id)).name
        if sign == "#":
            return await self._channels.get(slack_id)
        return (await self._groups.get("")).get(slack_id)

    async def _channel_name(self, channel_id: str) -> str:
        return str((await self._api.get("conversations.info", channel=channel_id))["channel"].get("name", ""))

    async def _group_handles(self, _: str) -> dict[str, str]:
        groups = (await self._api.get("usergroups.list"))["usergroups"]
        return {group["id"]: group["handle"] for group in groups}
