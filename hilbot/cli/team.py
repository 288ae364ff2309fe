"""Whether anybody could approve, for `hook install` and `doctor`. Nothing is stored or posted."""

import os

from ..agent.connection.http import Remote
from ..bot import setup
from ..core.calls import Call
from ..core.errors import InvalidRequest, SetupError
from ..core.kinds import Approval
from ..core.policy import ANY_MEMBER, Policy
from ..core.protocol import Rehearsal, Run
from ..core.rules import Rulebook
from ..core.wire import checked
from ..hook import settings as hook_settings
from ..hook.agent_settings import LAYOUTS, entries_in, read_settings
from ..hook.agents import Agent
from ..hook.options import Options
from ..hub.hub import Channel, Workspace
from ..hub.policies import rehearse
from ..policy_file import load_policy_file
from ..settings import Settings, load_settings, reveal
from ..slack.directory.people import People
from ..slack.directory.workspace import SlackWorkspace
from .access import slack_api


def installed_options(agent: Agent) -> list[Options]:
    """Those of each hook that asks, with the user's first and the project's last."""
    found = []
    for path in LAYOUTS[agent.name].paths():
        try:
            entries = list(entries_in(read_settings(path), agent))
        except SetupError:  # Inspecting the hooks reports it.
            continue
        found += [each.options for each in entries if each.event in agent.before_events and each.options]
    return found


def saved_settings(path: str) -> Settings:
    """As the hook finds them. A saved token comes first, as an agent may lack this shell's."""
    shell = dict(os.environ)
    try:
        if "HILBOT_TOKEN" in (saved := hook_settings.read(path)):
            os.environ.update(saved)
        hook_settings.load(path)
        return load_settings()
    finally:
        os.environ.clear()
        os.environ.update(shell)


async def check_hook(settings: Settings, agent: Agent, options: Options) -> None:
    """Raises `InvalidRequest` if nobody could approve the agent's commands, and other errors if unsure."""
    action = "run_shell_command" if agent.name == "gemini" else "Bash"
    run = checked(Run, channel=options.channel or settings.hilbot_channel, requester=options.requester)
    names_people = options.approvers or options.quorum != 1 or options.grant_for
    policy = Policy(options.approvers or ANY_MEMBER, options.quorum) if names_people else None
    if settings.hilbot_url:
        async with Remote.opened(settings.hilbot_url, reveal(settings.hilbot_token)) as remote:
            return await remote.rehearse(Rehearsal(run=run, action=action, policy=policy))
    if run.channel is None:
        raise SetupError("No channel was given. Pass --channel, or set HILBOT_CHANNEL.")
    async with slack_api(settings) as (api, identity):
        workspace = SlackWorkspace(api, People(api, identity))
        file = await setup.with_ids(load_policy_file(settings.hilbot_config), workspace)
        channel = await workspace.channel(run.channel)
        requester = run.requester and await workspace.member_id(run.requester)
        call = Call(Approval(action=action, arguments={}), channel.id, channel.name, requester=requester)
        await rehearse(workspace, file.rulebook, channel, call, policy)


async def check_policies(workspace: Workspace, rulebook: Rulebook) -> None:
    """Each by itself, in the channel that it names. With none, as if that were public."""
    for rule in (rule for rule in rulebook.rules if rule.kind == "policy"):
        place, quorum = rule.ask_in or rule.channel, rule.policy.quorum
        channel = await workspace.channel(place, joined=False) if place else Channel("")
        if (able := await workspace.count_deciders([rule.policy], channel, None, quorum)) < quorum:
            raise InvalidRequest(
                f"{rule.place} can never be met: it takes {quorum} to approve, and {able} can. Add "
                "approvers, invite them to its channel, or lower the quorum."
            )
