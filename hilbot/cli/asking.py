"""`hilbot ask` and `hilbot approve`, for shell scripts and CI."""

import json
import sys
from typing import Annotated, Any, NoReturn

import typer

from ..agent.connection.connection import Connection
from ..agent.handlers.slack import SlackHandler
from ..core.decision import Decision
from ..core.errors import InvalidRequest
from ..core.masking import visible
from ..core.policy.model import Policy, read_duration
from .terminal import REJECTED, TIMED_OUT, WITHDRAWN, run, tell

Channel = Annotated[str | None, typer.Option(help="A name or id, or a member id. Default: HILBOT_CHANNEL.")]
RunId = Annotated[str | None, typer.Option("--run-id", "--run", help="Requests of one run share a thread.")]
Key = Annotated[str | None, typer.Option(help="With --run-id, a second call rejoins the same request.")]
Timeout = Annotated[str | None, typer.Option(help="Seconds, or a time such as 30m. Default: wait for good.")]
Requester = Annotated[str | None, typer.Option(help="The member id of who began the run.")]
Approvers = Annotated[list[str] | None, typer.Option("--approver", help="A member id or @group. Repeatable.")]
Quorum = Annotated[int, typer.Option(help="How many people must agree.")]


def ask(
    prompt: Annotated[str, typer.Argument(help="The question, in Markdown. With -, it is read from stdin.")],
    choices: Annotated[list[str] | None, typer.Option("--choice", "-c", help="Repeatable.")] = None,
    default: Annotated[str | None, typer.Option(help="The answer on a time-out.")] = None,
    timeout: Timeout = None,
    channel: Channel = None,
    run_id: RunId = None,
    key: Key = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Ask a question and print the answer.

    Exits 0 with an answer or the default, 2 on an error, 3 on a time-out and 4 if withdrawn.
    """
    _check_key(key, run_id)
    human = handler_from(channel, run_id, timeout, requester, approvers, quorum)
    decision = run(
        human.ask(sys.stdin.read() if prompt == "-" else prompt, choices, default=default, key=key)
    )
    if decision.value is None:
        _leave(decision)
    if decision.outcome == "timed_out":
        tell("Nobody answered in time, so the default was taken.")
    print(decision.value)


def approve(
    action: Annotated[str, typer.Argument(help="What is to be done, such as deploy.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(help="name=text, or name:=JSON for another type.", show_default=False),
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Why, for the approver.")] = None,
    editable: Annotated[
        bool, typer.Option("--editable", help="Allow edits, and print the approved arguments as JSON.")
    ] = False,
    timeout: Timeout = None,
    channel: Channel = None,
    run_id: RunId = None,
    key: Key = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Ask leave for an action.

    Exits 0 only if it is approved: 1 if rejected, 2 on an error, 3 on a time-out and 4 if withdrawn.
    """
    _check_key(key, run_id)
    human = handler_from(channel, run_id, timeout, requester, approvers, quorum)
    decision = run(human.approve(action, _named(arguments or []), reason=reason, editable=editable, key=key))
    if not decision.approved:
        _leave(decision)
    tell(f"Approved by {', '.join(decision.by)}.")
    if editable:
        print(json.dumps(decision.arguments))


def handler_from(
    channel: str | None,
    run_id: str | None,
    timeout: str | None,
    requester: str | None,
    approvers: list[str] | None,
    quorum: int,
    connection: Connection | None = None,
) -> SlackHandler:
    policy = Policy(approvers or (), quorum) if approvers or quorum != 1 else None
    seconds = None if timeout is None else read_duration(timeout, "--timeout")
    return SlackHandler(
        channel, run_id=run_id, requester=requester, policy=policy, timeout=seconds, connection=connection
    )


def _check_key(key: str | None, run_id: str | None) -> None:
    if key is not None and run_id is None:
        raise InvalidRequest("A key names a request within its run. Give --run-id with --key.")


def _named(pairs: list[str]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for position, pair in enumerate(pairs, 1):
        name, equals, text = pair.partition("=")
        bare = name.removesuffix(":")
        if not equals or not bare:
            raise InvalidRequest(
                f"Argument {position} has no name. Write name=value, and quote an action's spaces."
            )
        if bare in arguments:
            raise InvalidRequest(f"The argument {bare} is given twice. For a list, write {bare}:='[1, 2]'.")
        try:
            arguments[bare] = text if name == bare else json.loads(text)
        except (ValueError, RecursionError):
            raise InvalidRequest(
                f"What follows {bare}:= is not JSON. For text, write {bare}=… instead."
            ) from None
    return arguments


def _leave(decision: Decision[Any]) -> NoReturn:
    words, code = {
        "rejected": (f"Rejected by {', '.join(decision.by)}.", REJECTED),
        "timed_out": ("Nobody decided in time.", TIMED_OUT),
    }.get(decision.outcome, ("Withdrawn.", WITHDRAWN))
    tell(f"{words} {visible(decision.comment or '')}".strip())
    raise typer.Exit(code)
