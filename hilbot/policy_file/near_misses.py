"""Rules whose `action` looks mistyped. Such a rule matches nothing, and so a `deny` would guard nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from ..core.masking import visible
from ..core.rules import Rule, Rulebook, is_pattern, normal_name

_LIKENESS = 0.8  # One slip in five letters.


def near_misses(rulebook: Rulebook, recorded: Sequence[str]) -> list[str]:
    """A warning for each name that matches none of the `recorded` actions, and is close to one."""
    return [
        visible(f"{rule.place}: action {name!a} matches no recorded call. Did you mean {close!a}?")
        for rule in rulebook.rules
        for name in rule.actions
        if (close := _meant(rule, name, recorded))
    ]


def slips(rulebook: Rulebook, action: str | None) -> list[str]:
    """As `near_misses`, with no record. A name is compared with `action`, and with its bare self."""
    return [
        visible(f"{rule.place}: action {name!a} does not match {close!a}. Did you mean that?")
        for rule in rulebook.rules
        for name in rule.actions
        if (close := _meant(rule, name, [action] if action else []) or _unpunctuated(rule, name))
    ]


def _unpunctuated(rule: Rule, name: str) -> str | None:
    bare = normal_name(name).strip(".:;!'\"`“”‘’()[] ")
    return bare if bare and not rule.covers(bare) else None


def _meant(rule: Rule, name: str, recorded: Sequence[str]) -> str | None:
    if any(map(replace(rule, actions=(name,)).covers, recorded)):
        return None
    wanted, length = normal_name(name), None
    if is_pattern(name):  # Only its fixed start can be compared.
        wanted = re.split(r"[*?]", wanted)[0]
        length = len(wanted)
    missed = {normal_name(action)[:length]: action for action in recorded if not rule.covers(action)}
    close = get_close_matches(wanted, missed, n=1, cutoff=_LIKENESS) if wanted else []
    return missed[close[0]] if close else None
