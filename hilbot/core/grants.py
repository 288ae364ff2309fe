"""Grants: a person's approval of one call, widened for a while to calls like it."""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel

from ..effects import Effect, Words
from ..effects.agent_tools import KNOWN_TOOLS
from ..effects.prefixes import SHELL_ARGUMENTS, ShellLine, offers
from .access import Deciders, require_lookup, run_refusal
from .actions import ONE_PRESS, Action, Approve, Begin, Terms
from .audit import canonical
from .calls import Call
from .durations import seconds
from .effects import Cover, in_words
from .kinds.approval import Approval
from .people import Person, Who
from .policy import Policy
from .request import Request
from .rulings import Ruling
from .wording import literal

# What a card lets a person grant.

MOST_USES = 1_000_000
_MOST_ARGUMENTS = 50
_WHERE_IT_RUNS = ("dir_path", "dangerouslyDisableSandbox")  # Of a shell tool. They always stay pinned.


@dataclass(frozen=True)
class Offer:
    longest: float
    call: Call
    effects: tuple[Effect, ...] = ()  # With any, the card has one button in place of the dialog.

    @classmethod
    def of(cls, request: Request) -> Self | None:
        lengths = [seconds(policy.grant_for) or 0 for policy in request.policies]
        is_permitted = any(lengths) if request.grantable and not request.confirm else all(lengths)
        if not isinstance(request.content, Approval) or not is_permitted or request.quorum > 1:
            return None
        if request.over_budget:  # The next call would be asked all the same.
            return None
        # No later call could be like one that has files, an edit, a deputy or a doubt about a `deny`.
        if request.attachments or request.patch or request.deputies or request.doubt:
            return None
        call = Call.of(request, {})
        if len(names_in(call)) > _MOST_ARGUMENTS or call.reads_its_input:
            return None
        return cls(min(filter(None, lengths)), call, tuple(request.grantable))

    @property
    def label(self) -> str:
        """Of the one button."""
        unit, size = _unit_of(self.longest)
        return f"Allow {in_words(self.effects)} for {self.longest / size:.12g}{unit[0]}"

    @property
    def can_unpin(self) -> list[str]:
        fixed = (*SHELL_ARGUMENTS, *(_WHERE_IT_RUNS if self.call.is_shell_call else ()))
        return [] if _must_be_exact(self.call) else [n for n in names_in(self.call) if n not in fixed]

    @property
    def shell_arguments(self) -> list[str]:
        return [name for name in names_in(self.call) if name in SHELL_ARGUMENTS]

    def prefixes(self, name: str) -> list[Words]:
        """Those of the line's one command, or of its only one whose effect is unknown."""
        call = self.call
        if name not in call.lines:
            return []
        commands = call.lines[name].plain or []
        if call.effects and call.is_shell_call:
            parts = [part for part in call.effects.parts if any(f.effect == "other" for f in part.findings)]
            if any(finding.effect == "other" for part in parts for finding in part.beyond_prefix):
                return []
            commands = [part.words for part in parts or call.effects.parts]
        return offers(commands[0]) if len(commands) == 1 else []

    def allows(self, terms: Terms) -> bool:
        if self.effects or terms.of_effects:
            return bool(self.effects) and terms == ONE_PRESS
        return (
            0 < terms.seconds <= self.longest
            and (terms.uses is None or 1 <= terms.uses <= MOST_USES)
            and terms.unpinned <= set(self.can_unpin)
            and all(words in self.prefixes(name) for name, words in terms.prefixes.items())
        )

    def unseen_pins(self, terms: Terms) -> list[str]:
        """With any of these, a grant could cover no call."""
        return [] if self.effects else sorted(self.call.unseen - terms.unpinned)


def _must_be_exact(call: Call) -> bool:
    """Otherwise a grant for any path would reach secrets, settings and all that is outside the project."""
    is_own_tool = call.action in KNOWN_TOOLS and not call.is_shell_call
    return is_own_tool and call.effects is not None and "other" in call.effects.names


