"""`hilbot manifest`: the Slack app's manifest, and how to install it."""

from typing import Annotated

import typer

from ..core.errors import InvalidRequest
from .terminal import tell


def manifest(
    http: Annotated[
        str | None, typer.Option(metavar="URL", help="The server's public address, for signed HTTP events.")
    ] = None,
) -> None:
    """Print the Slack app's manifest, and a link that creates the app from it."""
    from ..slack.client import manifest as manifests

    if http is not None and not http.startswith("https://"):
        raise InvalidRequest(
            "Slack calls only https:// addresses. Give one such as https://hilbot.example.com."
        )
    text = manifests.manifest(http)
    print(text, end="", flush=True)
    second = (
        "Under Basic Information, copy the Signing Secret to SLACK_SIGNING_SECRET."
        if http
        else "Under Basic Information > App-Level Tokens, make SLACK_APP_TOKEN with connections:write."
    )
    tell(
        f"\n1. Create the app from this manifest:\n\n{manifests.create_link(text)}\n\n2. {second}\n"
        "3. Under Install App, install it. The Bot User OAuth Token is SLACK_BOT_TOKEN.\n"
        "4. In your channel, type /invite @hilbot. Set HILBOT_CHANNEL, and run `hilbot doctor`."
    )
    if http:
        tell(
            "5. Start `hilbot serve`. Then, under Event Subscriptions, have Slack verify the Request URL, "
            "and save. Until then no typed reply arrives."
        )
