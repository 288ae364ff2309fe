"""Finding the grant that covers a new call, and checking that its giver could still approve it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...core.grants.grant import Grant
from ...core.people import Person
from ...core.policy.access import groups_in
from ...core.policy.call import Call
from ...core.policy.model import Policy
from ...core.policy.rulebook import Matches
from ...store import grants
from ...store.transaction import Tx
from .. import repeats
from ..grants import end, end_if_due
from ..hub import Channel, Hub

T = TypeVar("T")


class _NeedsGiver(Exception):
    def __init__(self, grant: Grant) -> None:
        self.grant = grant


class GrantSearch:
    """For one new request."""

    def __init__(self, hub: Hub, channel: Channel) -> None:
        self._hub = hub
        self._channel = channel
        # By grant: its giver, and whether they can read the channel. None if Slack could not say.
        self._givers: dict[str, tuple[Person, bool] | None] = {}

    async def with_look_ups(self, write: Callable[[], Awaitable[T]]) -> T:
        """Run a transaction that calls `find`, again after each look-up that it needs."""
        while True:
            try:
                return await write()
            except _NeedsGiver as need:
                self._givers[need.grant.id] = await self._look_up(need.grant)

    def find(self, tx: Tx, call: Call, matches: Matches, callers: list[Policy]) -> Grant | None:
        policies = [*(rule.policy for rule in matches.policies), *callers]
        if not policies or not all(policy.grant_for for policy in policies):
            return None
        names = [rule.name for rule in matches.policies]
        for grant in grants.unended(tx, call.asker, call.run_id):
            if end_if_due(tx, self._hub, grant) or not grant.covers(call, policies, names):
                continue
            if repeats.was_rejected(tx, call):
                return None
            if self._giver_may_approve(tx, grant, call):
                return grant
        return None

    def _giver_may_approve(self, tx: Tx, grant: Grant, call: Call) -> bool:
        if grant.id not in self._givers:
            raise _NeedsGiver(grant)
        if (found := self._givers[grant.id]) is None:
            return False  # This call goes to a person, and the grant may serve the next.
        giver, can_read = found
        if not can_read or grant.deciders.breach(giver, call.requester):
            end(tx, self._hub.clock(), grant, "giver")
        return grant.ended is None

    async def _look_up(self, grant: Grant) -> tuple[Person, bool] | None:
        workspace = self._hub.workspace
        giver = await workspace.look_up(grant.by.id, groups_in(grant.policies))
        if giver.standing == "lookup_failed" or None in giver.groups.values():
            return None
        can_read = await workspace.can_read(giver, self._channel)
        return None if can_read is None else (giver, can_read)
