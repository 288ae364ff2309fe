"""What is valid in a file, and is unlikely to be what its writer meant."""

import shlex
from collections.abc import Iterator

from ..core.policy.rulebook import Rulebook
from ..core.policy.rules import Rule, is_pattern
from ..core.policy.shell import ShellLine


def warnings_about(rulebook: Rulebook) -> Iterator[str]:
    for rule in rulebook.rules:
        # A policy that names no action also holds for questions, which no deny does.
        if rule.effect != "deny" and rule.actions:
            yield from _never_wins(rule, rulebook)


def _never_wins(rule: Rule, rulebook: Rulebook) -> Iterator[str]:
    beaten: dict[str, Rule | None] = {}
    for words in rule.commands or [None]:
        line = ShellLine(shlex.join(words)) if words else None
        if words and line and rule.effect == "allow" and line.plain is None:
            yield (
                f"{rule.place}: {shlex.join(words)!r} can never be allowed, as it runs other commands or "
                "sets a variable. Allow those commands themselves."
            )
        for action in rule.actions:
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
    is_stricter = rival.effect == "deny" or (
        (rival.effect, rule.effect) == ("policy", "allow") and rival.names_calls
    )
    return (
        is_stricter
        and rival.when in (None, rule.when)
        and rival.channel in (None, rule.channel)
        and (not rival.askers or (bool(rule.askers) and set(rule.askers) <= set(rival.askers)))
        and not (is_pattern(action) and any("?" in pattern for pattern in rival.actions))
        and (not rival.commands or bool(line and line.runs(rival.commands)))
    )
