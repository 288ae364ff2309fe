"""What waits for one person, for App Home and `/hilbot`."""

from ...core.policy.access import groups_in, refusal
from ...core.request import Request
from ..directory.workspace import SlackWorkspace
from .intake import Intake


async def waiting_for(user: str, intake: Intake, workspace: SlackWorkspace) -> list[Request]:
    """Raises `SlackFailure` if Slack cannot say what the person may see."""
    unvoted = [
        request
        for request in await intake.actions.open_requests()
        if request.first_shown is not None and all(vote.by.id != user for vote in request.votes)
    ]
    visible = {channel for channel in {r.channel for r in unvoted} if await workspace.can_see(user, channel)}
    seen = [request for request in unvoted if request.channel in visible]
    person = await intake.people.look_up(
        user, groups_in(policy for request in seen for policy in request.policies)
    )
    return [r for r in seen if refusal(r, person, approving=r.content.bars_requester) is None]
