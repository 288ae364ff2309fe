"""What a call would get, and why, in words."""

import shlex
from collections.abc import Iterator

from ..core.budgets import ZERO, Budget
from ..core.calls import Call, Unreadable
from ..core.conditions import Doubt
from ..core.effects import reasons
from ..core.errors import quoted
from ..core.rules import Rule, Rulebook, is_pattern
from ..core.rulings import choose
from ..effects.prefixes import ShellLine, fits

_IN_DOUBT = {"allow": "so it does not match", "deny": "so a person is asked", "policy": "so it applies"}


def explain(rulebook: Rulebook, call: Call) -> Iterator[str]:
    """The verdict, and then a line for each rule that covers the call's action."""
    matches = rulebook.match(call)
    has_no_room = matches.uncounted or not all(charge.fits(ZERO) for charge in matches.charges)
    ruling = choose(matches, needs_person=bool(has_no_room))
    if ruling is None:
        yield (
            f"A person is asked: {reasons(matches.uncovered)}." if matches.uncovered else "A person is asked."
        )
    elif ruling.outcome == "approved":
        yield f"Allowed by “{ruling.rule}”."
    else:
        yield f"Denied by “{ruling.rule}”. The agent is told: {ruling.comment}"
    if call.effects:
        yield f"  Its effects: {', '.join(sorted(call.effects.names))}."
    rules = rulebook.candidates(call.action, None)
    for rule in rules:
        found = rule.test(call)
        if rule.budget and found is not False:
            verdict = _cost(rule.budget, call)
        elif isinstance(found, Doubt):
            verdict = f"cannot be checked, {_IN_DOUBT[rule.kind]}: {found.why}"
        elif not found and rule in matches.partial_allows:
            verdict = "covers a part of it"
        elif not found:
            verdict = f"does not match: {_why_not(rule, call)}"
        elif rule.only_offers:
            verdict = "offers its button" if rule in matches.policies else "has no button to offer for it"
        elif rule.kind == "policy":
            verdict = f"matches: {_who_decides(rule)}" + " (if someone is asked)" * (ruling is not None)
        else:
            is_beaten = rule.kind == "allow" and (ruling is None or ruling.outcome != "approved")
            verdict = "matches, but a stricter rule wins" if is_beaten else "matches"
        yield f"  [[{rule.kind}]] “{rule.name}” {verdict}."
    if not rules:
        yield f"  No rule covers the action {call.action}."


def _cost(budget: Budget, call: Call) -> str:
    try:
        charge = budget.charge(call)
    except Unreadable as error:
        return f"cannot count it: {error}"
    too_much = "" if charge.fits(ZERO) else ", which is more than the whole limit"
    return f"would be charged {charge.amount}{too_much}. The limit is {budget.terms}"


def _why_not(rule: Rule, call: Call) -> str:
    if not rule.is_here(call):
        return f"it is for the channel {rule.channel}"
    if not rule.is_for(call.asker):
        return f"it is for the asker {' or '.join(rule.askers)}"
    if rule.when is not None and rule.when.test(call) is False:
        return f"{quoted(' '.join(rule.when.text.split()), str)} is false"
    if rule.effects and not (call.effects and rule.effects & call.effects.names):
        return "the call has none of its effects"
    if not call.lines:
        return "the call has no argument named command or cmd"
    if rule.kind != "allow":
        return "the line runs none of its commands"
    if not rule.actions and not call.is_shell_call:
        return "it is for coding agents' shell tools"
    if call.effects and call.is_shell_call:
        return reasons(rule.cover.lacks(call.effects))
    line = next(line for line in call.lines.values() if not line.is_only(rule.commands))
    if line.plain is None:
        return (
            "the line is masked, or has a substitution, expansion, redirection, assignment, escape or wrapper"
        )
    unlisted = (words for words in line.plain if not any(fits(words, p) for p in rule.commands))
    return f"it does not list `{shlex.join(next(unlisted))}`"


def _who_decides(rule: Rule) -> str:
    policy = rule.policy
    who = ", ".join(policy.approvers) or "any full member"
    where = f" in {rule.ask_in}" if rule.ask_in else ""
    return f"{who} may decide{where}" + f", and {policy.quorum} must agree" * (policy.quorum > 1)


# What is valid in a file, and is unlikely to be what its writer meant.


def warnings_about(rulebook: Rulebook) -> Iterator[str]:
    for rule in rulebook.rules:
        # A policy that names no action also holds for questions, which no deny does.
        if rule.kind != "deny" and (rule.actions or rule.commands):
            yield from _never_wins(rule, rulebook)


def _never_wins(rule: Rule, rulebook: Rulebook) -> Iterator[str]:
    beaten: dict[str, Rule | None] = {}
    for words in rule.commands or [None]:
        line = ShellLine(shlex.join(words)) if words else None
        if words and line and rule.kind == "allow" and line.plain is None:
            yield (
                f"{rule.place}: {shlex.join(words)!r} can never be allowed, as it runs other commands or "
                "sets a variable. Allow those commands themselves."
            )
        for action in rule.actions or ["Bash"]:
            rivals = rulebook.candidates(action, line.terms if line else frozenset())
            call = f"{action} {shlex.join(words or ())}".strip()
            beaten[call] = next((rival for rival in rivals if _beats(rival, rule, action, line)), None)
    winners = {call: rival for call, rival in beaten.items() if rival}
    if winners:
        part = "" if len(winners) == len(beaten) else f" for {', '.join(winners)}"
        names = " and ".join(
            dict.fromkeys(rival.place.rpartition(".toml, ")[2] for rival in winners.values())
        )
        yield f"{rule.place} can never win{part}: {names} always beats it. Narrow that, or remove this."


def _beats(rival: Rule, rule: Rule, action: str, line: ShellLine | None) -> bool:
    """Whether `rival` is stricter, and matches whenever `rule` does."""
    is_stricter = rival.kind == "deny" or (
        (rival.kind, rule.kind) == ("policy", "allow") and rival.names_calls
    )
    return (
        is_stricter
        and not rival.effects
        and rival.when in (None, rule.when)
        and rival.channel in (None, rule.channel)
        and (not rival.askers or (bool(rule.askers) and set(rule.askers) <= set(rival.askers)))
        and not (is_pattern(action) and any("?" in pattern for pattern in rival.actions))
        and (not rival.commands or bool(line and line.runs(rival.commands)))
    )