def names_in(call: Call) -> list[str]:
    """Of all that the call gets, so with the omitted ones."""
    return [*call.arguments, *sorted(call.unseen - call.arguments.keys())]


def is_offered(action: Action, request: Request) -> bool:
    """False for "Allow for a while" on a card that lacks it, and for terms that its dialog lacks."""
    if isinstance(action, Approve) and action.terms is not None:
        offer = Offer.of(request)
        return offer is not None and not action.patch and offer.allows(action.terms)
    return action != Begin("grant") or (Offer.of(request) is not None and not request.grantable)


# A grant in words. The thread, App Home and the command line all use these.

ENDINGS = {
    "time": "Its time ran out.",
    "uses": "It was used up.",
    "revoked": "It was revoked.",
    "stop": "Its run was stopped.",
    "rules": "The operator's rules changed.",
    "giver": "Its giver may no longer approve such calls.",
}
_LONGEST_VALUE = 80
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def scope_words(call: Call, terms: Terms, card: int) -> str:
    """A line for the action, and one for each argument."""
    lines = [f"{_name(name)} {_condition(call, name, terms, card)}" for name in names_in(call)]
    on = f" on the same object as card #{card}" if call.receiver else ""
    if call.effects:
        place = call.effects.project if terms.prefixes else call.effects.folder
        on += f" in {literal(place)}"
    return "\n".join([f"{_name(call.action or '')}{on}, {'where' if lines else 'with no arguments'}", *lines])


def length_words(seconds: float) -> str:
    unit, size = _unit_of(seconds)
    return f"{seconds / size:.12g} {unit}{'s' * (seconds != size)}"


def _unit_of(seconds: float) -> tuple[str, int]:
    return next(((unit, size) for unit, size in _UNITS if seconds % size == 0), ("second", 1))


def _condition(call: Call, name: str, terms: Terms, card: int) -> str:
    if name in terms.unpinned:
        return "is anything"
    if name in terms.prefixes:
        return f"starts with {literal(' '.join(terms.prefixes[name]))}"
    if name in call.objects:
        return f"is the same object as on card #{card}"
    value = literal(call.arguments[name])
    return f"is {value}" if len(value) <= _LONGEST_VALUE else f"is exactly as on card #{card}"


def _name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_.-]+", name) else literal(name)


# A grant as it is stored: the calls that it covers, and whose word it stands on.

End = Literal["time", "uses", "revoked", "stop", "rules", "giver"]


