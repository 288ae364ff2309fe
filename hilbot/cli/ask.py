"""`hilbot ask`: a question from a shell script or CI."""

import sys
from typing import Annotated

import typer

from ..agent.files import text_only
from .options import (
    Approvers,
    Channel,
    Key,
    NoWait,
    Quorum,
    Requester,
    RunId,
    Timeout,
    check_key,
    handler_from,
)
from .terminal import exit_for, run, tell


def ask(
    prompt: Annotated[str, typer.Argument(help="The question, in Markdown. With -, it is read from stdin.")],
    choices: Annotated[list[str] | None, typer.Option("--choice", "-c", help="Repeatable.")] = None,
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
    check_key(key, run_id, no_wait)
    human = handler_from(channel, run_id, timeout, requester, approvers, quorum)
    human.wait = not no_wait
    with text_only():
        human.takes_notes = False  # The result has no place for them.
    decision = run(
        human.ask(sys.stdin.read() if prompt == "-" else prompt, choices, default=default, key=key)
    )
    if decision.value is None:
        exit_for(decision)
    if decision.outcome == "timed_out":
        tell("Nobody answered in time, so the default was taken.")
    print(decision.value)
