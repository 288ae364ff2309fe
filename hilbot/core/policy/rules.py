"""An operator's policies, which hold whatever a caller asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..kinds import Content
from .model import Policy


@dataclass(frozen=True)
class Rule:
    place: str  # Where the operator wrote it.
    policy: Policy
    channel: str | None = None
    action: str | None = None
    require_requester: bool = False
    channel_name: str | None = None  # A channel's id changes when it is shared, or made again.
    warning: str | None = None  # How it is likely to differ from what its writer meant.


def rules_for(
    rules: Sequence[Rule], channel: str, content: Content, channel_name: str | None = None
) -> list[Rule]:
    def is_here(rule: Rule) -> bool:
        return rule.channel in (None, channel) or (
            channel_name is not None and rule.channel_name == channel_name
        )

    def covers(pattern: str | None) -> bool:
        if pattern is None:
            return True
        wildcards_only = pattern.lower().replace("[", "[[]")
        action = content.action_name
        return action is not None and fnmatchcase(action.strip().lower(), wildcards_only)

    return [rule for rule in rules if is_here(rule) and covers(rule.action)]