class Grant(BaseModel):
    id: str
    request_id: str  # The approval that it came with.
    card: int
    asker: str
    run_id: str
    requester: str | None
    channel: str
    thread_id: str
    run_channel: str | None = None  # Where its calls are made, if its card was asked elsewhere.

    action: str
    names: list[str]
    pinned: dict[str, str]  # A hash of each value. None of them holds a mask.
    prefixes: dict[str, tuple[str, ...]]
    receiver: str | None = None
    effects: list[Effect] = []  # With any, it covers calls by these, and the five above mean nothing.
    project: str | None = None
    folder: str | None = None
    scope: str  # All those, in words.

    policies: list[Policy]
    policy_names: list[str]
    escalated: list[int]
    rules: str  # A hash of the operator's file.

    by: Who
    expires_at: float
    max_uses: int | None
    uses: int = 0
    ended: End | None = None
    line: tuple[int, str] | None = None  # Once it is posted: its audit record, and its message's `ts`.

    @classmethod
    def given(cls, id: str, request: Request, terms: Terms, by: Who, now: float, rules: str) -> Self:
        call = Call.of(request, {})
        pinned = call.arguments.keys() - terms.unpinned - terms.prefixes.keys()
        project, folder = _place(call)
        scope = scope_words(call, terms, request.number)
        if terms.of_effects:
            pinned, scope = set(), f"{in_words(request.grantable).capitalize()}, in {literal(project)}"
        return cls(
            id=id,
            request_id=request.id,
            card=request.number,
            asker=request.asker,
            run_id=request.run_id,
            requester=request.requester,
            channel=request.channel,
            thread_id=request.thread_id,
            run_channel=request.origin.channel if request.origin else None,
            action=call.action or "",
            names=sorted(names_in(call)),
            pinned=_hashes(call, sorted(pinned)),
            prefixes=dict(terms.prefixes),
            receiver=call.receiver,
            effects=request.grantable if terms.of_effects else [],
            project=project,
            folder=folder,
            scope=scope,
            policies=request.policies,
            policy_names=request.policy_names,
            escalated=request.escalated,
            rules=rules,
            by=by,
            expires_at=now + terms.seconds,
            max_uses=terms.uses,
        )

    @property
    def deciders(self) -> Deciders:
        return Deciders(tuple(self.policies), tuple(self.escalated))

    @property
    def next_ruling(self) -> Ruling:
        evidence = {"granted_by": self.by.model_dump(), "granted_on_card": self.card, "use": self.uses + 1}
        return Ruling("approved", "grant", self.id, evidence=evidence)

    def covers(
        self, call: Call, policies: list[Policy], policy_names: list[str], by_rules: Cover | None = None
    ) -> bool:
        """`by_rules` is what the rules let through, and so the grant need not."""
        cover = (by_rules or Cover()) | Cover(frozenset(self.effects), tuple(self.prefixes.values()))
        project, folder = _place(call)
        is_here = (call.asker, call.run_id, call.channel) == (
            self.asker,
            self.run_id,
            self.run_channel or self.channel,
        )
        if not (call.is_approval and is_here and project == self.project):
            return False
        if self.effects:
            return (
                call.effects is not None
                and not cover.lacks(call.effects)
                and all(policy in self.policies for policy in policies)
                and set(policy_names) <= set(self.policy_names)
            )
        return (
            (call.action, call.receiver, sorted(names_in(call))) == (self.action, self.receiver, self.names)
            and (policies, policy_names) == (self.policies, self.policy_names)
            and call.unseen.isdisjoint([*self.pinned, *self.prefixes])
            and _hashes(call, [*self.pinned]) == self.pinned
            and not (_must_be_exact(call) and len(self.pinned) < len(self.names))
            and (self._starts_so(call, cover) if self.prefixes else folder == self.folder)
        )

    def _starts_so(self, call: Call, cover: Cover) -> bool:
        if call.effects and call.is_shell_call:
            return not cover.lacks(call.effects)
        return all(ShellLine(call.arguments[name]).is_only([words]) for name, words in self.prefixes.items())

    def due_end(self, now: float, rules: str) -> End | None:
        return "time" if now >= self.expires_at else "rules" if rules != self.rules else None

    def backs_its_uses(self, now: float) -> bool:
        """Whether a call that it approved may still be claimed."""
        return self.ended in (None, "uses") and now < self.expires_at

    def revoke_refusal(self, person: Person) -> str | None:
        """Its giver may revoke it, and so may those who could stop its run. Raises `NotLookedUp`."""
        require_lookup(person, [self.deciders])
        if person.id == self.by.id:
            return None
        return run_refusal(person, [self.deciders], self.requester, resuming=False)


def _place(call: Call) -> tuple[str | None, str | None]:
    return (call.effects.project, call.effects.folder) if call.effects else (None, None)


def _hashes(call: Call, names: list[str]) -> dict[str, str]:
    return {name: _hash(call, name) for name in names}


def _hash(call: Call, name: str) -> str:
    formats = call.content.formats if isinstance(call.content, Approval) else {}
    value = [call.arguments[name], formats.get(name), call.objects.get(name)]
    return hashlib.sha256(canonical(value).encode()).hexdigest()
