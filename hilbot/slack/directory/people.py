"""Who a person is, and which groups they are in."""

import asyncio
import dataclasses
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from ...core.people import Person, Standing
from ...core.timings import timings
from ..client.api import SlackApi, SlackFailure, call_within
from ..client.identity import Identity
from .cache import Cache

# A change of someone's standing or groups takes this long to be noticed.
_LOOK_UP_SECONDS = 1.2  # Slack waits 3 seconds for its ack.


class People:
    def __init__(self, api: SlackApi, identity: Identity) -> None:
        self._api = api
        self._identity = identity
        self.profiles = Cache(self._profile, timings.directory)
        self.members = Cache(self._members, timings.directory)

    def known(self, user_id: str) -> Person:
        """What can be said with no call to Slack."""
        return self.profiles.fresh(user_id) or Person(user_id, user_id, "not_looked_up")

    async def look_up(self, user_id: str, groups: Iterable[str], *, can_wait: bool = False) -> Person:
        """What could not be learned in time is marked so, and the policy then refuses.

        With `can_wait`, a failure that may pass is raised instead, so that the caller tries again later.
        """
        wanted = list(groups)
        profile, *members = await asyncio.gather(
            _in_time(self.profiles, user_id, can_wait), *(_in_time(self.members, g, can_wait) for g in wanted)
        )
        name = (self.profiles.last(user_id) or self.known(user_id)).name
        memberships = {
            g: None if found is None else user_id in found for g, found in zip(wanted, members, strict=True)
        }
        return dataclasses.replace(profile or Person(user_id, name, "lookup_failed"), groups=memberships)

    async def _profile(self, user_id: str) -> Person:
        user = (await self._api.get("users.info", user=user_id))["user"]
        organisation = (user.get("enterprise_user") or {}).get("enterprise_id")
        ours = user.get("team_id") == self._identity.team_id or (
            organisation is not None and organisation == self._identity.enterprise_id
        )
        standing: Standing = "member"
        if user.get("deleted"):
            standing = "deactivated"
        elif user.get("is_bot") or user_id == "USLACKBOT":
            standing = "bot"
        elif user.get("is_stranger") or not ours:
            standing = "external"
        elif user.get("is_restricted") or user.get("is_ultra_restricted"):
            standing = "guest"
        profile = user.get("profile") or {}
        name = profile.get("display_name") or profile.get("real_name") or user.get("name") or user_id
        full_name = profile.get("real_name") or name
        return Person(user_id, name, standing, full_name=full_name if full_name != name else None)

    async def _members(self, group_id: str) -> frozenset[str]:
        return frozenset((await self._api.get("usergroups.users.list", usergroup=group_id))["users"])


async def _in_time(cache: Cache[Any], key: str, can_wait: bool) -> Any:
    try:
        return await call_within(partial(cache.get, key), _LOOK_UP_SECONDS)
    except SlackFailure as failure:
        if can_wait and failure.transient:
            raise
        return None


# The names behind the ids in a message's mentions.

_UNNAMED = re.compile(r"<(@|#|!subteam\^)([A-Z0-9_]{1,30})\|?>")
_MOST_LOOK_UPS = 20
_NAME_SECONDS = 1.0  # Slack waits 3 seconds for its ack, and the writer must be looked up too.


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
            return await call_within(partial(self._name, sign, slack_id), _NAME_SECONDS)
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
