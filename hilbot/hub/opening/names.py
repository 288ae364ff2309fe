"""The names behind a request's ids, for an auditor who reads the record without Slack."""

from collections.abc import Iterable

from ...core.policy.model import Policy
from ...core.request import Request
from ..hub import Hub


def names_in(hub: Hub, request: Request) -> dict[str, str]:
    """Its channel, its requester, and those whom its policies name, as they are called now."""
    names = names_of_deciders(hub, request.policies)
    names |= hub.workspace.known_names([request.requester] if request.requester else [])
    return names | ({request.channel: f"#{request.channel_name}"} if request.channel_name else {})


def names_of_deciders(hub: Hub, policies: Iterable[Policy]) -> dict[str, str]:
    return hub.workspace.known_names(
        name for policy in policies for name in (*policy.approvers, *policy.escalate_to)
    )
