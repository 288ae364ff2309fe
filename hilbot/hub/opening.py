"""Opening a request, or rejoining the one that its id or key already names."""

import hashlib
import time
from typing import Any

from ..core import lifecycle
from ..core.audit import canonical
from ..core.change import Change
from ..core.errors import Conflict, InvalidRequest, TooManyRequests
from ..core.kinds import Content
from ..core.policy.model import Policy
from ..core.policy.rules import rules_for
from ..core.protocol import NewRequest, Run
from ..core.request import Request, quorum_of
from ..store import leases, outbox, requests, runs, threads
from ..store.outbox import Item
from ..store.transaction import Tx
from . import commit
from .escalation import check_escalation
from .hub import Channel, Hub

_LEASES_KEPT = 1000  # Each process that rejoins adds one, and an agent in a crash loop has no end of them.
# A supervisor's store gains keys as the run goes on, and that makes it no other request. The rest only guide
# what is typed in a modal, and keys were stored before clients sent them.
_NOT_IDENTITY: dict[str, Any] = {
    "store_keys": True,
    "masked": True,  # It follows from the arguments.
    "argument_schema": True,
    "correction": True,
    "fields": {"__all__": {"constraints"}},
}


async def open_request(hub: Hub, owner: str, channel: Channel, new: NewRequest, lease: str | None) -> Request:
    content = new.content.for_storage()
    fingerprint = _fingerprint(new, content, channel)
    if new.key is not None:
        # Before the policy is checked: a decision stands even if its approvers have since left.
        found = await hub.database.write(lambda tx: _rejoin(tx, owner, new, fingerprint, lease))
        if found is not None:
            return found
    given = await checked_run(hub, owner, new.run, channel)
    requester = given.requester or await hub.database.read(lambda tx: runs.requester(tx, owner, new.run.id))
    policies = await _policies(hub, channel, new, requester)

    def create(tx: Tx) -> Request:
        if found := _rejoin(tx, owner, new, fingerprint, lease):
            return found
        if requests.count_open(tx, owner) >= hub.max_open:
            raise TooManyRequests(
                f"{owner} already has {hub.max_open:,} open requests, which is the limit. "
                "Withdraw some, give them time-outs, or raise HILBOT_MAX_OPEN."
            )
        warning = _take_key(tx, owner, new)
        thread, run = runs.thread_of(tx, owner, given.model_copy(update={"requester": requester}), channel.id)
        now = hub.clock()
        request = Request(
            id=new.id,
            owner=owner,
            run_id=run.id,
            title=run.title,
            requester=run.requester,
            key=new.key,
            fingerprint=fingerprint,
            leases=[lease] if lease else [],
            channel=channel.id,
            thread_id=thread.id,
            number=thread.cards + 1,
            content=content,
            warning=warning,
            policies=policies,
            claim_grace=hub.lease_seconds if new.will_claim else None,
            opened_at=now,
            timeout=new.timeout,
            deadline=None if new.timeout is None else now + new.timeout,
        )
        change = Change(request, now)
        change.record("HIL_REQUEST", "opened", key=new.key, deadline=request.deadline, warning=warning)
        commit.append_entries(tx, change)
        request.opened_seq = tx.events[-1].seq
        requests.add(tx, request)
        # A broken channel is tried again at once, so that this caller hears how it stands now.
        retry = {"broken": False, "busy_until": 0} if thread.broken and thread.claim is None else {}
        threads.change(tx, thread.id, cards=request.number, active_at=time.time(), **retry)
        outbox.add(tx, thread.id, channel.id, Item("card", request.id))
        if lease:
            leases.renew(tx, lease, time.time() + hub.lease_seconds)
        return request

    return await hub.database.write(create)


async def checked_run(hub: Hub, owner: str, run: Run, channel: Channel) -> Run:
    root = run.thread_ts
    if root and not await hub.database.read(lambda tx: runs.is_known(tx, owner, run, channel.id)):
        # A reply's ts would give one Slack thread two records, and so two cards numbered 1.
        root = await hub.workspace.thread_root(channel.id, root)
    requester = run.requester and await hub.workspace.member_id(run.requester)
    return run.model_copy(update={"thread_ts": root, "requester": requester})


async def _policies(hub: Hub, channel: Channel, new: NewRequest, requester: str | None) -> list[Policy]:
    rules = rules_for(hub.rules, channel.id, new.content, channel.name)
    for rule in rules:
        if rule.require_requester and requester is None:
            raise InvalidRequest(
                f"The operator requires a requester here ({rule.place}). "
                "Pass requester= with the Slack member id of the person who began the run."
            )
    policies = [rule.policy for rule in rules]
    if new.policy is not None:
        policies.append(await hub.workspace.with_ids(new.policy))
        await check_escalation(hub, channel, new.policy, rules)
    policies = policies or [Policy()]
    quorum = quorum_of(policies, new.content)
    barred = requester if new.content.bars_requester else None
    able = await hub.workspace.count_deciders(policies, channel, barred, quorum)
    if able < quorum:
        sources = (
            f" together with the operator's ({'; '.join(rule.place for rule in rules)})" if rules else ""
        )
        raise InvalidRequest(
            f"This policy{sources} can never be met: it takes {quorum} to decide, and {able} can. Guests, "
            "outsiders, bots, those who cannot see the channel and an approval's requester do not count. "
            "Add approvers, or lower the quorum."
        )
    return policies


def _rejoin(tx: Tx, owner: str, new: NewRequest, fingerprint: str, lease: str | None) -> Request | None:
    request = requests.get(tx, new.id)
    if request is not None and (request.owner, request.fingerprint) != (owner, fingerprint):
        raise Conflict(f"The id {new.id} already names another request. Make a new id for each request.")
    if request is None and new.key is not None:
        request = requests.by_key(tx, owner, new.run.id, new.key)
        if request is not None and request.fingerprint != fingerprint:
            raise Conflict(
                f"The key {new.key!r} in run {new.run.id!r} already names a request with other content, "
                "channel or policy. Use a new key for a new request."
            )
        if request is not None and _gives_up_key(request, new):
            return None
    if request is not None and request.claim_grace is not None and not new.will_claim:
        # This caller may act on the decision with no claim, so the lack of one no longer shows anything.
        request.claim_grace = None
        commit.redraw(tx, request)
    if request is not None and request.is_open and lease and lease not in request.leases:
        request.leases = [*request.leases[-_LEASES_KEPT:], lease]
        requests.save(tx, request)
    return request


def _gives_up_key(request: Request, new: NewRequest) -> bool:
    # Nobody saw an undelivered request, so asking again must reach a person.
    undelivered = request.ending is not None and request.ending.undelivered
    return undelivered or (request.id == new.replaces and request.use is not None)


def _take_key(tx: Tx, owner: str, new: NewRequest) -> str | None:
    """Free the key from an earlier request, and return what the person should know of that one."""
    earlier = requests.by_key(tx, owner, new.run.id, new.key) if new.key else None
    if earlier is None:
        return None
    earlier.key = None
    requests.save(tx, earlier)
    return (
        lifecycle.EARLIER_USE[earlier.use.status].format(earlier.number) if earlier.use else earlier.warning
    )


def _fingerprint(new: NewRequest, content: Content, channel: Channel) -> str:
    # Defaults are left out, so that a field added in a later release changes no stored fingerprint.
    shown = content.model_dump(mode="json", exclude=_NOT_IDENTITY, exclude_defaults=True)
    policy = new.model_dump(mode="json", include={"policy"}, exclude_defaults=True)
    return hashlib.sha256(canonical([content.kind, shown, policy, channel.id]).encode()).hexdigest()
