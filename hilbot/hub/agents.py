"""The hub as one asker sees it. There is no way to decide from here."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from ..core import lifecycle, sealing
from ..core.approvals import Void
from ..core.audit import stamp_of
from ..core.calls import Call
from ..core.change import Change
from ..core.errors import Forbidden, HilbotError, NotFound, SetupError, TooManyRequests
from ..core.files import FileInfo
from ..core.kinds import Approval
from ..core.protocol import (
    Allowance,
    Changes,
    Check,
    NewRequest,
    Rehearsal,
    Remark,
    ReportedDecision,
    RequestPage,
    RequestState,
    Run,
    RunState,
    Withdrawal,
)
from ..core.request import Request
from ..core.results import Claim, Result
from ..store import audit_write, files, handled, leases, outbox, requests, runs, stops
from ..store.outbox import Item
from ..store.transaction import Tx
from . import approvals, calls, commit, notes, policies, tallies
from .door import Door
from .files import attach_to_remark
from .hub import Channel, Hub
from .opening import NotAllowed, checked_run
from .stops import write_after_read_back

MAX_UNSENT_LINES = 1000

T = TypeVar("T")


@dataclass(frozen=True)
class AgentApi:
    """Implements `Backend`."""

    hub: Hub
    asker: str
    channels: Sequence[str] = ()  # Empty means any.
    person: str | None = None  # For whom a personal token acts.

    async def open(self, new: NewRequest) -> RequestState:
        lease = new.lease and self._own(new.lease)
        return self._state(await self._open(new, lease))

    async def _open(self, new: NewRequest, lease: str | None, *, only_if_allowed: bool = False) -> Request:
        channel, new = await self._channel(new.run), new.model_copy(update={"run": self._as_person(new.run)})
        return await calls.open_call(self.hub, self.asker, channel, new, lease, only_if_allowed, self.person)

    async def claim_if_allowed(self, new: NewRequest, claim: Claim) -> Allowance:
        try:
            request = await self._open(
                new.model_copy(update={"claim": claim.token}), None, only_if_allowed=True
            )
        except NotAllowed:
            return Allowance(request=None)
        state = self._state(request) if request.use else await self.claim(request.id, claim)
        return Allowance(request=state if state.use and state.use.token == claim.token else None)

    async def get(self, request_id: str, wait: float = 0) -> RequestState:
        give_up, feed = time.monotonic() + wait, self.hub.feed
        with feed.listen(request_id) as listener:
            _, (request,) = await self._read(lambda tx: (None, [self._mine(requests.get(tx, request_id))]))
            while request.is_open and not feed.closing and (left := give_up - time.monotonic()) > 0:
                request = max([request, *await listener.wait(left)], key=lambda heard: heard.version)
        return self._state(request)

    async def page(
        self, *, ended: bool, run_id: str | None, key: str | None, after: str | None, limit: int
    ) -> RequestPage:
        since, _, last_id = (after or "0:").partition(":")
        read = partial(requests.page, asker=self.asker, ended=ended, run_id=run_id, key=key, limit=limit)
        more, found = await self._read(partial(read, after=(float(since), last_id)))
        states = [self._state(request) for request in found if self._sees(request)]
        return RequestPage(requests=states, next=more and f"{more[0]!r}:{more[1]}")

    async def withdraw(self, request_id: str) -> RequestState:
        """The asker is done with the request. So if it has ended, its secret answers can go."""
        state = await self._apply(partial(requests.get, request_id=request_id), calls.withdraw)
        if state.kind == "form":
            await self.hub.database.write(partial(_remove_secret_answers, request_id=request_id))
        return state

    async def withdraw_key(self, withdrawal: Withdrawal) -> RequestState:
        find = partial(requests.by_key, asker=self.asker, run_id=withdrawal.run_id, key=withdrawal.key)
        return await self._apply(find, calls.withdraw)

    async def claim(self, request_id: str, claim: Claim) -> RequestState:
        def work(tx: Tx) -> Request:
            return calls.claim(tx, self.hub, self._mine(requests.get(tx, request_id)), claim)

        def run_of(tx: Tx) -> tuple[str, str]:
            return self.asker, self._mine(requests.get(tx, request_id)).run_id

        claimed = await write_after_read_back(
            self.hub, run_of, work, releases=lambda r: not approvals.was_taken_back(r)
        )
        return self._state(claimed)

    async def check(self, check: Check) -> RunState:
        run = self._door.run(check.run)

        def work(tx: Tx) -> tuple[RunState, set[str]]:
            places = {each.channel for each in runs.named(tx, run.id, self.asker) if not each.by_policy}
            if self.channels and not places <= set(self.channels):
                raise Forbidden("That run has a thread in a channel that this token may not use.")
            if stop := stops.in_force(tx, self.asker, run.id):
                return RunState(stopped=True, reason=stop.reason), places
            given = notes.take(tx, self.asker, run.id, check.id) if check.takes_notes else []
            return RunState(stopped=False, notes=given), places

        state, places = await write_after_read_back(
            self.hub, lambda _: (self.asker, run.id), work, releases=lambda found: not found[0].stopped
        )
        if not places and not state.stopped and (run.channel or self.person or self.hub.default_channel):
            await self._enrol(run)
        return state

    async def rehearse(self, rehearsal: Rehearsal) -> None:
        channel = await self._channel(rehearsal.run)
        run = await checked_run(self.hub, self.asker, self._as_person(rehearsal.run), channel)
        content = Approval(action=rehearsal.action, arguments={})
        call = Call(content, channel.id, channel.name, self.asker, run.id, run.requester, person=self.person)
        await policies.rehearse(
            self.hub.workspace, self.hub.policy_file.rulebook, channel, call, rehearsal.policy
        )

    async def _enrol(self, run: Run) -> None:
        """Store a run whose first call is a check, so that a reply or an operator can stop it."""
        try:
            channel = await self._channel(run)
            run = await checked_run(self.hub, self.asker, self._as_person(run), channel)
        except HilbotError:
            if run.thread_ts:  # A stop that is typed there would be lost.
                raise
            return  # A check needs no channel. The next one tries again.
        await self.hub.database.write(lambda tx: runs.thread_of(tx, self.asker, run, channel.id))

    async def report(self, request_id: str, result: Result) -> RequestState:
        result, sealed = await self._door.result(result)
        step = partial(calls.report, result=result, sealed=sealed)
        return await self._apply(partial(requests.get, request_id=request_id), step)

    async def say(self, remark: Remark) -> None:
        remark = await self._door.remark(remark)
        payload = {"text": remark.text, "asker": self.asker, "run_id": remark.run.id}

        def line(tx: Tx, channel: str) -> list[Item]:
            uploads = attach_to_remark(tx, self.hub.clock(), self.asker, channel, remark)
            return [Item("remark", payload=payload), *uploads]

        await self._post(remark.id, remark.run, line)

    async def put_file(self, run_id: str, name: str, content: bytes) -> FileInfo:
        return await self._door.store_file(run_id, name, content)

    async def get_file(self, request_id: str, sha256: str) -> bytes:
        def read(tx: Tx) -> bytes | None:
            request = self._mine(requests.get(tx, request_id))
            sent = [*request.received.values(), *(command.attachments for command in request.commands)]
            is_its_own = any(file.sha256 == sha256 for each in sent for file in each)
            return files.get(tx, self.asker, request.run_id, sha256) if is_its_own else None

        if (content := await self.hub.database.read(read)) is None:
            raise NotFound("This request has no stored file with that hash. Take one from its `attachments`.")
        return content

    async def record(self, decision: ReportedDecision) -> None:
        decision = await self._door.decision(decision)

        def line(tx: Tx, channel: str) -> list[Item]:
            event = audit_write.append(
                tx,
                at=stamp_of(self.hub.clock()),
                type="HIL_REPORTED",
                kind=decision.kind,
                asker=self.asker,
                run_id=decision.run.id,
                channel=channel,
                data=decision.model_dump(include={"agent_name", "command", "result"}),
            )
            return [Item("line", payload={"seq": event.seq})]

        await self._post(decision.id, decision.run, line)

    async def changes(self, lease: str, cursor: int | None, wait: float) -> Changes:
        hub, lease = self.hub, self._own(lease)
        if cursor is None:
            return Changes(cursor=await hub.database.read(requests.last_change), requests=[])
        with hub.feed.listen(lease) as listener:
            await self._renew(lease)
            cursor, found = await self._read(partial(requests.changed_since, cursor=cursor, lease=lease))
            # The cursor stays behind what is heard, as another process may have committed in between.
            heard = await listener.wait(0 if found or hub.feed.closing else min(wait, hub.lease_seconds / 3))
        latest = {request.id: request for request in sorted([*heard, *found], key=lambda each: each.version)}
        return Changes(
            cursor=cursor, requests=[self._state(each) for each in latest.values() if self._sees(each)]
        )

    async def release(self, lease: str) -> None:
        await end_lease(self.hub, self._own(lease), "The agent stopped waiting for it.")

    async def _read(self, find: Callable[[Tx], tuple[T, list[Request]]]) -> tuple[T, list[Request]]:
        """Gives what `find` does, but first takes back any approval among them that no longer holds."""
        hub = self.hub

        def why_void(tx: Tx, request: Request) -> Void | None:
            return approvals.why_void(tx, hub.clock(), request, hub.policy_file)

        def read(tx: Tx) -> tuple[T, list[tuple[Request, Void | None]]]:
            place, found = find(tx)
            return place, [(request, why_void(tx, request)) for request in found]

        def take_back(tx: Tx, request: Request) -> Request:
            stored = requests.get(tx, request.id) or request
            if (why := why_void(tx, stored)) is not None:
                approvals.take_back(tx, hub.clock(), stored, why)
            return stored

        place, checked = await hub.database.read(read)
        return place, [
            request if why is None else await hub.database.write(partial(take_back, request=request))
            for request, why in checked
        ]

    @property
    def _door(self) -> Door:
        return Door(self.hub, self.asker)

    def _state(self, request: Request) -> RequestState:
        return sealing.unsealed(request.state(), request.sealed, self.hub.pepper)

    def _as_person(self, run: Run) -> Run:
        return run.model_copy(update={"requester": self.person}) if self.person else run

    def _own(self, lease: str) -> str:
        return lease_name(self.asker, lease)

    async def _renew(self, lease: str) -> None:
        hub, now = self.hub, time.time()
        if now - hub.lease_renewals.get(lease, 0) > hub.lease_seconds / 4:
            await hub.database.write(lambda tx: leases.renew(tx, lease, now + hub.lease_seconds))
            hub.lease_renewals[lease] = now

    async def _channel(self, run: Run) -> Channel:
        reference = run.channel or self.person or self.hub.default_channel
        if reference is None:
            raise SetupError(
                'No channel was given. Pass one, as in SlackHandler("#approvals"), or set HILBOT_CHANNEL.'
            )
        channel = await self.hub.workspace.channel(reference)
        if self.channels and channel.id not in self.channels:
            raise Forbidden(
                f"This token may not use {reference}. It is limited to {', '.join(self.channels)}."
            )
        return channel

    def _sees(self, request: Request) -> bool:
        return request.asker == self.asker and (not self.channels or request.run_channel in self.channels)

    def _mine(self, request: Request | None) -> Request:
        if request is None or not self._sees(request):
            raise NotFound("There is no such request. Check the id or key, the run, and the token's name.")
        return request

    async def _apply(
        self, find: Callable[[Tx], Request | None], step: Callable[[Tx, Hub, Request], Request]
    ) -> RequestState:
        def work(tx: Tx) -> Request:
            return step(tx, self.hub, self._mine(find(tx)))

        return self._state(await self.hub.database.write_in_group(work))

    async def _post(self, post_id: str, run: Run, make: Callable[[Tx, str], list[Item]]) -> None:
        channel = await self._channel(run)
        run = await checked_run(self.hub, self.asker, self._as_person(run), channel)

        def work(tx: Tx) -> None:
            if not handled.take_agent_post(tx, self.asker, post_id):
                return
            thread, _ = runs.thread_of(tx, self.asker, run, channel.id)
            if outbox.count(tx, thread.id) >= MAX_UNSENT_LINES:
                raise TooManyRequests(
                    f"{MAX_UNSENT_LINES:,} lines already wait for this thread. Say less often."
                )
            outbox.add(tx, thread.id, channel.id, *make(tx, channel.id))
            tallies.show_run(tx, channel.id, self.asker, run.id)  # It has a thread now.

        await self.hub.database.write(work)


def lease_name(asker: str, lease: str) -> str:
    return f"agent:{asker}:{lease}"


def _remove_secret_answers(tx: Tx, request_id: str) -> None:
    if (request := requests.get(tx, request_id)) and sealing.remove_answers(request):
        requests.save(tx, request)


async def end_lease(hub: Hub, lease: str, reason: str) -> None:
    batch = 100  # Small enough that a click waits little behind it.

    def work(tx: Tx) -> int:
        orphans = requests.of_lease(tx, lease, batch)
        if len(orphans) < batch:
            leases.remove(tx, lease)
        for request in orphans:
            change = Change(request, hub.clock())
            lifecycle.withdraw(change, reason)
            commit.commit(tx, change)
        return len(orphans)

    while await hub.database.write(work) == batch:
        pass
    hub.lease_renewals.pop(lease, None)
