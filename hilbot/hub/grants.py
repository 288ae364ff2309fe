"""Giving, counting and ending grants. Each function is part of its caller's transaction."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ..core.access import groups_in
from ..core.actions import Attempt, Terms, Via
from ..core.admin_events import Actor
from ..core.calls import Call
from ..core.change import REFUSED
from ..core.errors import HilbotError
from ..core.grants import ENDINGS, End, Grant, Offer, length_words
from ..core.people import Person
from ..core.policy import Policy
from ..core.request import Request
from ..core.rules import Matches
from ..core.team import policies_in_force
from ..store import grants, outbox, threads
from ..store.runs import StoredRun
from ..store.transaction import Tx
from . import commit, repeats
from .hub import Channel, Hub, Needs

_NOBODY = Actor()


def give(tx: Tx, hub: Hub, request: Request, attempt: Attempt, terms: Terms) -> str | None:
    """For a request that `attempt` has just approved. Returns what to tell the person."""
    offer, now, who = Offer.of(request), hub.clock(), attempt.person.who
    assert offer is not None
    if unseen := offer.unseen_pins(terms):
        return (
            f"This call is approved, but the next will be asked: hilbot cannot see all of {unseen[0]}, "
            "so it could never tell that it had stayed the same."
        )
    if terms.of_effects:
        terms = replace(terms, seconds=offer.longest)
    grant = Grant.given(f"g-{secrets.token_hex(6)}", request, terms, who, now, hub.policy_file.sha256)
    grants.save(tx, grant)
    until = datetime.fromtimestamp(grant.expires_at, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    lasts = f"{length_words(terms.seconds)}, until {until}"
    given = {"given_on_card": grant.card, "given_with": request.id}
    by = Actor(who, attempt.via)
    _record(tx, now, "granted", by, grant, allows=grant.scope, lasts=lasts, most_calls=terms.uses, **given)
    return None


def count_use(tx: Tx, now: float, grant: Grant) -> None:
    """Writers go in single file, so no two replicas can take the same use."""
    grant.uses += 1
    if grant.uses == grant.max_uses:
        end(tx, now, grant, "uses")
    else:
        grants.save(tx, grant)


def end(tx: Tx, now: float, grant: Grant, why: End, by: Actor = _NOBODY) -> None:
    grant.ended = why
    grants.save(tx, grant)
    _record(tx, now, "grant_ended", by, grant, why=ENDINGS[why], calls_allowed=grant.uses)
    redraw(tx, grant)


def redraw(tx: Tx, grant: Grant) -> None:
    if grant.ended and grant.line:
        outbox.add(tx, grant.thread_id, grant.channel, outbox.Item(outbox.GRANT_UPDATE, grant.request_id))


def end_if_due(tx: Tx, hub: Hub, grant: Grant) -> bool:
    now = hub.clock()
    if grant.ended is None and (why := grant.due_end(now, hub.policy_file.sha256)):
        end(tx, now, grant, why)
    return grant.ended is not None


def revoke_by_click(tx: Tx, hub: Hub, request: Request, attempt: Attempt) -> str | None:
    """Returns what to tell the person."""
    if (grant := grants.given_with(tx, request.id)) is None:
        return "There is no such grant, so that changed nothing."
    return _revoke(tx, hub, grant, attempt.person, attempt.via)


def revoke_by_reply(tx: Tx, hub: Hub, targets: Sequence[StoredRun], person: Person) -> str | None:
    """End each grant that these runs have in their thread. Returns what to tell the person."""
    found = [
        grant
        for run in targets
        for grant in grants.unended(tx, run.asker, run.id)
        if grant.thread_id == run.thread_id or grant.run_channel == run.channel
    ]
    if not found:
        return "No grant is in force in this thread, so that changed nothing."
    notices = [_revoke(tx, hub, grant, person, "reply") for grant in found]
    return "\n".join(dict.fromkeys(filter(None, notices))) or None


def _revoke(tx: Tx, hub: Hub, grant: Grant, person: Person, via: Via) -> str | None:
    if end_if_due(tx, hub, grant):
        return f"That grant has already ended. {ENDINGS[grant.ended or '']}"
    now, by = hub.clock(), Actor(person.who, via)
    if reason := grant.revoke_refusal(person):
        details: dict[str, Any] = {"attempt": "revoke", "grant": grant.id, "reason": reason}
        commit.record_admin_event(
            tx, now, "control_refused", by, asker=grant.asker, run_id=grant.run_id, **details
        )
        return f"{REFUSED} {reason}"
    end(tx, now, grant, "revoked", by)
    return None


class Sweeper:
    """Records the end of grants that no call has come for. A call never relies on it."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._rules: str | None = None

    async def sweep(self, first_expiry: float) -> None:
        hub, rules = self._hub, self._hub.policy_file.sha256
        if first_expiry > hub.clock() and rules == self._rules:
            return

        def due(tx: Tx) -> list[Grant]:
            # Only when its own rules change, or two bots with different files would end all of each other's.
            found = grants.expired(tx, hub.clock()) if rules == self._rules else grants.unended(tx)
            return [grant for grant in found if grant.due_end(hub.clock(), rules)]

        if await hub.database.read(due):
            await hub.database.write(lambda tx: [end_if_due(tx, hub, grant) for grant in due(tx)])
        self._rules = rules


def _record(tx: Tx, now: float, kind: str, by: Actor, grant: Grant, /, **data: Any) -> None:
    thread = threads.get(tx, grant.thread_id)
    commit.record_admin_event(
        tx, now, kind, by, asker=grant.asker, run_id=grant.run_id, post_in=[thread], grant=grant.id, **data
    )


# Finding the grant that covers a new call, and checking that its giver could still approve it.


class GrantSearch:
    """For one new request."""

    def __init__(self, hub: Hub, channel: Channel) -> None:
        self._hub = hub
        self._channel = channel
        # By grant: its giver, and whether they can read the channel. None if Slack could not say.
        self._givers: dict[str, tuple[Person, bool] | None] = {}

    def find(self, tx: Tx, call: Call, matches: Matches, callers: list[Policy]) -> Grant | None:
        policies = policies_in_force(matches.policies, callers, call.person)
        if not any(policy.grant_for for policy in policies):
            return None
        names = [rule.name for rule in matches.policies]
        live = (
            each
            for each in grants.unended(tx, call.asker, call.run_id)
            if not end_if_due(tx, self._hub, each)
        )
        covering = [grant for grant in live if grant.covers(call, policies, names, matches.cover)]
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
        try:
            channel = await workspace.channel(grant.channel) if grant.run_channel else self._channel
        except HilbotError:
            return None
        can_read = await workspace.can_read(giver, channel)
        return None if can_read is None else (giver, can_read)
