"""The operator's rules, which hold whatever a caller asks for, and the file that they come from."""

import hashlib
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cached_property, lru_cache, reduce
from operator import or_
from typing import Literal

from ..effects import Effect, Words
from ..effects.prefixes import term_of
from .budgets import Budget, Charge
from .calls import Call, Unreadable
from .conditions import Condition, Doubt
from .effects import Cover, Effects, Finding
from .policy import Policy
from .webhooks import Webhook

RuleKind = Literal["allow", "deny", "policy", "budget"]


@dataclass(frozen=True)
class Rule:
    """It matches when all of its tests do. Of a test that lists several values, one must."""

    place: str  # Where the operator wrote it.
    name: str
    kind: RuleKind = "policy"
    channel: str | None = None
    channel_name: str | None = None  # A channel's id changes when it is shared, or made again.
    askers: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    commands: tuple[Words, ...] = ()
    when: Condition | None = None
    policy: Policy = field(default_factory=Policy)
    written: frozenset[str] = frozenset()  # The policy's options that the operator wrote out.
    ask_in: str | None = None
    require_requester: bool = False
    message: str | None = None  # What a denied agent is told.
    budget: Budget | None = None
    effects: frozenset[Effect] = frozenset()

    @property
    def names_calls(self) -> bool:
        """Whether it picks out calls, and does not just say who decides in a channel or for an asker."""
        return bool(self.actions or self.commands or self.when or self.effects) and not self.only_offers

    @cached_property
    def only_offers(self) -> bool:
        """Whether it just puts a button such as "Allow edits for 1h" on cards that there would be anyway."""
        has_more = self.actions or self.commands or self.when or self.require_requester
        is_bare = not has_more and self.policy == Policy(grant_for=self.policy.grant_for)
        return is_bare and bool(self.policy.grant_for and self.effects) and "other" not in self.effects

    @property
    def cover(self) -> Cover:
        return Cover(self.effects, self.commands)

    @property
    def left_to_others(self) -> frozenset[str]:
        """The options on which it has no say, as it only says who decides."""
        if self.names_calls or self.require_requester:
            return frozenset()
        return frozenset({"grant_for", "allow_self_approval"}) - self.written

    @property
    def bars_requester(self) -> bool:
        return "allow_self_approval" in self.written and not self.policy.allow_self_approval

    def covers(self, action: str | None) -> bool:
        if action is None or not self.actions:
            return not self.actions
        return self._action_pattern.match(normal_name(action)) is not None

    @cached_property
    def _action_pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(translate(normal_name(name).replace("[", "[[]")) for name in self.actions))

    @cached_property
    def terms(self) -> list[str | None]:
        """What it is indexed by. None is any line."""
        return [term_of(command) for command in self.commands] or [None]

    def test(self, call: Call) -> bool | Doubt:
        if not (self.is_here(call) and self.is_for(call.asker) and self.covers(call.action)):
            return False
        found: bool | Doubt = True
        for test in (self._test_effects, self._test_command, self._test_condition):
            if (result := test(call)) is False:
                return False
            found = found if result is True else result
        return found

    def covers_a_part(self, call: Call) -> bool:
        """For an allow. Several may cover a coding agent's call between them."""
        return (
            call.effects is not None
            and self.cover.lacks(call.effects) != Cover().lacks(call.effects)
            and self.is_here(call)
            and self.is_for(call.asker)
            and self.covers(call.action)
            and self._test_condition(call) is True
        )

    def is_here(self, call: Call) -> bool:
        by_name = call.channel_name is not None and self.channel_name == call.channel_name
        return self.channel in (None, call.channel) or by_name

    def is_for(self, asker: str) -> bool:
        return not self.askers or asker in self.askers

    def _test_condition(self, call: Call) -> bool | Doubt:
        return self.when is None or self.when.test(call)

    def _test_effects(self, call: Call) -> bool | Doubt:
        if not self.effects:
            return True
        if call.effects is None:
            return Doubt("the effects of an edited call are not known") if call.has_lost_effects else False
        if self.kind == "allow":
            return not self.cover.lacks(call.effects)
        return not self.effects.isdisjoint(call.effects.names)

    def _test_command(self, call: Call) -> bool | Doubt:
        if not self.commands or not call.lines:
            return not self.commands
        if self.kind == "allow":
            if call.is_shell_call and call.effects:
                return not self.cover.lacks(call.effects)
            is_meant = bool(self.actions) or call.is_shell_call
            return is_meant and all(line.is_only(self.commands) for line in call.lines.values())
        runs = {line.runs(self.commands): name for name, line in call.lines.items()}
        if True not in runs and None in runs:
            return Doubt(f"what args.{runs[None]} would run cannot be told from its text")
        return True in runs


