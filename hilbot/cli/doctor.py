"""`hilbot doctor` and `hilbot manifest`: setting up the Slack app, and checking it."""

import asyncio
import re
import signal
from typing import Annotated

import typer

from ..core.durations import read_duration
from ..core.errors import InvalidRequest
from .terminal import ERROR, run, tell

# `hilbot doctor`.


def doctor(
    live: Annotated[
        bool,
        typer.Option("--live", help="Instead, post sample cards for you to answer, and then delete them."),
    ] = False,
    channel: Annotated[str | None, typer.Option(help="Default: HILBOT_CHANNEL.")] = None,
    timeout: Annotated[
        str | None, typer.Option(help="With --live, the time for each step. Default: 90s.")
    ] = None,
) -> None:
    """Check the tokens, scopes, channel, policies, database, socket and hooks. Only --live posts anything."""
    if live:
        if not (wait := read_duration(timeout or "90", "--timeout")):
            raise InvalidRequest("--timeout is 0, which leaves no time for a step. Give a time such as 90s.")
        if not run(_check_live(channel, wait)):
            raise typer.Exit(ERROR)
        return
    if timeout is not None:
        raise InvalidRequest("--timeout is the time for each step of the live check. Give --live with it.")

    from ..hook.agents import AGENTS
    from ..hook.inspection import inspect_hooks
    from ..settings import load_settings
    from .checks import Checks

    checks = Checks(load_settings(hilbot_channel=channel))
    for agent in AGENTS.values():
        for verdict, finding in inspect_hooks(agent):
            checks.report(verdict, "Hook", finding)
    run(checks.run())
    if checks.failed:
        raise typer.Exit(ERROR)


async def _check_live(channel: str | None, wait: float) -> bool:
    """Prints the report, and says whether nothing failed."""
    from importlib.metadata import version

    from ..settings import load_settings
    from .live import Finding, check_live

    settings, task = load_settings(hilbot_channel=channel), asyncio.current_task()
    if task and hasattr(signal, "SIGHUP"):  # A terminal that is closed must not leave the samples behind.
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, task.cancel)
    findings: list[Finding] = []
    try:
        await check_live(settings, findings.append, tell, wait)
    finally:
        tell("")
        print(f"hilbot {version('hilbot')}, live check")
        for verdict, check, text in findings:
            if verdict != "skip":
                print(f"{verdict:<5}{check:<10} {text}")
        if skipped := [finding.check for finding in findings if finding.verdict == "skip"]:
            print(f"Not tried: {', '.join(skipped)}")
    return all(finding.verdict != "FAIL" for finding in findings)


# `hilbot manifest`: the Slack app's manifest, and how to install it.


def manifest(
    http: Annotated[
        str | None, typer.Option(metavar="URL", help="The server's public address, for signed HTTP events.")
    ] = None,
    name: Annotated[
        str, typer.Option(help="Of the app, its bot and its slash command. A second app needs its own.")
    ] = "hilbot",
) -> None:
    """Print the Slack app's manifest, and a link that creates the app from it."""
    from ..slack.client import identity as manifests

    if http is not None and not http.startswith("https://"):
        raise InvalidRequest(
            "Slack calls only https:// addresses. Give one such as https://hilbot.example.com."
        )
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,30}", name):
        raise InvalidRequest("--name takes up to 31 small letters, digits, - and _, such as hilbot-dev.")
    text = manifests.manifest(http, name)
    print(text, end="", flush=True)
    second = (
        "Under Basic Information, copy the Signing Secret to SLACK_SIGNING_SECRET."
        if http
        else "Under Basic Information > App-Level Tokens, make SLACK_APP_TOKEN with connections:write."
    )
    tell(
        f"\n1. Create the app from this manifest:\n\n{manifests.create_link(text)}\n\n2. {second}\n"
        "3. Under Install App, install it. The Bot User OAuth Token is SLACK_BOT_TOKEN.\n"
        f"4. In your channel, type /invite @{name}. Set HILBOT_CHANNEL, and run `hilbot doctor`."
    )
    if http:
        tell(
            "5. Start `hilbot serve`. Then, under Event Subscriptions, have Slack verify the Request URL, "
            "and save. Until then no typed reply arrives."
        )
    if name == "hilbot":
        tell("\nFor a second app in one workspace, add --name hilbot-dev, or it will take over /hilbot.")
