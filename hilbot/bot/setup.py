"""From settings to what the bot works with: its database's address, and the operator's rules."""

import dataclasses
import hashlib
import logging

from ..core.errors import InvalidRequest, SetupError
from ..core.rules import PolicyFile, Rule, Rulebook
from ..hub.hub import Workspace
from ..policy_file.webhooks import with_secret
from ..settings import Settings, reveal
from ..slack.client.identity import Identity
from ..this_machine import state_folder

log = logging.getLogger("hilbot")


def database_url(settings: Settings, identity: Identity) -> str:
    """The default file is named for the Slack app, so a sandbox never shares one with a real workspace."""
    name = f"{identity.team_id}-{hashlib.sha256(identity.app.encode()).hexdigest()[:12]}.db"
    return reveal(settings.hilbot_database_url) or f"sqlite:///{state_folder() / name}"


async def with_ids(file: PolicyFile, workspace: Workspace) -> PolicyFile:
    """A rule that names nothing real would guard nothing, so it stops the start."""
    resolved = []
    for rule in file.rulebook.rules:
        try:
            placed = await with_channel_id(rule, workspace)
            ask_in = rule.ask_in and (await workspace.channel(rule.ask_in)).id
            policy = await workspace.with_ids(rule.policy)
            resolved.append(dataclasses.replace(placed, policy=policy, ask_in=ask_in))
        except (InvalidRequest, SetupError) as error:
            raise SetupError(f"{rule.place}: {error}") from None
    file = await _with_audit_channel(file, workspace)
    return dataclasses.replace(
        file, rulebook=Rulebook(resolved), webhooks=tuple(map(with_secret, file.webhooks))
    )


def log_warnings(file: PolicyFile) -> None:
    for warning in file.warnings:
        log.warning("%s", warning)


async def with_channel_id(rule: Rule, workspace: Workspace) -> Rule:
    if rule.channel is None:
        return rule
    channel = await workspace.channel(rule.channel, joined=False)
    if (
        channel.name is None and channel.direct_with is None
    ):  # It looks like a DM's id, which nothing can check.
        raise SetupError(f'Write the channel as "#{rule.channel.lower()}", or give a member id for a DM.')
    return dataclasses.replace(rule, channel=channel.id, channel_name=channel.name)


async def _with_audit_channel(file: PolicyFile, workspace: Workspace) -> PolicyFile:
    if file.audit.channel is None:
        return file
    try:
        channel = await workspace.channel(file.audit.channel)
    except SetupError as error:
        raise SetupError(f"{file.path}, [audit]: {error}") from None
    return dataclasses.replace(file, audit=dataclasses.replace(file.audit, channel=channel.id))
