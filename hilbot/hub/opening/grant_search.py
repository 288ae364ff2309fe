"""Finding the grant that covers a new call, and checking that its giver could still approve it."""

from functools import partial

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
from ..needs import Needs


class GrantSearch:
    """For one new request."""

    def __init__(self, hub: Hub, channel: Channel) -> None:
        self._hub = hub
        self._channel = channel
        # By grant: its giver, and whether they can read the channel. None if Slack could not say.
        self._givers: dict[str, tuple[Person, bool] | None] = {}

    def find(self, tx: Tx, call: Call, matches: Matches, callers: list[Policy]) -> Grant | None:
        policies = [*(rule.policy for rule in matches.policies), *callers]
        if not policies or not all(policy.grant_for for policy in policies):
            return None
        names = [rule.name for rule in matches.policies]
        live = (
            each
            for each in grants.unended(tx, call.asker, call.run_id)
            if not end_if_due(tx, self._hub, each)
        )
        covering = [grant for grant in live if grant.covers(call, policies, names)]
        if not covering or repeats.was_rejected(tx, call):
            return None
        if unknown := [grant for grant in covering if grant.id not in self._givers]:
            raise Needs(partial(self._look_up_givers, unknown))
        return next((grant for grant in covering if self._giver_may_approve(tx, grant, call)), None)

    def _giver_may_approve(self, tx: Tx, grant: Grant, call: Call) -> bool:
        if (found := self._givers[grant.id]) is None:
            return False  # This call goes to a person, and the grant may serve the next.
        giver, can_read = found
        if not can_read or grant.deciders.refusal(giver, call.requester):
            end(tx, self._hub.clock(), grant, "giver")
        return grant.ended is None

    async def _look_up_givers(self, unknown: list[Grant]) -> None:
        for grant in unknown:
            self._givers[grant.id] = await self._look_up(grant)

    async def _look_up(self, grant: Grant) -> tuple[Person, bool] | None:
        workspace = self._hub.workspace
        giver = await workspace.look_up(grant.by.id, groups_in(grant.policies))
        if giver.standing == "lookup_failed" or None in giver.groups.values():
            return None
        can_read = await workspace.can_read(giver, self._channel)
        return None if can_read is None else (giver, can_read)
