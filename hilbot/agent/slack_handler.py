"""Asking people in a Slack thread."""

import copy
import hashlib
import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from ..core import sealing
from ..core.decision import Decision
from ..core.durations import seconds
from ..core.errors import ApprovalDenied, ApprovalUsed, InvalidRequest, NotFound, Pending, RunStopped, quoted
from ..core.kinds import Content
from ..core.kinds.form import Form
from ..core.kinds.question import Question
from ..core.policy import Policy
from ..core.protocol import Check, NewRequest, Remark, ReportedDecision, RequestState, Run, Withdrawal
from ..core.results import Claim, Result
from ..core.wire import checked, new_id
from .blocking import never_true_unawaited
from .connection.client import Client
from .connection.connection import Connection, client_of, default_connection
from .context import enclosing_run, leaving_notes, takes_notes
from .files import Attachments, accepts_files, read_attachments, text_only
from .forms import ModelForm
from .handlers import HumanInputHandler
from .outcomes import ClaimedDecision, answer_of, decision_of, ending_of, has_ended
from .parameters import Names, with_schema
from .snapshot import Snapshot, Tiers, with_digest
from .values import error_text, fit_for_record

M = TypeVar("M", bound=BaseModel)
Sent = TypeVar("Sent", NewRequest, Remark)
Duration = float | timedelta | None


