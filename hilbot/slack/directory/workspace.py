"""Channels, groups and who could decide. Implements the hub's `Workspace`."""

import asyncio
import dataclasses
import difflib
import re
from collections.abc import AsyncGenerator, Iterable, Sequence, Set
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial

from ...core.access import Deciders, groups_in, is_group
from ...core.errors import InvalidRequest, SetupError
from ...core.people import Person
from ...core.policy import Policy
from ...core.timings import timings
from ...hub.hub import Channel
from ..client.api import FIND_ID, SlackApi, SlackFailure, call_or_explain, call_within
from .cache import Cache, LastKnown
from .channels import Channels, channels_joined_by
from .people import People

# Who is in a channel, learned with as few calls as the question needs.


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


_USER = re.compile(r"(?:<?@)?([UW][A-Z0-9_]{1,20})(?:\|[^>]*)?>?")
_GROUP = re.compile(r"(?:<!subteam\^|@)?(S[A-Z0-9_]{1,20})(?:\|[^>]*)?>?")
# Where anyone in a channel may decide, the most look-ups spent in vain. Clicks need the rest.
_MOST_UNABLE = 25
_GLANCE_SECONDS = 0.5  # For Slack to confirm what is known, as a call that a rule allows waits meanwhile.


class SlackWorkspace:
    def __init__(self, api: SlackApi, people: People) -> None:
        self._api = api
        self._people = people
        self._channels = Channels(api)
        self._handles = Cache(self._list_groups, timings.directory)
        self._members = Members(api, people)
        self._direct = Cache(self._open_direct, 3600)
        self.known_channels: LastKnown[Channel] = LastKnown()
        self.known_ids: LastKnown[str] = LastKnown()

    async def channel(self, reference: str, *, joined: bool = True) -> Channel:
        find = partial(self._channel, reference, joined=joined)
        user = _USER.fullmatch(reference)
        if joined:  # The outbox can hold a card until Slack is back.
            is_kept = bool(self._direct.fresh(user[1]) if user else self._channels.is_kept(reference))
            return await self.known_channels.get(reference, find, _GLANCE_SECONDS, is_at_hand=is_kept)
        return await self.known_channels.get(f"in a rule: {reference}", find)

    async def _channel(self, reference: str, *, joined: bool) -> Channel:
        if not (reference := reference.strip()):
            raise SetupError("The channel's name is empty. Give one such as #approvals, or a channel's id.")
        if user := _USER.fullmatch(reference):
            return await call_or_explain(partial(self._direct.get, user[1]), f"a DM with {user[1]}")
        if reference.startswith("@"):
            raise SetupError(f"For a DM, give the member id and not {reference}. {FIND_ID}")
        return await self._channels.find(reference, joined=joined)

    async def thread_root(self, channel: str, ts: str) -> str:
        read = partial(self._api.get, "conversations.replies", channel=channel, ts=ts, limit=1)
        try:
            messages = (await call_or_explain(read))["messages"]
        except SetupError:  # It is gone, or cannot be read. A post to it will show which.
            return ts
        return str(messages[0].get("thread_ts", ts)) if messages else ts

    async def member_id(self, name: str) -> str:
        if not (user := _USER.fullmatch(name.strip())):
            raise InvalidRequest(f"The requester must be a Slack member id (U…), not {name!r}. {FIND_ID}")
        if self._people.profiles.last(user[1]) is None:  # A typo would let the real requester approve.
            return await self._id_of(user[1])
        return self.known_ids.answers.setdefault(user[1], user[1])

    async def look_up(self, user_id: str, groups: Iterable[str]) -> Person:
        return await self._people.look_up(user_id, groups)

    async def can_read(self, person: Person, channel: Channel) -> bool | None:
        # A DM's members never change, and any full member can open a public channel.
        if channel.id.startswith("D") or (not channel.private and person.standing == "member"):
            return True
        try:
            return await call_within(partial(self._is_member, person.id, channel), 2)
        except SlackFailure:
            return None

    async def with_ids(self, policy: Policy) -> Policy:
        approvers = [await self._id_of(name) for name in policy.approvers] or policy.approvers
        escalate_to = [await self._id_of(name) for name in policy.escalate_to]
        return dataclasses.replace(policy, approvers=approvers, escalate_to=escalate_to)

    def known_names(self, ids: Iterable[str]) -> dict[str, str]:
        groups = {group: f"@{handle}" for handle, group in (self._handles.last("") or {}).items()}
        names = {}
        for slack_id in ids:
            if person := self._people.profiles.last(slack_id):
                names[slack_id] = person.full_name or person.name
            elif slack_id in groups:
                names[slack_id] = groups[slack_id]
        return names

    async def count_deciders(
        self, policies: Sequence[Policy], channel: Channel, barred: str | None, enough: int
    ) -> int:
        return await call_or_explain(partial(self._count_deciders, policies, channel, barred, enough))

    async def _count_deciders(
        self, policies: Sequence[Policy], channel: Channel, barred: str | None, enough: int
    ) -> int:
        members = {group: await self._people.members.get(group) for group in groups_in(policies)}
        pools = [
            {user for name in (*policy.approvers, *policy.escalate_to) for user in members.get(name, [name])}
            for policy in policies
            if policy.approvers
        ]
        if channel.direct_with:
            pools.append({channel.direct_with})
        named = set.intersection(*pools) if pools else None
        if channel.private and not channel.id.startswith("D") and (pools or barred or enough > 1):
            candidates = self._members.among(channel, named)
        elif named is not None:
            candidates = _each(named)
        else:
            return enough  # Anyone in the workspace can open a public channel.
        once_escalated = Deciders(tuple(policies), tuple(range(len(policies))))
        able = unable = 0
        async with aclosing(candidates):
            async for user in candidates:
                groups = {group: user in users for group, users in members.items()}
                person = dataclasses.replace(await self._person(user), groups=groups)
                is_able = once_escalated.refusal(person, barred) is None
                able, unable = able + is_able, unable + (not is_able)
                # This count only warns early of a hopeless card. Each click is checked by itself.
                if able == enough or (named is None and unable == _MOST_UNABLE):
                    return enough
        return able

    async def _is_member(self, user_id: str, channel: Channel) -> bool:
        async with aclosing(self._members.among(channel, {user_id})) as found:
            return await anext(found, None) is not None

    async def _person(self, user_id: str) -> Person:
        try:
            return await self._people.profiles.get(user_id)
        except SlackFailure as failure:
            if failure.error == "user_not_found":
                raise InvalidRequest(f"Nobody in this workspace has the id {user_id}. {FIND_ID}") from None
            raise

    async def _id_of(self, name: str) -> str:
        patience = _GLANCE_SECONDS if _USER.fullmatch(name) else None  # A handle may pass to another group.
        return await self.known_ids.get(name, partial(self._look_up_id, name), patience)

    async def _look_up_id(self, name: str) -> str:
        if user := _USER.fullmatch(name):
            return (await call_or_explain(partial(self._person, user[1]))).id
        handles = await call_or_explain(partial(self._handles.get, ""))
        group = _GROUP.fullmatch(name)
        found = group[1] if group and group[1] in handles.values() else handles.get(name.lstrip("@").lower())
        if found is None or not is_group(found):
            close = difflib.get_close_matches(name.lstrip("@").lower(), handles, n=1)
            fix = f"Did you mean @{close[0]}?" if close else f"Name a person by member id. {FIND_ID}"
            raise InvalidRequest(f"There is no user group {name}. {fix}")
        return found

    async def _list_groups(self, _: str) -> dict[str, str]:
        groups = (await self._api.get("usergroups.list"))["usergroups"]
        return {group["handle"].lower(): group["id"] for group in groups}

    async def _open_direct(self, user_id: str) -> Channel:
        opened = await self._api.post("conversations.open", users=user_id)
        return Channel(opened["channel"]["id"], private=True, direct_with=user_id)


async def _each(users: Iterable[str]) -> AsyncGenerator[str, None]:
    for user in sorted(users):
        yield user
