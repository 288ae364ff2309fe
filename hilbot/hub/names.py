"""The names behind a request's ids, for an auditor who reads the record without Slack."""

from ..core.request import Request
from .hub import Hub


def names_in(hub: Hub, request: Request) -> dict[str, str]:
    """Its channel, its requester, and those whom its policies name, as they are called now."""
    ids = [name for policy in request.policies for name in (*policy.approvers, *policy.escalate_to)]
    names = hub.workspace.known_names([*ids, request.requester] if request.requester else ids)
    return names | ({request.channel: f"#{request.channel_name}"} if request.channel_name else {})
