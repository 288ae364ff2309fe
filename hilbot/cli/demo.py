"""`hilbot demo`: a short tour, in the sandbox or in a real workspace."""

import asyncio
import os
import shlex
import tempfile
from contextlib import ExitStack
from typing import Annotated

import typer

from ..agent.connection.connection import Connection, connect, connect_with
from .sandbox import Browser, Port, running_sandbox
from .terminal import run, tell


def demo(
    slack: Annotated[
        bool, typer.Option("--slack", help="Run in the real workspace that your tokens are for.")
    ] = False,
    channel: Annotated[str | None, typer.Option(help="Default: HILBOT_CHANNEL.")] = None,
    quorum: Annotated[int, typer.Option(min=1, help="How many people must approve the third step.")] = 2,
    port: Port = 0,
    browser: Browser = True,
) -> None:
    """Try a review, a question, an approval, rules, a grant, a batch and a stop, with no token or model."""
    from ..settings import load_settings
    from .demo_chores import RULES, run_chores
    from .demo_pipeline import run_pipeline

    async def play(connection: Connection) -> None:
        async with connection:
            if await run_pipeline(connection, quorum):
                await run_chores(connection)
            if not slack:
                database = shlex.quote(os.environ["HILBOT_DATABASE_URL"])
                tell(
                    "The demo is over, and the thread is its record. For its audit report, run this in "
                    "another terminal, and open the file:\n\n"
                    f"  HILBOT_DATABASE_URL={database} hilbot audit export --format html > report.html\n\n"
                    "Ctrl-C stops the sandbox and deletes its database."
                )
                await asyncio.Future()

    with ExitStack() as stack:
        if slack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hilbot-"))
            tell(
                "The demo's made-up decisions stay out of your database, so a later "
                "`hilbot audit verify --slack` needs --skip-thread for its thread, unless you delete that.\n"
            )
            settings = load_settings(
                hilbot_channel=channel,
                hilbot_database_url=f"sqlite:///{folder}/demo.db",
                hilbot_config=RULES,
            )
            settings.hilbot_url = None  # Always an embedded bot, which checks the tokens when it starts.
            connection = connect_with(settings)
        else:
            os.environ.update(stack.enter_context(running_sandbox(port, browser)), HILBOT_CONFIG=str(RULES))
            os.environ.pop("HILBOT_URL", None)
            connection = connect(channel=channel)
        run(play(connection), on_signal=0)
