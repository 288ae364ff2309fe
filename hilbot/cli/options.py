"""The options shared by the commands that ask a person, and the handler that they describe."""

from importlib import import_module
from typing import Annotated, Any

import typer

from ..agent.connection.connection import Connection
from ..agent.slack_handler import SlackHandler
from ..core.durations import read_duration
from ..core.errors import SetupError
from ..core.policy import ANY_MEMBER, Policy

Channel = Annotated[str | None, typer.Option(help="A name or id, or a member id. Default: HILBOT_CHANNEL.")]
RunId = Annotated[str | None, typer.Option("--run-id", "--run", help="Requests of one run share a thread.")]
Key = Annotated[str | None, typer.Option(help="With --run-id, a second call rejoins the same request.")]
Timeout = Annotated[str | None, typer.Option(help="Seconds, or a time such as 30m. Default: no time-out.")]
Requester = Annotated[str | None, typer.Option(help="The member id of who began the run.")]
Approvers = Annotated[
    list[str] | None, typer.Option("--approver", metavar="WHO", help="A member id or @group. Repeatable.")
]
Quorum = Annotated[int, typer.Option(help="How many people must agree.")]
SessionRunId = Annotated[
    str | None, typer.Option("--run-id", "--run", help="Default: a thread for each session.")
]
Wait = Annotated[
    str | None, typer.Option(help="Answer 'pending' after this long, for clients that give up on calls.")
]
NoWait = Annotated[bool, typer.Option("--no-wait", help="Exit 5 if it is not decided yet. Needs --key.")]
Editable = Annotated[bool, typer.Option("--editable", help="Let approvers edit the arguments.")]


def handler_from(
    channel: str | None,
    run_id: str | None,
    timeout: str | None,
    requester: str | None,
    approvers: list[str] | None,
    quorum: int,
    connection: Connection | None = None,
) -> SlackHandler:
    policy = Policy(approvers or ANY_MEMBER, quorum) if approvers or quorum != 1 else None
    seconds = None if timeout is None else read_duration(timeout, "--timeout")
    return SlackHandler(
        channel, run_id=run_id, requester=requester, policy=policy, timeout=seconds, connection=connection
    )


# Importing an adapter for a command that needs one.


def import_adapter(name: str) -> Any:
    # By name, as in a checkout the adapters lie outside the package, where a type checker cannot follow.
    try:
        return import_module(f"hilbot.adapters.{name}")
    except ImportError as error:
        raise SetupError(str(error)) from None
