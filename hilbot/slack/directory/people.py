"""Who a person is, and which groups they are in."""

import asyncio
import dataclasses
from collections.abc import Iterable
from functools import partial
from typing import Any

from ...core.people import Person, Standing
from ...core.timings import timings
from ..client.api import SlackApi, SlackFailure
from ..client.identity import Identity
from ..client.retrying import call_within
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
