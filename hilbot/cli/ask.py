"""`hilbot ask` and `hilbot approve`: asking from a shell script or CI."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from ..agent.files import text_only
from ..agent.slack_handler import SlackHandler
from ..core.errors import InvalidRequest
from .options import (
    Approvers,
    Channel,
    Key,
    NoWait,
    Quorum,
    Requester,
    RunId,
    Timeout,
    handler_from,
)
from .terminal import decider, exit_for, run, tell


@contextmanager
def _for_a_script(human: SlackHandler, key: str | None, run_id: str | None, no_wait: bool) -> Iterator[None]:
    """What is printed has no place for people's notes or files."""
    if no_wait and key is None:
        raise InvalidRequest("With --no-wait, a later call must find the request. Give --run-id and --key.")
    if key is not None and run_id is None:
        raise InvalidRequest("A key names a request within its run. Give --run-id with --key.")
    human.wait, human.takes_notes = not no_wait, False
    with text_only():
        yield


# `hilbot ask`: a question from a shell script or CI.


def ask(
    prompt: Annotated[str, typer.Argument(help="The question, in Markdown. With -, it is read from stdin.")],
    choices: Annotated[
        list[str] | None, typer.Option("--choice", "-c", metavar="TEXT", help="Repeatable.")
    ] = None,
    default: Annotated[str | None, typer.Option(help="The answer on a time-out.")] = None,
    timeout: Timeout = None,
    channel: Channel = None,
    run_id: RunId = None,
    key: Key = None,
    no_wait: NoWait = False,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Ask a question and print the answer.

    Exits 0 with an answer or the default, 2 on an error, 3 on a time-out, 4 if withdrawn
    and 5 if still pending.
    """
    human = handler_from(channel, run_id, timeout, requester, approvers, quorum)
    with _for_a_script(human, key, run_id, no_wait):
        decision = run(
            human.ask(sys.stdin.read() if prompt == "-" else prompt, choices, default=default, key=key)
        )
    if decision.value is None:
        exit_for(decision)
    if decision.outcome == "timed_out":
        tell("Nobody answered in time, so the default was taken.")
    print(decision.value)


# `hilbot approve`: an approval from a shell script or CI.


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
    no_wait: NoWait = False,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Ask a person to approve an action.

    Exits 0 only if it is approved: 1 if rejected, 2 on an error, 3 on a time-out, 4 if withdrawn
    and 5 if still pending.
    """
    human = handler_from(channel, run_id, timeout, requester, approvers, quorum)
    with _for_a_script(human, key, run_id, no_wait):
        decision = run(
            human.approve(action, parse_arguments(arguments or []), reason=reason, editable=editable, key=key)
        )
    if not decision.approved:
        exit_for(decision)
    tell(f"Approved by {decider(decision)}.")
    if editable:
        print(json.dumps(decision.arguments))


def parse_arguments(pairs: list[str]) -> dict[str, Any]:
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
