"""Opening a request, or rejoining the one that its id or key already names."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..core import lifecycle, rulings
from ..core.approvals import has_lapsed
from ..core.batches import may_share
from ..core.calls import Call
from ..core.change import Change
from ..core.errors import Conflict, HilbotError, TooManyRequests
from ..core.grants import Grant
from ..core.policy import Policy
from ..core.protocol import NewRequest, Run
from ..core.request import NO_CARD, Request
from ..core.results import Claim
from ..core.rulings import Ruling, choose, insists_on_people
from ..core.stops import was_stopped
from ..core.team import policies_in_force
from ..core.timings import timings
from ..store import leases, outbox, requests, runs, stops, threads
from ..store.outbox import Item
from ..store.threads import Thread
from ..store.transaction import Tx
from . import approvals, batches, budgets, commit, grants, repeats, restores, tallies, team
from .door import Door, Judged
from .files import check_stored
from .grants import GrantSearch
from .hub import Channel, Hub, Needs
from .keys import CallIdentity, free_key, refuse_erased
from .policies import names_in, policies_for

_EDITED = "A person edited this call on an earlier card. As edited, it falls under another policy."
_LEASES_KEPT = 1000  # Each process that rejoins adds one, and an agent in a crash loop has no end of them.


class NotAllowed(Exception):
    """No rule or grant approves the call, or its key names an earlier request. Nothing was stored."""


@dataclass
class Opening:
    """A masked request, and all that has been fetched for it. Methods that take `tx` may run again."""

    hub: Hub
    asker: str
    channel: Channel
    new: NewRequest
    identity: CallIdentity
    lease: str | None
    only_if_allowed: bool
    person: str | None  # For whom the token acts, if it is personal.

    run: Run = field(init=False)
    callers: list[Policy] = field(init=False)  # The caller's policy, if it sent one.
    search: GrantSearch = field(init=False)
    judged: Judged = field(init=False)
    card_channel: Channel = field(init=False)  # Found with the policies.
    policies: list[Policy] | None = None  # Slack is asked about approvers only once a person is needed.

    async def prepare(self) -> None:
        hub, new = self.hub, self.new
        self.run = await checked_run(hub, self.asker, new.run, self.channel)
        self.callers = [await _with_ids_if_known(hub, new.policy)] if new.policy else []
        self.search = GrantSearch(hub, self.channel)
        await self._judge(self.run.requester)

    def rejoin(self, tx: Tx) -> Request | None:
        found = _rejoin(tx, self.hub, self.asker, self.new, self.identity, self.lease)
        if self.only_if_allowed and found and (found.id != self.new.id or found.has_card):
            raise NotAllowed
        return found

    def store(self, tx: Tx) -> Request:
        if found := self.rejoin(tx):
            return found
        hub, new = self.hub, self.new
        requester = self.run.requester or runs.requester(tx, self.asker, self.run.id)
        if requester != self.judged.call.requester or self.judged.rules is not hub.policy_file:
            raise Needs(partial(self._judge, requester))
        earlier = requests.by_key(tx, self.asker, self.run.id, new.key) if new.key else None
        if earlier is not None:
            restores.warn_if_lost(tx, earlier)
        now = hub.clock()
        forgotten = restores.warning_for_key(tx, new, now)
        ruling, grant = self._choose(tx, earlier, may_have_run=forgotten is not None)
        is_allowed = ruling is not None and ruling.outcome == "approved"
        if over_budget := budgets.refusal(tx, now, self.judged.matches) if is_allowed else None:
            ruling = None
        if self.only_if_allowed and (ruling is None or not is_allowed):
            raise NotAllowed
        if ruling is None and self.policies is None:
            raise Needs(self._find_policies)

        check_stored(tx, self.asker, self.run.id, new.attachments)
        warning = self.identity.warning(earlier) if earlier else None
        if earlier is not None:
            is_retry = not self.identity.would_release_other_values(earlier)
            free_key(tx, earlier, hub.clock(), new.id if is_retry else None)
        run = self.run.model_copy(update={"requester": requester})
        thread, run = runs.thread_of(tx, self.asker, run, self.channel.id)
        request = self._request(run, thread, warning, now)
        if ruling is None:
            request.over_budget = over_budget
            self._ask(tx, request, thread, earlier, forgotten)
            return request
        request.would_ask = policies_in_force(self.judged.matches.policies, self.callers, self.person)
        store_decided(tx, _opened(hub, request, new), ruling, new.claim if is_allowed else None)
        if is_allowed:
            budgets.charge(tx, now, request, self.judged.matches)
        if grant and ruling.source == "grant":
            grants.count_use(tx, request.opened_at, grant)
        return request

    async def _judge(self, requester: str | None) -> None:
        call = Call(
            self.new.content,
            self.channel.id,
            self.channel.name,
            self.asker,
            self.run.id,
            requester,
            person=self.person,
            at=self.hub.clock(),
        )
        self.judged, self.policies = await Door(self.hub, self.asker).judge(call), None

    async def _find_policies(self) -> None:
        call, rules = self.judged.call, self.judged.matches.policies
        self.policies, self.card_channel = await policies_for(
            self.hub.workspace, self.channel, call, rules, self.new.policy
        )

    def _choose(
        self, tx: Tx, earlier: Request | None, *, may_have_run: bool
    ) -> tuple[Ruling | None, Grant | None]:
        new, matches = self.new, self.judged.matches
        stop = stops.in_force(tx, self.asker, self.run.id)
        earlier_use = earlier and lifecycle.earlier_use(earlier)
        choice = partial(
            choose,
            matches,
            new.policy,
            stop=stop.ruling(new.content) if stop else None,
            needs_person=new.edited or may_have_run or earlier_use is not None,
        )
        if (ruling := choice()) or new.attachments:  # Nobody who gave a grant has seen this call's files.
            return ruling, None
        grant = self.search.find(tx, self.judged.call, matches, self.callers)
        return choice(grant=grant.next_ruling if grant else None), grant

    def _request(self, run: Run, thread: Thread, warning: str | None, now: float) -> Request:
        new = self.new
        return Request(
            id=new.id,
            asker=self.asker,
            run_id=run.id,
            title=run.title,
            requester=run.requester,
            personal=self.person is not None,
            key=new.key,
            fingerprint=self.identity.fingerprint,
            real_digest=self.identity.digest_to_store,
            sealed=self.identity.sealed,
            channel=self.channel.id,
            channel_name=self.channel.name,
            thread_id=thread.id,
            number=NO_CARD,
            content=new.content,
            is_masked=True,
            attachments=new.attachments,
            accepts_files=new.accepts_files,
            warning=warning or (_EDITED if new.edited else None),
            policies=[],
            rules=self.judged.rules.sha256,
            claim_grace=self.hub.lease_seconds if new.will_claim else None,
            takes_notes=new.takes_notes,
            opened_at=now,
        )

    def _ask(
        self, tx: Tx, request: Request, thread: Thread, earlier: Request | None, forgotten: str | None
    ) -> None:
        assert self.policies is not None
        new, matches = self.new, self.judged.matches
        request.policies, request.policy_names = self.policies, [rule.name for rule in matches.policies]
        request.uncovered, request.grantable = matches.uncovered, matches.grantable
        request.doubt, request.repeat = matches.warning, repeats.recall(tx, request)
        request.warning = request.warning or (lifecycle.untracked_use(earlier) if earlier else None)
        request.warning = request.warning or forgotten
        request.timeout, request.deadline = new.timeout, new.timeout and request.opened_at + new.timeout
        tallies.show(tx, request)
        if self.card_channel.id != request.channel:
            thread = team.move(tx, request, self.card_channel)
        _store_with_card(tx, self.hub, request, new, thread, self.lease)


async def _with_ids_if_known(hub: Hub, policy: Policy) -> Policy:
    """A name that cannot be looked up matches nobody. It is an error only once a person is needed."""
    with suppress(HilbotError, TimeoutError):
        async with asyncio.timeout(2):  # An allowed call does not wait out an outage of Slack's for this.
            return await hub.workspace.with_ids(policy)
    return policy


def _opened(hub: Hub, request: Request, new: NewRequest) -> Change:
    change = Change(request, request.opened_at)
    details = {"key": request.key, "deadline": request.deadline, "warning": request.warning}
    named: dict[str, Any] = {"policy_names": request.policy_names, "doubt": request.doubt}
    named["over_budget"] = request.over_budget
    named["rejected_before"] = request.repeat and request.repeat.count
    named |= {"title": request.title, "names": names_in(hub, request)}
    named["run_channel"] = request.origin and request.origin.channel
    named["caller_insists"] = insists_on_people(new.policy)
    details |= {name: value for name, value in named.items() if value}
    change.record("HIL_REQUEST", "opened", None, None, posted=False, **details)
    return change


def _store_with_card(
    tx: Tx, hub: Hub, request: Request, new: NewRequest, thread: Thread, lease: str | None
) -> None:
    if requests.count_open(tx, request.asker) >= hub.max_open:
        raise TooManyRequests(
            f"{request.asker} already has {hub.max_open:,} open requests, which is the limit. "
            "Withdraw some, give them time-outs, or raise HILBOT_MAX_OPEN."
        )
    request.number, request.leases = thread.cards + 1, [lease] if lease else []
    commit.append_entries(tx, _opened(hub, request, new))
    request.opened_seq = tx.events[-1].seq
    team.copy_lines(tx, request, tx.events[-1:])
    # A broken channel is tried again at once, so that this caller hears how it stands now.
    retry = {"broken": False, "busy_until": 0} if thread.broken and thread.claim is None else {}
    threads.change(tx, thread.id, cards=request.number, active_at=time.time(), **retry)
    if new.batch and may_share(request):
        batches.gather(tx, request, hub.fits_one_card)
    else:
        outbox.add(tx, thread.id, thread.channel, Item("card", request.id, _placing(request, thread)))
    requests.add(tx, request)
    if lease:
        leases.renew(tx, lease, time.time() + hub.lease_seconds)


def _placing(request: Request, thread: Thread) -> dict[str, Any]:
    """A coding agent asks often, so its card goes to the channel as well only after a lull."""
    is_lively = thread.cards > 0 and time.time() - thread.active_at < timings.lull
    return {"thread_only": True} if is_lively and request.content.is_coding_agents else {}


async def checked_run(hub: Hub, asker: str, run: Run, channel: Channel) -> Run:
    root = run.thread_ts
    if root and not await hub.database.read(lambda tx: runs.is_known(tx, asker, run, channel.id)):
        # A reply's ts would give one Slack thread two records, and so two cards numbered 1.
        root = await hub.workspace.thread_root(channel.id, root)
    requester = run.requester and await hub.workspace.member_id(run.requester)
    return run.model_copy(update={"thread_ts": root, "requester": requester})


def _rejoin(
    tx: Tx, hub: Hub, asker: str, new: NewRequest, identity: CallIdentity, lease: str | None
) -> Request | None:
    request = requests.get(tx, new.id)
    if request is not None and (request.asker != asker or not identity.was_sent_as(request)):
        raise Conflict(f"The id {new.id} already names another request. Make a new id for each request.")
    if request is None and new.key is not None:
        request = requests.by_key(tx, asker, new.run.id, new.key)
        if request is not None and request.secrets_removed:
            return None
        if request is not None and not identity.shows_the_same(request):
            raise Conflict(
                f"The key {new.key!r} in run {new.run.id!r} already names a request with other content, "
                "channel or policy. Use a new key for a new request."
            )
        request = request and approvals.release(tx, hub.clock(), request, hub.policy_file)
        if request and (_gives_up_key(tx, request, new) or identity.would_release_other_values(request)):
            return None
    elif request is not None:
        approvals.release(tx, hub.clock(), request, hub.policy_file)
    if request is None:
        refuse_erased(tx, asker, new)
    if request is not None and request.claim_grace is not None and not new.will_claim:
        # This caller may act on the decision with no claim, so the lack of one no longer shows anything.
        request.claim_grace = None
        commit.redraw(tx, request)
    if request is not None and request.is_open and lease and lease not in request.leases:
        request.leases = [*request.leases[-_LEASES_KEPT:], lease]
        requests.save(tx, request)
    return request


def _gives_up_key(tx: Tx, request: Request, new: NewRequest) -> bool:
    if was_stopped(request):  # Nobody judged the request itself, so a resumed run may ask again.
        return stops.in_force(tx, request.asker, request.run_id) is None
    if has_lapsed(request):
        return True
    # Nobody saw an undelivered request, so asking again must reach a person.
    undelivered = request.ending is not None and request.ending.undelivered
    may_have_run = request.use is not None and request.use.status != "succeeded"
    return undelivered or (request.id == new.replaces and may_have_run)


# Storing a request that is decided as it opens. It has no card.


def store_decided(tx: Tx, change: Change, ruling: Ruling, token: str | None = None) -> None:
    """`change` holds the request's opening. A `token` claims its approval, which is too new to be void."""
    request, first_event = change.request, len(tx.events)
    # A denial is counted at once, since the next must know whether it is a repeat.
    tally = None if ruling.outcome == "approved" else tallies.of_run(tx, request)
    rulings.decide(
        change,
        ruling,
        repeat=tally is not None
        and ruling.outcome == "rejected"
        and tally.has_denied(ruling.rule, request.content.action_name),
    )
    if token:
        lifecycle.claim(change, Claim(token=token))
    lines = commit.append_entries(tx, change)
    request.opened_seq = tx.events[first_event].seq
    commit.attach_notes(tx, request)
    requests.add(tx, request)
    items = (Item("line", request.id, {"seq": event.seq}) for event in lines)
    outbox.add(tx, request.thread_id, request.channel, *items)
    if tally:
        tallies.count(tx, tally, [request], has_line=bool(lines))