@lru_cache(maxsize=1024)  # It is asked of one action for each rule.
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
    charges: list[Charge] = field(default_factory=list)  # What it costs if it passes with no card.
    uncounted: tuple[Budget, str] | None = None  # A budget that cannot count it, and why.
    # The rest are for a call that has effects.
    partial_allows: list[Rule] = field(default_factory=list)
    cover: Cover = field(default_factory=Cover)  # What those let through, and no policy takes back.
    uncovered: list[Finding] = field(default_factory=list)
    grantable: list[Effect] = field(default_factory=list)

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
        self.denies_by_time = any(r.kind == "deny" and r.when and r.when.reads_time for r in self.rules)
        self._by_term = lru_cache(maxsize=1024)(self._index)

    def match(self, call: Call) -> Matches:
        index = self._by_term(call.action)
        # A line is parsed only if some rule has `command`.
        terms = call.terms if len(index) > (None in index) else frozenset()
        matches, candidates = Matches(), self.candidates(call.action, terms)
        matches.policies = [r for r in candidates if r.kind == "policy" and r.test(call) is not False]
        for rule in sorted(candidates, key=lambda rule: rule.name) if call.is_approval else ():
            if rule.kind == "allow" and matches.allow is None and rule.test(call) is True:
                matches.allow = rule
            elif rule.kind == "deny" and matches.deny is None:
                if isinstance(found := rule.test(call), Doubt):
                    matches.doubtful_denies.append((rule, found))
                elif found:
                    matches.deny = rule
            elif rule.budget and rule.test(call) is not False:
                try:
                    matches.charges.append(rule.budget.charge(call))
                except Unreadable as error:
                    matches.uncounted = rule.budget, str(error)
        if call.effects:
            allows = (rule for rule in candidates if rule.kind == "allow" and rule.covers_a_part(call))
            matches.partial_allows = sorted(allows, key=lambda rule: rule.name)
            _weigh_effects(matches, call.effects)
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
                for name in rule.terms:
                    index.setdefault(name, []).append(position)
        return index


def _weigh_effects(matches: Matches, effects: Effects) -> None:
    """Put the allows together, and find what is left for a grant or a person."""
    cover = reduce(or_, (rule.cover for rule in matches.partial_allows), Cover())
    if matches.allow is None and matches.partial_allows and not cover.lacks(effects):
        matches.allow = matches.partial_allows[0]
    naming = [rule for rule in matches.policies if rule.names_calls]
    if by_command := [rule for rule in naming if rule.commands]:
        # The policy is the reason for the commands that it names, whatever else is known of them.
        named = Cover(prefixes=tuple(prefix for rule in by_command for prefix in rule.commands))
        why = " and ".join(f"the policy “{rule.name}”" for rule in by_command)
        matches.uncovered = [
            *(cover | named).lacks(effects),
            Finding(effect="other", why=f"it falls under {why}"),
        ]
    elif naming or matches.allow is None:
        matches.uncovered = cover.lacks(effects)
    for rule in naming:  # It beats an allow for what it names, which may be any part of the call.
        cover = Cover(cover.effects - rule.effects) if _is_for_effects(rule) else Cover()
    matches.cover = cover

    needed = {finding.effect for finding in cover.lacks(effects)}
    offering = [rule for rule in matches.policies if _is_for_effects(rule) and rule.policy.grant_for]
    offered = {effect for rule in offering for effect in rule.effects} - {"other"}
    if needed <= offered and all(rule in offering for rule in naming):
        matches.grantable = sorted(needed)
    # An idle one must not lend its `grant_for` to a call that it does not cover.
    matches.policies = [
        rule
        for rule in matches.policies
        if not rule.only_offers or not rule.effects.isdisjoint(matches.grantable)
    ]


def _is_for_effects(rule: Rule) -> bool:
    return bool(rule.effects) and not rule.commands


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
