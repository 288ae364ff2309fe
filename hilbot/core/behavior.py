"""What each kind of request does when a person or its agent acts on it."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar, assert_never

from pydantic import JsonValue

from .actions import Action, Answer, Approve, Attempt, Begin, Choose, Order, Reject, Via
from .change import Change
from .errors import InvalidRequest
from .kinds import Approval, Form, Question, Supervision
from .kinds.base import Kind
from .kinds.supervision import MOST_COMPARED, MOST_SHOWN, NOT_COMMANDS, RUN_BY_AGENT
from .people import Who
from .replies import HOW_TO_TALK, read_command
from .request import Request
from .results import Claim, CommandEntry, Result, Use

# What each kind of request must say about how it changes.

K = TypeVar("K", bound=Kind)

NOT_CLAIMABLE = "Only an approved request can be claimed. Wait for its decision."
NOT_CLAIMED = "This token has not claimed the approval. Claim it before the call runs."


class Behavior(ABC, Generic[K]):
    def __init__(self, content: K) -> None:
        self.content = content

    @abstractmethod
    def offers(self, action: Action, request: Request) -> bool:
        """Whether the card has such a control. Nothing else reaches `apply`."""

    @abstractmethod
    def apply(self, change: Change, attempt: Attempt) -> None:
        """Carry out an offered action of a person who has passed the access check."""

    def was_shown(self, request: Request) -> bool:
        return request.card.first_shown is not None

    def time_out(self, change: Change) -> None:
        """The deadline has passed, and people had the chance to answer."""
        change.time_out()

    def abandon(self, change: Change) -> None:
        """The request is being withdrawn."""

    def claim(self, change: Change, claim: Claim) -> None:
        raise InvalidRequest(NOT_CLAIMABLE)

    def report(self, change: Change, result: Result) -> None:
        raise InvalidRequest(NOT_CLAIMED)


# Answering a question.


class QuestionBehavior(Behavior[Question]):
    def offers(self, action: Action, request: Request) -> bool:
        match action:
            case Choose(index):
                return 0 <= index < len(self.content.choices)
            case Begin("answer"):
                return self.content.takes_any_text
            case Answer(bool()):
                return self.content.yes_no
            case Answer(value):
                return value in self.content.choices if self.content.choices else isinstance(value, str)
        return False

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        if not change.is_current(attempt) or not isinstance(action, Answer | Choose):
            return
        value = self.content.choices[action.index] if isinstance(action, Choose) else action.value
        if by := change.vote(
            attempt, "input", {"value": value}, str(value) if self.content.choices else None
        ):
            change.end("answered", slack_time=attempt.at, value=value, by=by)

    def time_out(self, change: Change) -> None:
        change.time_out(default=self.content.default)


# Submitting a form, and the agent's refusal of a submission.


class FormBehavior(Behavior[Form]):
    def offers(self, action: Action, request: Request) -> bool:
        return action == Begin("fill") or (isinstance(action, Answer) and isinstance(action.value, dict))

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        if not change.is_current(attempt) or not isinstance(action, Answer):
            return
        by = change.vote(
            attempt, "input", {"value": self.content.without_secrets(action.value)}
        )  # One is enough.
        change.end("answered", slack_time=attempt.at, value=action.value, by=by)

    def report(self, change: Change, result: Result) -> None:
        """A failure says that the agent refused the submission. It takes no claim."""
        request = change.request
        if result.status != "failed" or request.ending is None or request.ending.outcome != "answered":
            raise InvalidRequest("Only a submitted form can be reported on, and only as failed.")
        if request.not_accepted is None:
            request.not_accepted = result.detail
            who = request.ending.by[0]
            change.record("HIL_DECISION", "refused", who, "modal", attempt="input", reason=result.detail)
            change.changed = True


# Approving, editing or rejecting a call, and the one use of its approval.


class ApprovalBehavior(Behavior[Approval]):
    def offers(self, action: Action, request: Request) -> bool:
        match action:
            case Approve(patch=patch):
                return not patch or (
                    self.content.editable
                    and patch.keys() <= self.content.arguments.keys() - set(self.content.locked)
                )
            case Begin("choose"):
                return request.card.batch_id is not None
            case Begin("edit"):
                return self.content.editable
            case Reject() | Begin("note" | "grant"):
                return True
        return False

    def apply(self, change: Change, attempt: Attempt) -> None:
        action = attempt.action
        # A "no" always counts. Refusing it as stale would let someone's edit carry the call past it.
        is_rejection = isinstance(action, Reject) or action == Begin("note")
        if not is_rejection and not change.is_current(attempt):
            return
        if isinstance(action, Reject):
            _reject(change, attempt, action)
        elif attempt.review.refusal:
            change.refuse(attempt, attempt.review.refusal)
        elif isinstance(action, Approve):
            _approve(change, attempt, action)

    def claim(self, change: Change, claim: Claim) -> None:
        request = change.request
        if request.ending is None or request.ending.outcome != "approved":
            raise InvalidRequest(NOT_CLAIMABLE)
        if request.use is None:
            request.use = Use(token=claim.token)
            change.record("HIL_EXECUTION", "claimed", posted=False, detail="")
            change.changed = True

    def report(self, change: Change, result: Result) -> None:
        use = change.request.use
        if use is None or use.token != result.token:
            raise InvalidRequest(NOT_CLAIMED)
        if use.status == "claimed":
            assert result.status != "abandoned"  # That is no result of a call: see `lifecycle.report`.
            use.status = result.status
            change.record("HIL_EXECUTION", result.status, detail=result.detail)
            change.changed = True


def _reject(change: Change, attempt: Attempt, action: Reject) -> None:
    who = attempt.person.who
    change.record("HIL_DECISION", "reject", who, attempt.via, comment=action.comment, final=True)
    change.end("rejected", slack_time=attempt.at, comment=action.comment, by=[who])


def _approve(change: Change, attempt: Attempt, action: Approve) -> None:
    request = change.request
    kind, details = "approve", dict[str, JsonValue](comment=action.comment)
    if action.patch:
        kind, details = "edit", {"before": {name: request.arguments[name] for name in action.patch}}
        details["after"] = action.patch
        request.edit(attempt.person.who, action.patch)
        request.votes = []
        request.revision += 1
        request.card.revision_shown = None
        if not change.adopt_review(attempt, details):
            return
    if by := change.vote(attempt, kind, details):
        notes = "\n".join(dict.fromkeys(vote.note for vote in request.votes if vote.note))
        change.end("approved", slack_time=attempt.at, comment=notes or None, by=by)


# A review's queue of commands. The hub ends the review, and the agent runs the rest.

MAX_WAITING = 20
UNSEEN_OUTPUT = "You had not been shown the current output yet. Read it, then continue."
_MOST_EARLIER = 10


class SupervisionBehavior(Behavior[Supervision]):
    def offers(self, action: Action, request: Request) -> bool:
        return isinstance(action, Order) or action in (Begin("retry"), Begin("stop_note"))

    def apply(self, change: Change, attempt: Attempt) -> None:
        if isinstance(attempt.action, Order):
            _take(change, attempt, attempt.action.text)
        else:
            change.is_current(attempt)

    def was_shown(self, request: Request) -> bool:
        return request.card.revision_shown is not None

    def time_out(self, change: Change) -> None:
        commands = change.request.commands
        # A default that does not end the review is taken once, and not at every time-out after it.
        if self.content.default is not None and (not commands or commands[-1].by is not None):
            _enqueue(change, self.content.default, by=None)
        else:
            change.time_out()

    def abandon(self, change: Change) -> None:
        """Give each command still waiting its one decision, as the request is ending without it."""
        for command in change.request.waiting_commands:
            running = command.status == "running"
            command.result = "The run ended while this was running." if running else "The run ended first."
            _record(change, command, "unknown" if running else "failed", command.result)

    def claim(self, change: Change, claim: Claim) -> None:
        command = _command(change.request, claim)
        if (
            change.request.is_open
            and command.status == "queued"
            and command is change.request.waiting_commands[0]
        ):
            command.status, command.token = "running", claim.token
            change.changed = True

    def report(self, change: Change, result: Result) -> None:
        request = change.request
        command = _command(request, result)
        if command.status != "running" or command.token != result.token:
            return
        _record(change, command, result.status, result.detail)
        if result.output is not None and command.kind == "retry" and result.status == "succeeded":
            change.superseded = request.model_copy(deep=True)
            older = [output[: MOST_SHOWN + 1] for output in request.earlier_outputs[1 - _MOST_EARLIER :]]
            request.earlier_outputs = [*older, self.content.output[: MOST_COMPARED + 1]]
            request.content = self.content.model_copy(update={"output": result.output})
            request.revision += 1
            request.card.ts = request.card.revision_shown = None
        _advance(change)


def _take(change: Change, attempt: Attempt, text: str) -> None:
    request = change.request
    command = read_command(text, _content(request).tools)
    kind = command.kind
    waiting = [command.kind for command in request.waiting_commands]
    if "continue" in waiting or "stop" in waiting:
        change.refuse(attempt, "A command that ends this run is already waiting its turn.")
    elif len(waiting) >= MAX_WAITING and kind != "stop":
        change.refuse(attempt, f"{MAX_WAITING} commands are already waiting. Let them finish first.")
    elif kind == "continue" and ("retry" in waiting or attempt.revision != request.revision):
        change.refuse(attempt, UNSEEN_OUTPUT)
    else:
        if kind in NOT_COMMANDS:
            change.notice = f"That decided nothing. {_help(request, command.hint)}\n{HOW_TO_TALK}"
        elif waiting:
            change.notice = "Another command is running. Yours will wait its turn."
        _enqueue(change, text, attempt.person.who, attempt.via, attempt.at)


def _enqueue(
    change: Change, text: str, by: Who | None, via: Via | None = None, at: float | None = None
) -> None:
    request, content = change.request, _content(change.request)
    kind = read_command(text, content.tools).kind
    if request.waiting_commands or kind in RUN_BY_AGENT:
        change.record("HIL_COMMAND", "accepted", by, via, agent_name=content.name, command=text)
    request.commands.append(CommandEntry(number=len(request.commands) + 1, kind=kind, text=text, by=by))
    _advance(change, via, at)


def _advance(change: Change, via: Via | None = None, at: float | None = None) -> None:
    request, content = change.request, _content(change.request)
    change.changed = True
    for entry in request.waiting_commands:
        if entry.kind in RUN_BY_AGENT:
            request.deadline = None  # The agent's working time is not the person's.
            return
        command = read_command(entry.text, content.tools)
        by = [entry.by] if entry.by else []
        if entry.kind == "continue":
            entry.result = content.output if command.text is None else command.text
            change.end("answered", slack_time=at, value=entry.result, by=by)
        elif entry.kind == "stop":
            entry.result = command.reason
            change.end("rejected", slack_time=at, comment=command.reason, by=by)
        else:
            entry.result = _help(request, command.hint)
        _record(change, entry, "succeeded", entry.result, via)
    request.deadline = None if request.timeout is None else change.now + request.timeout
    request.reminded_at = change.now


def _help(request: Request, hint: str) -> str:
    return f"{hint}\n{request.content.reply_hint(request.number)}".strip()


def _record(change: Change, command: CommandEntry, status: str, result: str, via: Via | None = None) -> None:
    command.status = "done"
    change.record(
        "HIL_DECISION",
        command.kind,
        command.by,
        via,
        agent_name=_content(change.request).name,
        command=command.text,
        result=result,
        status=status,
        timed_out=command.by is None,
    )


def _content(request: Request) -> Supervision:
    assert isinstance(request.content, Supervision)
    return request.content


def _command(request: Request, claim: Claim) -> CommandEntry:
    if claim.command is None or not 1 <= claim.command <= len(request.commands):
        raise InvalidRequest("`command` must be the number of one of this request's commands.")
    return request.commands[claim.command - 1]


# How each kind of request changes. Its content, which a request holds, is in `kinds` under the same name.


def behavior_of(request: Request) -> Behavior[Any]:
    match content := request.content:
        case Approval():
            return ApprovalBehavior(content)
        case Form():
            return FormBehavior(content)
        case Question():
            return QuestionBehavior(content)
        case Supervision():
            return SupervisionBehavior(content)
        case _:
            assert_never(content)
