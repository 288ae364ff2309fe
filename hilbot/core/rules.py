"""An operator's policies, which hold whatever a caller asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .content import Approval, Content
from .policy import Policy


@dataclass(frozen=True)
class Rule:
    place: str  # Where the operator wrote it.
    policy: Policy
    channel: str | None = None
    action: str | None = None
    require_requester: bool = False


def rules_for(rules: Sequence[Rule], channel: str, content: Content) -> list[Rule]:
    def covers(pattern: str | None) -> bool:
        if pattern is None:
            return True
        return isinstance(content, Approval) and fnmatchcase(content.action.strip().lower(), pattern.lower())

    return [rule for rule in rules if rule.channel in (None, channel) and covers(rule.action)]
