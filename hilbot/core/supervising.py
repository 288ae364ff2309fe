"""A supervisor's queue of commands. The hub ends the loop itself, and the agent runs the rest."""

from .actions import Attempt, Via
from .change import Step
from .content import Supervision
from .errors import InvalidRequest
from .parsing.grammar import help_text, read_command
from .protocol import Claim, CommandEntry, Result, Who
from .request import Request

MAX_WAITING = 20
UNSEEN_OUTPUT = "You had not been shown the current output yet. Read it, then continue."


def take(step: Step, attempt: Attempt, text: str) -> None:
    request = step.request
    kind = read_command(text, _content(request).tools).kind
    waiting = [command.kind for command in request.waiting_commands]
    if "continue" in waiting or "stop" in waiting:
        step.refuse(attempt, text, "A command that ends this run is already waiting its turn.")
    elif len(waiting) >= MAX_WAITING and kind != "stop":
        step.refuse(attempt, text, f"{MAX_WAITING} commands are already waiting. Let them finish first.")
    elif kind == "continue" and ("retry" in waiting or attempt.revision != request.revision):
        step.refuse(attempt, text, UNSEEN_OUTPUT)
    else:
        if waiting:
            step.notice = "Another command is running. Yours will wait its turn."
        enqueue(step, text, attempt.person.who, attempt.via, attempt.at)


def enqueue(step: Step, text: str, by: Who | None, via: Via | None = None, at: float | None = None) -> None:
    request, content = step.request, _content(step.request)
    kind = read_command(text, content.tools).kind
    if request.waiting_commands or kind in ("retry", "store", "tool"):
        step.record("HIL_COMMAND", "accepted", by, via, agent_name=content.name, command=text)
    request.commands.append(CommandEntry(number=len(request.commands) + 1, kind=kind, text=text, by=by))
    _advance(step, via, at)


def claim(step: Step, claim: Claim) -> None:
    command = _command(step.request, claim)
    if step.request.is_open and command.status == "queued" and command is step.request.waiting_commands[0]:
        command.status, command.token = "running", claim.token
        step.changed = True


def finish(step: Step, result: Result) -> None:
    request = step.request
    command = _command(request, result)
    if command.status != "running" or command.token != result.token:
        return
    _record(step, command, result.status, result.detail)
    if result.output is not None and command.kind == "retry" and result.status == "succeeded":
        step.superseded = request.model_copy(deep=True)
        request.content = _content(request).model_copy(update={"output": result.output})
        request.revision += 1
        request.card_ts = request.revision_shown = None
    _advance(step)


def abandon(step: Step) -> None:
    """Give each command still waiting its one decision, as the request is ending without it."""
    for command in step.request.waiting_commands:
        running = command.status == "running"
        command.result = "The run ended while this was running." if running else "The run ended first."
        _record(step, command, "unknown" if running else "failed", command.result)


def _advance(step: Step, via: Via | None = None, at: float | None = None) -> None:
    request, content = step.request, _content(step.request)
    step.changed = True
    for entry in request.waiting_commands:
        if entry.kind in ("retry", "store", "tool"):
            request.deadline = None  # The agent's working time is not the person's.
            return
        command = read_command(entry.text, content.tools)
        by = [entry.by] if entry.by else []
        if entry.kind == "continue":
            entry.result = content.output if command.text is None else command.text
            step.end("answered", slack_time=at, value=entry.result, by=by)
        elif entry.kind == "stop":
            entry.result = command.reason
            step.end("rejected", slack_time=at, comment=command.reason, by=by)
        else:
            available = help_text(content.agents, content.tools, content.store_keys is not None)
            entry.result = f"{command.hint}\n{available}".strip()
        _record(step, entry, "succeeded", entry.result, via)
    request.deadline = None if request.timeout is None else step.now + request.timeout
    request.reminded_at = step.now


def _record(step: Step, command: CommandEntry, status: str, result: str, via: Via | None = None) -> None:
    command.status = "done"
    step.record(
        "HIL_DECISION",
        command.kind,
        command.by,
        via,
        agent_name=_content(step.request).name,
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
