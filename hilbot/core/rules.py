"""The operator's rules, which hold whatever a caller asks for, and the file that they come from."""

import hashlib
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cached_property, lru_cache
from typing import Literal

from .calls import Call
from .conditions import Condition, Doubt
from .policy import Policy
from .shell import Words, term_of
from .webhooks import Webhook

# One of an operator's rules, which hold whatever a caller asks for.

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
        return self._action_pattern.match(normal_name(action)) is not None

    @cached_property
    def _action_pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(translate(normal_name(name).replace("[", "[[]")) for name in self.actions))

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


def normal_name(action: str) -> str:
    """Full-width letters and the two ways to write an accent look alike, so they must match alike."""
    return unicodedata.normalize("NFKC", action).strip().lower()


def is_pattern(action: str) -> bool:
    return not {"*", "?"}.isdisjoint(normal_name(action))


# All of an operator's rules, indexed so that a call meets only those that could match it.


@dataclass
class Matches:
    """What the rules make of one call. Where several could be named, the first by name is."""

    deny: Rule | None = None
    doubtful_denies: list[tuple[Rule, Doubt]] = field(default_factory=list)
    policies: list[Rule] = field(default_factory=list)  # With those that could not be evaluated.
    allow: Rule | None = None

    @property
    def warning(self) -> str | None:
        """What a card must say of a `deny` that could not be evaluated."""
        if not self.doubtful_denies:
            return None
        rule, doubt = self.doubtful_denies[0]
        return f"The rule “{rule.name}” may forbid this call, and could not be checked: {doubt.why}."


class Rulebook:
    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self.rules = tuple(rules)
        self._by_action: defaultdict[str, list[int]] = defaultdict(list)
        self._for_any_action: list[int] = []
        for position, rule in enumerate(self.rules):
            if not rule.actions or any(map(is_pattern, rule.actions)):
                self._for_any_action.append(position)
            else:
                for action in rule.actions:
                    self._by_action[normal_name(action)].append(position)
        self._by_term = lru_cache(maxsize=1024)(self._index)

    def match(self, call: Call) -> Matches:
        index = self._by_term(call.action)
        # A line is parsed only for a rule with `command`, as the parser may not be installed.
        terms = call.terms if len(index) > (None in index) else frozenset()
        matches, candidates = Matches(), self.candidates(call.action, terms)
        matches.policies = [r for r in candidates if r.effect == "policy" and r.test(call) is not False]
        for rule in sorted(candidates, key=lambda rule: rule.name) if call.is_approval else ():
            if rule.effect == "allow" and matches.allow is None and rule.test(call) is True:
                matches.allow = rule
            elif rule.effect == "deny" and matches.deny is None:
                if isinstance(found := rule.test(call), Doubt):
                    matches.doubtful_denies.append((rule, found))
                elif found:
                    matches.deny = rule
        return matches

    def candidates(self, action: str | None, terms: frozenset[str] | None) -> list[Rule]:
        """The rules for an action and a shell line's terms, in the file's order. None is any line."""
        index = self._by_term(action)
        keys = index if terms is None else (None, *terms)
        return [self.rules[at] for at in sorted({at for key in keys for at in index.get(key, ())})]

    def _index(self, action: str | None) -> dict[str | None, list[int]]:
        """The rules for an action, by the terms of their `command`, or under None if they have none."""
        index: dict[str | None, list[int]] = {}
        for position in (*self._by_action.get(normal_name(action or ""), ()), *self._for_any_action):
            if (rule := self.rules[position]).covers(action):
                for name in map(term_of, rule.commands) if rule.commands else [None]:
                    index.setdefault(name, []).append(position)
        return index


# The operator's `hilbot.toml`, once it has been read.


@dataclass(frozen=True)
class AuditSettings:
    channel: str | None = None  # Where decisions are copied.
    keep: float | None = None  # Seconds after which content is pruned. None keeps it for good.


@dataclass(frozen=True)
class PolicyFile:
    """One value for the whole file, so that it can be replaced in one step. Each section is a field."""

    path: str | None = None  # None if there is no file.
    text: str = ""
    rulebook: Rulebook = field(default_factory=Rulebook, compare=False)
    warnings: tuple[str, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    audit: AuditSettings = AuditSettings()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()


# The text of `hilbot.toml` for the audit record: without webhooks' addresses, which may be secret.

_ADDRESS = re.compile(r"https?://[^\s\"']+", re.IGNORECASE)
# In a valid file, each match is a whole comment or a whole string of one of TOML's four kinds.
_COMMENT_OR_STRING = re.compile(
    r'#[^\n]*|"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*"' r"|'[^']*'", re.DOTALL
)


def recorded_text(file: PolicyFile) -> str:
    """A comment loses every address, as it may hold a webhook that was switched off."""
    withheld = {hook.url: f"(address of webhook {hook.id})" for hook in file.webhooks}

    def cleaned(match: re.Match[str]) -> str:
        written = match[0]
        if written.startswith("#"):
            return without_addresses(written)
        value: str = tomllib.loads(f"value = {written}")["value"]  # An address may be written with escapes.
        return f'"{withheld[value.strip()]}"' if value.strip() in withheld else written

    return _COMMENT_OR_STRING.sub(cleaned, file.text)


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("(address)", text)
