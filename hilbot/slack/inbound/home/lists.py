"""What waits for one person."""

import asyncio
import logging
from dataclasses import dataclass, replace
from functools import partial

from ....core.grants.grant import Grant
from ....core.people import Person
from ....core.policy.access import NotLookedUp, groups_in
from ....hub.waiting import Queue, Waiting
from ...client.api import SlackFailure
from ...client.retrying import call_within
from ...directory.people import People
from ...directory.visibility import Visibility
from ...render.inbox.home import Page

log = logging.getLogger("hilbot")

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
