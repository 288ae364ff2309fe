"""A review's queue of commands. The hub ends the review, and the agent runs the rest."""

from ..actions import Action, Attempt, Begin, Order, Via
from ..change import Change
from ..errors import InvalidRequest
from ..kinds import Supervision
from ..kinds.supervision import MOST_COMPARED, MOST_SHOWN, NOT_COMMANDS, RUN_BY_AGENT
from ..people import Who
from ..replies import HOW_TO_TALK, read_command
from ..request import Request
from ..results import Claim, CommandEntry, Result
from .base import Behavior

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
