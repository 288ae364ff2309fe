"""One of an operator's rules, which hold whatever a caller asks for."""

import re
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cached_property
from typing import Literal

from .call import Call
from .conditions import Condition, Doubt
from .model import Policy
from .shell import Words

Effect = Literal["allow", "deny", "policy"]


@dataclass(frozen=True)
class Rule:
    """It matches when all of its tests do. Of a test that lists several values, one must."""

    place: str  # Where the operator wrote it.
    name: str
    effect: Effect = "policy"
    channel: str | None = None
    channel_name: str | None = None  # A channel's id changes when it is shared, or made again.
    askers: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    commands: tuple[Words, ...] = ()
    when: Condition | None = None
    policy: Policy = field(default_factory=Policy)
    require_requester: bool = False
    message: str | None = None  # What a denied agent is told.

    @property
    def names_calls(self) -> bool:
        """Whether it picks out calls, and does not just say who decides in a channel or for an asker."""
        return bool(self.actions or self.commands or self.when)

    def covers(self, action: str | None) -> bool:
        if action is None or not self.actions:
            return not self.actions
        return self._action_pattern.match(action.strip().lower()) is not None

    @cached_property
    def _action_pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(translate(name.lower().replace("[", "[[]")) for name in self.actions))

    def test(self, call: Call) -> bool | Doubt:
        if not (self.is_here(call) and self.is_for(call.asker) and self.covers(call.action)):
            return False
        if (command := self._test_command(call)) is False or self.when is None:
            return command
        condition = self.when.test(call)
        return command if condition is True else condition

    def is_here(self, call: Call) -> bool:
        by_name = call.channel_name is not None and self.channel_name == call.channel_name
        return self.channel in (None, call.channel) or by_name

    def is_for(self, asker: str) -> bool:
        return not self.askers or asker in self.askers

    def _test_command(self, call: Call) -> bool | Doubt:
        if not self.commands or not call.lines:
            return not self.commands
        if self.effect == "allow":
            return all(line.is_only(self.commands) for line in call.lines.values())
        runs = {line.runs(self.commands): name for name, line in call.lines.items()}
        if True not in runs and None in runs:
            return Doubt(f"what args.{runs[None]} would run cannot be told from its text")
        return True in runs


def is_pattern(action: str) -> bool:
    return "*" in action or "?" in action
