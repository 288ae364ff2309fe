"""`hilbot token`: the tokens with which agents reach a server."""

import asyncio
import re
import shlex
import time
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InvalidRequest, NotFound
from .terminal import moment, print_table, tell

if TYPE_CHECKING:
    from ..settings import Settings

app = typer.Typer(help="Manage agents' tokens. Run it where the server's database is.", no_args_is_help=True)


@app.command()
def create(
    name: Annotated[
        str, typer.Argument(help="Shown on cards. A new token of the same name sees the same requests.")
    ],
    channels: Annotated[
        list[str] | None,
        typer.Option("--channel", metavar="CHANNEL", help="Limit it to this channel. Repeatable."),
    ] = None,
    person: Annotated[
        str | None, typer.Option(help="A member id. They are its runs' requester, and are asked in their DM.")
    ] = None,
) -> None:
    """Make a token and print it. It is not shown again."""
    from ..core.request import LOCAL_ASKER
    from ..hub import operators
    from ..settings import load_settings
    from .access import opened_store, this_operator

    if not re.fullmatch(r"\w([\w .@-]{0,58}\w)?", name) or name.lower() == LOCAL_ASKER:
        raise InvalidRequest(
            f"Give a name like deploy-agent: up to 60 letters, digits, spaces or .@_- (not {LOCAL_ASKER!r})."
        )
    settings = load_settings()
    channel_ids: list[str] = []
    person_id = None
    if channels or person is not None:
        channel_ids, person_id = asyncio.run(_ids_of(channels or [], person, settings))
    with opened_store(settings, create=True) as store:
        token_id, secret = store.write(
            lambda tx: operators.create_token(tx, time.time(), name, channel_ids, this_operator(), person_id)
        )
    print(secret, flush=True)
    tell(f"Made token {token_id} for {name}. Give it to the agent as HILBOT_TOKEN. It is not shown again.")


@app.command("list")
def list_tokens() -> None:
    """List tokens, without their secrets."""
    from ..settings import load_settings
    from ..store import tokens
    from .access import opened_store

    with opened_store(load_settings()) as store:
        every = store.read(tokens.every)
    print_table(
        ["Id", "Name", "Channels", "Created", "Revoked", "Person"],
        (
            [
                t.id,
                t.asker,
                ", ".join(t.channels) or "any",
                moment(t.created_at),
                moment(t.revoked_at),
                t.person or "",
            ]
            for t in every
        ),
    )


@app.command()
def revoke(
    token: Annotated[str, typer.Argument(help="An id, or a name for all of its tokens.")],
) -> None:
    """Revoke a token at once. Once a name has had none for a while, its open requests are withdrawn."""
    from ..hub.operators import announced_grace, revoke_tokens
    from ..settings import load_settings
    from ..store import requests, tokens
    from .access import opened_store, this_operator

    with opened_store(load_settings()) as store:
        revoked = store.write(lambda tx: revoke_tokens(tx, time.time(), token, this_operator()))
        if not revoked:
            raise NotFound("No live token has that id or name. `hilbot token list` shows them.")
        tell(f"Revoked {len(revoked)} token{'s' * (len(revoked) > 1)}.")
        seconds = store.read(announced_grace)
        grace = "HILBOT_REVOKE_GRACE_SECONDS" if seconds is None else f"{seconds:g} seconds"
        with_none = store.read(partial(tokens.names_with_none, since=time.time()))
        for name in sorted({each.asker for each in revoked}.intersection(with_none)):
            if count := store.read(partial(requests.count_open, asker=name)):
                tell(
                    f"{name} has no token left, and {count:,} open request{'s' * (count > 1)}. Unless it "
                    f"gets a new token within {grace}, the server "
                    f"withdraws what is open. To do that now: hilbot cancel --asker {shlex.quote(name)}"
                )


async def _ids_of(
    channels: list[str], person: str | None, settings: "Settings"
) -> tuple[list[str], str | None]:
    """Ids are stored, since a name can pass to another channel."""
    from ..slack.client.api import FIND_ID
    from ..slack.directory.people import People
    from ..slack.directory.workspace import SlackWorkspace
    from .access import slack_api

    async with slack_api(settings) as (api, identity):
        workspace = SlackWorkspace(api, People(api, identity))
        if person is not None:
            try:
                person = await workspace.member_id(person)
            except InvalidRequest:
                raise InvalidRequest(f"--person is {person!r}, which is no member's id. {FIND_ID}") from None
            if (await workspace.look_up(person, ())).standing != "member":
                raise InvalidRequest(
                    f"{person} could not approve anything. Give --person an active, full member."
                )
            channels = channels and [*channels, person]  # No limit keeps it from its person's DM.
        return [(await workspace.channel(channel, joined=False)).id for channel in channels], person
