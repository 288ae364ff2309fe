"""A request as the operator's rules see it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from pydantic import JsonValue

from ..effects.agent_tools import SHELL_TOOLS
from ..effects.prefixes import SHELL_ARGUMENTS, ShellLine
from .effects import Effects
from .kinds import Content
from .kinds.approval import Approval
from .request import LOCAL_ASKER, Request

_LARGEST_INT = 2**63 - 1  # CEL's.


class Unreadable(Exception):
    """The rules cannot know what an argument really is."""


@dataclass(frozen=True)
class Call:
    content: Content
    channel: str = ""
    channel_name: str | None = None
    asker: str = LOCAL_ASKER
    run_id: str = ""
    requester: str | None = None
    person: str | None = field(default=None, kw_only=True)  # The requester, if the token is personal.
    at: float | None = field(default=None, kw_only=True)  # When it was asked for: a condition's `now`.
    is_edited: bool = field(default=False, kw_only=True)

    @classmethod
    def of(cls, request: Request, patch: dict[str, JsonValue]) -> "Call":
        """The call that an approval would be after one more edit."""
        content = request.content
        if is_edited := bool(patch or request.patch):
            content = content.model_copy(update={"arguments": request.arguments | patch})
        place, person = request.origin or request, request.requester if request.personal else None
        return cls(
            content,
            place.channel,
            place.channel_name,
            request.asker,
            request.run_id,
            request.requester,
            at=request.opened_at,
            person=person,
            is_edited=is_edited,
        )

    @property
    def is_approval(self) -> bool:
        return isinstance(self.content, Approval)

    @property
    def action(self) -> str | None:
        return self.content.action_name

    @property
    def arguments(self) -> dict[str, JsonValue]:
        return self.content.arguments if isinstance(self.content, Approval) else {}

    @property
    def receiver(self) -> str | None:
        return self.content.receiver if isinstance(self.content, Approval) else None

    @property
    def objects(self) -> dict[str, str]:
        return self.content.objects if isinstance(self.content, Approval) else {}

    @property
    def effects(self) -> Effects | None:
        """Only the agent's machine can work them out, so they are unknown after an edit."""
        return self.content.effects if isinstance(self.content, Approval) and not self.is_edited else None

    @property
    def has_lost_effects(self) -> bool:
        return self.is_edited and isinstance(self.content, Approval) and self.content.effects is not None

    @property
    def is_shell_call(self) -> bool:
        return self.action in SHELL_TOOLS

    @property
    def reads_its_input(self) -> bool:
        """Whether it starts a shell or an interpreter, which then runs what no rule or person sees."""
        return any(line.reads_its_input for line in self.lines.values())

    @cached_property
    def unseen(self) -> frozenset[str]:
        """The arguments whose real values are not known here: masked, omitted, or holding NUL."""
        hidden = self.content.unseen if isinstance(self.content, Approval) else frozenset()
        suspects = self.arguments if "\\u0000" in json.dumps(self.arguments) else {}
        return hidden | {name for name, value in suspects.items() if _holds_nul([name, value])}

    @cached_property
    def lines(self) -> dict[str, ShellLine]:
        """The arguments that are shell lines, by name. Codex names a patch `command` too."""
        if self.action == "apply_patch":
            return {}
        powershell = self.action == "PowerShell"
        return {
            name: ShellLine(self.arguments.get(name), whole=name not in self.unseen, powershell=powershell)
            for name in SHELL_ARGUMENTS
            if name in self.arguments or name in self.unseen
        }

    @property
    def terms(self) -> frozenset[str] | None:
        """Those of all its lines. None if any could match."""
        terms: frozenset[str] = frozenset()
        for line in self.lines.values():
            if line.terms is None:
                return None
            terms |= line.terms
        return terms

    def values(self, names: frozenset[str] | None) -> dict[str, Any]:
        """These arguments, or all, for a condition. A `Decimal` is a number. Raises `Unreadable`."""
        if unseen := sorted(self.unseen if names is None else self.unseen & names):
            raise Unreadable(f"args.{unseen[0]} is masked, omitted or holds NUL")
        described = self.content.described if isinstance(self.content, Approval) else []
        if unread := [name for name in described if names is None or name in names]:
            raise Unreadable(f"args.{unread[0]} is an Enum, bytes or an object, and no plain value")
        places = frozenset(described)
        formats = self.content.formats if isinstance(self.content, Approval) else {}
        return {
            name: _number(name, value)
            if formats.get(name) == "decimal"
            else _as_bytes(places, name, _in_range(name, value))
            for name, value in self.arguments.items()
            if names is None or name in names
        }


def _as_bytes(places: frozenset[str], place: str, value: JsonValue) -> object:
    """Text that only describes a nested value becomes bytes, which no test of text accepts."""
    if not places:
        return value
    if place in places:
        return json.dumps(value).encode()
    if isinstance(value, list):
        return [_as_bytes(places, f"{place}.*", item) for item in value]
    if isinstance(value, dict):
        return {key: _as_bytes(places, f"{place}.{key}", item) for key, item in value.items()}
    return value


def _leaves(value: JsonValue) -> Iterator[JsonValue]:
    waiting = [value]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            yield from part
            waiting += part.values()
        elif isinstance(part, list):
            waiting += part
        else:
            yield part


def _holds_nul(value: JsonValue) -> bool:
    # The CEL library cuts a string at its first NUL.
    return any(isinstance(leaf, str) and "\0" in leaf for leaf in _leaves(value))


def _in_range(name: str, value: JsonValue) -> JsonValue:
    if any(isinstance(leaf, int) and abs(leaf) > _LARGEST_INT for leaf in _leaves(value)):
        raise Unreadable(f"args.{name} is too large a number")
    return value


def _number(name: str, value: JsonValue) -> float:
    try:
        exact = Decimal(str(value))
    except InvalidOperation:
        exact = Decimal("NaN")
    # Rounding could bring 50.000000000000000001 under a limit of 50.
    if not exact.is_finite() or Decimal(repr(float(exact))) != exact:
        raise Unreadable(f"args.{name} is not a number that a condition can hold exactly")
    return float(exact)