class SlackHandler(HumanInputHandler):
    """Asks people in Slack, in one thread for each run.

    Args:
        channel: A name, an id, or a member id for a DM. By default, `HILBOT_CHANNEL`.
        run_id: Names the run. By default it is the enclosing `run_context`'s, or a new one for this handler.
        thread_ts: An existing thread to ask in.
        title: The run's name on its cards.
        policy: Who may decide, for calls that give none.
        requester: The member id of who began the run. They cannot approve its calls.
        timeout: Seconds, or a timedelta, for calls that give none. By default they wait for good.
        connection: From `hilbot.connect`. By default, one that is made from the environment.
        batch: Let approvals that the run opens together share a card, which then waits half a second.
        wait: With False, a call that is not yet decided raises `Pending`. It needs a key and a named run.

    Example:
        human = SlackHandler("#approvals", title="Nightly deploy")
        if await human.approve("deploy", {"version": "1.4.2"}):
            deploy("1.4.2")
    """

    def __init__(
        self,
        channel: str | None = None,
        *,
        run_id: str | None = None,
        thread_ts: str | None = None,
        title: str | None = None,
        policy: Policy | None = None,
        requester: str | None = None,
        timeout: Duration = None,
        connection: Connection | None = None,
        batch: bool = False,
        wait: bool = True,
    ) -> None:
        if not isinstance(connection, Connection | None):
            raise InvalidRequest("connection must be one that hilbot.connect() made.")
        if not isinstance(wait, bool):
            raise InvalidRequest(
                f"wait must be True or False, not {quoted(wait)}. For a length of time, use timeout."
            )
        if not isinstance(batch, bool):
            raise InvalidRequest(f"batch must be True or False, not {quoted(batch)}.")
        self.batch = batch
        self.wait = wait
        self.policy = policy
        self.takes_notes = True  # False keeps people's notes out of decisions, and so for `check`.
        self.timeout = seconds(timeout)
        self._connection = connection
        self._names_its_run = run_id is not None
        named = {"id": run_id} if self._names_its_run else {}
        self._run = checked(
            Run, channel=channel, thread_ts=thread_ts, title=title, requester=requester, **named
        )
        self._made_up_run = None if self._names_its_run else self._run.id

    @property
    def connection(self) -> Connection:
        """The connection that a call made here and now would use."""
        return self._connection or default_connection()

    @property
    def run_id(self) -> str:
        """The run that a request made here and now would belong to."""
        return self._current_run().id

    def for_run(self, run_id: str) -> Self:
        """A copy that uses `run_id`, unless this handler or an enclosing `run_context` names the run."""
        handler = copy.copy(self)
        if not self._names_its_run:
            handler._run = checked(Run, **{**dict(self._run), "id": run_id})
        return handler

    async def get_input(self, prompt: str, choices: list[str] | None = None) -> str:
        """The answer alone. Raises `InputTimeout` or `RequestWithdrawn` when there is none."""
        with text_only(), leaving_notes():
            return answer_of(await self.ask(prompt, choices))

    @never_true_unawaited
    async def ask(
        self,
        prompt: str,
        choices: Sequence[str] | None = None,
        *,
        timeout: Duration = None,
        default: str | None = None,
        key: str | None = None,
        policy: Policy | None = None,
        yes_no: bool = False,
        attachments: Attachments = (),
    ) -> Decision[str]:
        """Ask a question. The answer is the decision's `value`.

        Args:
            prompt: The question, in Markdown.
            choices: The answers to pick from. With none, the answer is free text.
            default: The value after a time-out.
            timeout: Seconds, or a timedelta, after which it ends as `timed_out`. By default, the handler's.
            key: Names the request in its run. Asking again with it rejoins the card or returns its decision.
            policy: Who may decide, in place of the handler's.
            yes_no: Beside free text, offer Yes and No buttons, whose `value` is True or False. Text that
                might mean no is then passed on only if its writer confirms it.
            attachments: Up to 10 files for the thread, each an `Attachment` or a `pathlib.Path`.

        Example:
            region = (await human.ask("Which region?", ["eu", "us"], timeout=600, default="eu")).value
        """
        question = checked(Question, prompt=prompt, choices=choices, default=default, yes_no=yes_no)
        new = new_request(self, question, timeout, key, policy)
        return await self._decide(await self._attach(new, attachments))

    @never_true_unawaited
    async def approve(
        self,
        action: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        reason: str | None = None,
        editable: bool = False,
        timeout: Duration = None,
        key: str | None = None,
        policy: Policy | None = None,
        schema: Mapping[str, Any] | None = None,
        reveal: Names = (),
        attachments: Attachments = (),
        will_claim: bool = False,
        effects: Mapping[str, Any] | None = None,
    ) -> Decision[Any]:
        """Ask a person to approve an action. Act on the decision's `arguments`, which are the ones approved.

        Args:
            action: The name of what would run.
            arguments: Its arguments by name. Secrets among them are masked, and never leave this process.
            reason: Why the agent wants it, in Markdown.
            editable: Let the person change the arguments.
            timeout: Seconds, or a timedelta, after which it ends as `timed_out`. By default, the handler's.
            key: Names the request in its run. Asking again with it rejoins the card or returns its decision.
            policy: Who may decide, in place of the handler's.
            schema: A JSON Schema of the arguments, such as a tool's. Edits get its types, and must meet it.
            reveal: Arguments that are no secrets, and so are never masked.
            attachments: Up to 10 files for the thread, each an `Attachment` or a `pathlib.Path`.
                Approve appears once Slack shows them all.
            will_claim: Promise to `authorize` under `key` first, so the card can say if it never ran.
            effects: For a coding agent's call, what `effects_of` says that it does. Rules can match on it.

        Example:
            if decision := await human.approve("refund", {"amount": 250}, editable=True):
                refund(**decision.arguments)
        """
        snapshot = Snapshot(arguments, reveal)
        approval = with_schema(
            snapshot.approval(action, reason, editable, effects), schema, snapshot.members()
        )
        new = new_request(self, approval, timeout, key, policy, will_claim=will_claim)
        new = await with_digest(new, snapshot)
        return await self._decide(await self._attach(new, attachments), snapshot)

    @never_true_unawaited
    async def authorize(
        self,
        action: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        reason: str | None = None,
        editable: bool = False,
        timeout: Duration = None,
        key: str | None = None,
        policy: Policy | Tiers | None = None,
        schema: Mapping[str, Any] | None = None,
        reveal: Names = (),
        attachments: Attachments = (),
        effects: Mapping[str, Any] | None = None,
    ) -> Decision[Any]:
        """`approve`, and then claim the approval's one use. Make the call, and `report` how it ended.

        Raises `ApprovalUsed` if the approval under `key` has released its call already. If that call
        is not known to have succeeded, the person is warned and asked again. The arguments are `approve`'s.

        Example:
            if decision := await human.authorize("refund", {"amount": 250}, key="order-17"):
                refund(**decision.arguments)
                await human.report(decision)
        """
        snapshot = Snapshot(arguments, reveal)
        approval = with_schema(
            snapshot.approval(action, reason, editable, effects), schema, snapshot.members()
        )
        tiers, policy = (policy, policy.policy_after({})) if isinstance(policy, Tiers) else (None, policy)
        claim = Claim(token=new_id())
        new = new_request(self, approval, timeout, key, policy, will_claim=True, claim=claim.token)
        new = await self._attach(await with_digest(new, snapshot), attachments)
        state, replayed = await (
            tiers.wait(new, self._wait_for_unused) if tiers else self._wait_for_unused(new)
        )
        patch = state.patch
        decision = replace(await self._decision(state, replayed), arguments=snapshot.patched(state.patch))
        if decision.approved and not (state.use and state.use.token == claim.token):
            state = await self._client.claim(decision.request_id, claim)
        ending = ending_of(state)
        if ending.outcome != "approved" and not ending.already_ran:
            if decision.approved:  # It no longer held when it was claimed.
                return replace(decision_of(state, replayed=replayed), arguments=decision.arguments)
            return decision
        if state.use is None or state.use.token != claim.token:
            raise ApprovalUsed(
                f"The approval of {action} has released its one call. Use another key to ask again.", decision
            )
        claimed = ClaimedDecision(**vars(decision), token=claim.token, patch=patch)
        if refusal := snapshot.refusal(action):
            await self.report(claimed, refusal)
            raise ApprovalDenied(refusal, decision)
        return claimed

    async def report(
        self, decision: Decision[Any], error: BaseException | str | None = None, *, unknown: bool = False
    ) -> None:
        """Record how an authorized call ended. If the hub cannot be told, that is logged, not raised.

        Args:
            decision: An approval from `authorize`.
            error: Why the call failed. With none, it succeeded.
            unknown: Record that the call may have run. `error` then says why that is not known.
        """
        if not isinstance(decision, ClaimedDecision):
            raise InvalidRequest("This decision released no call. Report only an approval from authorize().")
        if error is None:
            result = Result(token=decision.token, status="unknown" if unknown else "succeeded")
        else:
            # A cancelled or interrupted call may have done all of its work, or none.
            status = "failed" if isinstance(error, Exception | str) and not unknown else "unknown"
            detail = fit_for_record(error_text(error))
            result = checked(Result, token=decision.token, status=status, detail=detail)
        await self._client.report_quietly(decision.request_id, result)

    @never_true_unawaited
    async def form(
        self,
        prompt: str,
        model: type[M],
        *,
        timeout: Duration = None,
        key: str | None = None,
        policy: Policy | None = None,
    ) -> Decision[M]:
        """Ask for an instance of `model`. What its validators refuse is asked again, within `timeout`.

        Args:
            prompt: What the form is for, in Markdown.
            model: A pydantic model class. Each of its fields becomes an input.
            timeout: Seconds, or a timedelta, after which it ends as `timed_out`. By default, the handler's.
            key: Names the request in its run. Asking again with it rejoins the card or returns its decision.
            policy: Who may decide, in place of the handler's.

        Example:
            address = (await human.form("Where should it go?", Address)).value
        """
        form = ModelForm(model)
        content = checked(Form, prompt=prompt, fields=form.fields())
        attempts: list[str] = []
        new = new_request(self, content, timeout, key, policy)

        async def forget() -> None:
            """Only at the end, as a restart replays the refused attempts to find the open one."""
            if key is not None and sealing.has_secret_fields(content):
                await self._client.remove_secret_answers(attempts)

        try:
            decision = await self._fill(form, prompt, new, attempts)
        except RunStopped:
            await forget()
            raise
        await forget()
        return decision

    async def _fill(
        self, form: ModelForm[M], prompt: str, first: NewRequest, attempts: list[str]
    ) -> Decision[M]:
        """Ask until the model accepts. Each attempt's id is added to `attempts`."""
        new, key, started = first, first.key, time.monotonic()
        while True:
            decision = await self._decide(new)
            attempts.append(decision.request_id)
            submitted = decision.value
            if not isinstance(submitted, dict):
                return decision
            try:
                return replace(decision, value=form.instance(submitted))
            except ValidationError as error:
                findings = fit_for_record(form.findings(error, submitted))
                correction = form.correction(error, submitted)
            content = checked(Form, prompt=prompt, fields=form.fields(submitted), correction=correction)
            why = fit_for_record("\n".join(content.findings()))
            await self._client.report_quietly(
                decision.request_id, Result(token=new_id(), status="failed", detail=why)
            )
            remaining = None if first.timeout is None else first.timeout - (time.monotonic() - started)
            if remaining is not None and remaining <= 0:
                return replace(decision, outcome="timed_out", value=None, by=(), comment=findings, notes=())
            next_key = key and _key_of_attempt(key, len(attempts) + 1)
            new = new_request(self, content, remaining, next_key, first.policy)

    async def check(self) -> list[str]:
        """The notes that people have left with `tell:`, each given once. Raises `RunStopped` after a stop.

        Call it between steps that ask nobody, since a stop takes effect only at the run's next call.

        Example:
            for row in rows:
                instructions += await human.check()
                migrate(row, instructions)
        """
        state = await self._client.check_run(Check(run=self._current_run()))
        if state.stopped:
            raise RunStopped(state.reason or "")
        return state.notes

    async def raise_if_stopped(self) -> None:
        """Raise `RunStopped` after a stop, before a call that needs no approval.

        Unlike `check`, it leaves people's notes for later, and passes if the bot is out of reach.
        """
        state = await self._client.check_if_reachable(Check(run=self._current_run(), takes_notes=False))
        if state and state.stopped:
            raise RunStopped(state.reason or "")

    async def say(self, text: str, *, attachments: Attachments = ()) -> None:
        """Post in the run's thread.

        Args:
            text: What to say, in Markdown.
            attachments: Up to 10 files for the thread, each an `Attachment` or a `pathlib.Path`.
        """
        remark = checked(Remark, run=self._current_run(), text=text)
        await self._client.say(await self._attach(remark, attachments))

    async def record(
        self, kind: str, *, command: str = "", result: str = "", agent_name: str | None = None
    ) -> None:
        """Record and post a decision that was made outside hilbot, marked as the agent's word.

        Args:
            kind: What sort of decision it was, such as "approve".
            command: What the person said or did.
            result: What came of it.
            agent_name: Who reports it.
        """
        for name, given in {"command": command, "result": result}.items():
            if not isinstance(given, str):
                raise InvalidRequest(f"{name} is of type {type(given).__name__}. Give it as text.")
        reported = checked(
            ReportedDecision,
            run=self._current_run(),
            kind=kind,
            agent_name=agent_name,
            command=fit_for_record(command),
            result=fit_for_record(result),
        )
        await self._client.record(reported)

    async def withdraw(self, key: str) -> bool:
        """Close the request named `key`. False if it had ended another way; `NotFound` if there is none."""
        state = await self._withdraw(key)
        attempts = [state.id]
        for attempt in itertools.count(2):  # A form that its model refused lives on under another key.
            if state.kind != "form" or not state.decision or state.decision.outcome != "answered":
                break
            try:
                state = await self._withdraw(_key_of_attempt(key, attempt))
            except NotFound:
                break
            attempts.append(state.id)
        is_withdrawn = state.decision is not None and state.decision.outcome == "withdrawn"
        if is_withdrawn and len(attempts) > 1:
            await self._client.remove_secret_answers(attempts)
        return is_withdrawn

    async def _withdraw(self, key: str) -> RequestState:
        withdrawal = checked(Withdrawal, run_id=self.run_id, key=key)
        return await self._client.withdraw_key(withdrawal)

    @property
    def _client(self) -> Client:
        return client_of(self.connection)

    def _current_run(self) -> Run:
        enclosing = enclosing_run.get()
        if enclosing is None:
            return self._run
        if self._names_its_run and enclosing.id != self._run.id:
            # Another run's thread and title are not ours, but its requester still may not approve.
            return self._run.model_copy(update={"requester": self._run.requester or enclosing.requester})
        return enclosing.model_copy(update=self._run.model_dump(exclude={"id"}, exclude_none=True))

    async def _attach(self, message: Sent, attachments: Attachments) -> Sent:
        """Send the files ahead, so that the message need only name them."""
        if not (files := await read_attachments(attachments)):
            return message
        return message.model_copy(update={"attachments": await self._client.put_files(message.run.id, files)})

    async def _decision(self, state: RequestState, replayed: bool) -> Decision[Any]:
        decision = decision_of(state, replayed=replayed)
        if not state.attachments:
            return decision
        return replace(decision, attachments=await self._client.get_files(state.id, state.attachments))

    async def _wait(self, new: NewRequest) -> tuple[RequestState, bool]:
        """The request once it has ended, and whether it had before this call."""
        if not self.wait:
            return await self._look(new)
        async with self._client.watch(new) as watch:
            replayed = watch.rejoined and has_ended(watch.state)
            return await watch.until(has_ended), replayed

    async def _wait_for_unused(self, new: NewRequest) -> tuple[RequestState, bool]:
        """Asks again if the key's approval has released a call that is not known to have succeeded."""
        state, replayed = await self._wait(new)
        if replayed and state.use and state.use.status != "succeeded":
            state, replayed = await self._wait(new.model_copy(update={"id": new_id(), "replaces": state.id}))
        return state, replayed

    async def _look(self, new: NewRequest) -> tuple[RequestState, bool]:
        if new.key is None or new.run.id == self._made_up_run:
            raise InvalidRequest(
                "With wait=False, a later process must be able to find this request. Give the call a key, "
                "and name its run with run_id= or run_context()."
            )
        state = await self._client.open(new)
        if not has_ended(state):
            raise Pending(state.id)
        return state, state.id != new.id

    async def _decide(self, new: NewRequest, snapshot: Snapshot | None = None) -> Decision[Any]:
        state, replayed = await self._wait(new)
        # Another caller with this key may have had a form's secret answers first.
        while state.secrets_removed and ending_of(state).outcome == "answered":
            state, replayed = await self._wait(new.model_copy(update={"id": new_id()}))
        decision = await self._decision(state, replayed)
        return replace(decision, arguments=snapshot.patched(state.patch)) if snapshot else decision


def new_request(
    handler: SlackHandler,
    content: Content,
    timeout: Duration,
    key: str | None,
    policy: Policy | None = None,
    **terms: Any,
) -> NewRequest:
    """A request in the handler's current run, with its defaults filled in."""
    policy = handler.policy if policy is None else policy
    if not isinstance(policy, Policy | None):  # A dict would be read as HTTP's, where [] is any member.
        raise InvalidRequest(
            f'policy is a {type(policy).__name__}. Give Policy(approvers=["@oncall"]) or the like.'
        )
    return checked(
        NewRequest,
        run=handler._current_run(),
        content=content,
        batch=handler.batch,
        accepts_files=accepts_files.get(),
        takes_notes=handler.takes_notes and takes_notes.get() and content.kind != "supervision",
        key=key,
        timeout=seconds(timeout) or handler.timeout,
        policy=policy,
        **terms,
    )


def _key_of_attempt(key: str, attempt: int) -> str:
    stem = key if len(key) <= 200 else hashlib.sha256(key.encode()).hexdigest()
    return f"{stem} (attempt {attempt})"
