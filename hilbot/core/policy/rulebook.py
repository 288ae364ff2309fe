"""All of an operator's rules, indexed so that a call meets only those that could match it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from .call import Call
from .conditions import Doubt
from .rules import Rule, is_pattern
from .shell import term_of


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
                    self._by_action[action.lower()].append(position)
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
        for position in (*self._by_action.get((action or "").strip().lower(), ()), *self._for_any_action):
            if (rule := self.rules[position]).covers(action):
                for name in map(term_of, rule.commands) if rule.commands else [None]:
                    index.setdefault(name, []).append(position)
        return index
