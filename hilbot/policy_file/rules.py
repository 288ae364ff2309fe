"""The sections `[[allow]]`, `[[deny]]` and `[[policy]]`."""

import dataclasses
import json
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import cast, get_args

from ..core.calls import Call
from ..core.conditions import NEEDS_CEL, VARIABLES, Condition, Doubt
from ..core.durations import read_duration
from ..core.errors import InvalidRequest, SetupError, quoted
from ..core.kinds.approval import Approval
from ..core.policy import DURATIONS, Policy
from ..core.request import LOCAL_ASKER
from ..core.rules import Rule, RuleKind, is_pattern
from ..core.wire import checked, odd_character
from ..effects import Effect, Words
from .budgets import BUDGET_KEYS, read_budget
from .tables import Table, refuse_unknown, tables_of, text_at, texts_at

RULE_KINDS: tuple[RuleKind, ...] = ("allow", "deny", "policy", "budget")

_TESTS = ["channel", "asker", "action", "effect", "command", "when"]
_POLICY_KEYS = [field.name for field in dataclasses.fields(Policy)]
_OWN_KEYS = {
    "allow": [],
    "deny": ["message"],
    "policy": ["ask_in", "require_requester", *_POLICY_KEYS],
    "budget": BUDGET_KEYS,
}
_LONGEST_NAME = 80


def read_rules(document: Table, path: str) -> list[Rule]:
    by_name: dict[str, Rule] = {}
    for kind in RULE_KINDS:
        for number, table in enumerate(tables_of(document, kind, path), 1):
            rule = _rule(table, kind, f"{kind} {number}", path)
            if (first := by_name.setdefault(rule.name, rule)) is not rule:
                raise SetupError(
                    f"{rule.place}: its name is taken ({first.place}). The record names the rule that "
                    "decided, so give each its own."
                )
    return list(by_name.values())


def _rule(table: Table, kind: RuleKind, position: str, path: str) -> Rule:
    place = f"{path}, {position}"
    if name := text_at(table, "name", place):
        if (
            len(name) > _LONGEST_NAME
            or not (name := " ".join(name.split())).replace("\u200d", "").isprintable()
        ):
            raise SetupError(f"{place}: name must be at most {_LONGEST_NAME} printable characters.")
        place += f' "{name}"'
    refuse_unknown(table, ["name", *_TESTS, "match", "not_match", *_OWN_KEYS[kind]], place)
    if kind == "allow" and table.keys().isdisjoint(["action", "effect", "command"]):
        raise SetupError(f'{place}: an allow must name what it allows. Add a line such as action = "refund".')
    if kind == "allow" and {"effect", "command"} <= table.keys():
        raise SetupError(f"{place}: an allow takes effect or command, and not both. Write a rule for each.")
    if "effect" in table and not table.keys().isdisjoint(["match", "not_match"]):
        raise SetupError(
            f"{place}: a rule with effect takes no examples, as effects depend on a project's files. "
            "Try a call with `hilbot policy check`."
        )
    if kind == "deny" and table.keys().isdisjoint(_TESTS):
        raise SetupError(
            f'{place}: this would deny every call. Say which, or write action = "*" if you mean it.'
        )
    if isinstance(table.get("channel"), list):
        raise SetupError(f"{place}: channel must be one name in quotes. Write a rule for each channel.")
    if not isinstance(table.get("require_requester", False), bool):
        raise SetupError(f"{place}: require_requester must be true or false, without quotes.")
    rule = Rule(
        place,
        name or position,
        kind,
        channel=text_at(table, "channel", place),
        askers=_names(table, "asker", place, "one token's name"),
        actions=_names(table, "action", place, 'one name or pattern, such as "delete_*"'),
        commands=tuple(_prefix(text, place) for text in texts_at(table, "command", place)),
        effects=_effects(table, place, allowing=kind == "allow"),
        when=_condition(text_at(table, "when", place), place),
        policy=_policy(table, place),
        written=frozenset(table).intersection(_POLICY_KEYS),
        ask_in=text_at(table, "ask_in", place),
        require_requester=table.get("require_requester", False),
        message=text_at(table, "message", place),
        budget=read_budget(table, name or "", place) if kind == "budget" else None,
    )
    check_examples(rule, table)
    return rule


def _names(table: Table, key: str, place: str, wanted: str) -> tuple[str, ...]:
    names = texts_at(table, key, place)
    for name in names:
        if not re.fullmatch(r"[^\s,|]+( [^\s,|]+)*", name) or odd_character(name):
            raise SetupError(
                f'{place}: {key} must be {wanted}, not {quoted(name)}. For several, write ["a", "b"].'
            )
        if key == "asker" and "*" in name:
            raise SetupError(f"{place}: asker takes no pattern. List the tokens' names, or leave it out.")
    return names


def _effects(table: Table, place: str, *, allowing: bool) -> frozenset[Effect]:
    names, known = texts_at(table, "effect", place), get_args(Effect)
    if unknown := [name for name in names if name not in known]:
        raise SetupError(f"{place}: {quoted(unknown[0])} is not an effect. They are {', '.join(known)}.")
    if allowing and "other" in names:
        raise SetupError(f"{place}: `other` is all that is unknown, so it cannot be allowed. Use command.")
    return cast(frozenset[Effect], frozenset(names))


def _prefix(text: str, place: str) -> Words:
    try:
        words = tuple(shlex.split(text))
    except ValueError:
        words = ()
    # These would be compared letter by letter, and so a deny with one would silently miss.
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", text)
    has_odd_letters = not unquoted.isprintable() or re.search("[\u2010-\u2015\u2018-\u201f\u2212]", unquoted)
    if not words or has_odd_letters or re.search(r"[*?;&|<>$`()]|,\s", unquoted):
        raise SetupError(
            f'{place}: command must be the first words of one command, such as "git push", '
            f'not {quoted(text, ascii)}. It takes no wildcard or shell syntax. For several, write ["a", "b"].'
        )
    return words


def _condition(text: str | None, place: str) -> Condition | None:
    try:
        with _needs_extra("when", place):
            return None if text is None else Condition(text)
    except ValueError as error:
        raise SetupError(
            f"{place}: when is not a valid condition: {error}. It reads {quoted(text, ascii)}. "
            f"Write CEL over {', '.join(VARIABLES)}, "
            "such as \"args.amount <= 50 && args.currency == 'USD'\"."
        ) from None


@contextmanager
def _needs_extra(key: str, place: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise SetupError(f"{place}: {key} {NEEDS_CEL}") from None


def _policy(table: Table, place: str) -> Policy:
    options = {name: table[name] for name in _POLICY_KEYS if name in table}
    if options.get("grant_for") is False:
        del options["grant_for"]
    try:
        for name in DURATIONS:
            if isinstance(options.get(name), str):
                options[name] = read_duration(options[name], name)
        return Policy(**options)
    except InvalidRequest as error:
        raise SetupError(f"{place}: {error}") from None


# A rule's `match` and `not_match`, which are tried on it as the file is read.

_KEYS = ["action", "args", "asker", "run_id", "requester"]
_SHAPE = 'Write an example as { action = "refund", args = { amount = 20 } }, or as a shell line in quotes.'


def check_examples(rule: Rule, table: Table) -> None:
    for key, expected in (("match", True), ("not_match", False)):
        examples = table.get(key, [])
        for number, example in enumerate(examples if isinstance(examples, list) else [examples], 1):
            place = f"{rule.place}, {key} {number}"
            found = rule.test(_call(example, rule, place))
            if isinstance(found, Doubt) and (expected or rule.kind != "allow"):
                problem = f"cannot be checked, as {found.why}"
            elif (found is True) != expected:
                problem = "does not match" if expected else "matches"
            else:
                continue
            shown = quoted(example, partial(json.dumps, ensure_ascii=False, default=str))
            raise SetupError(f"{place}: the example {shown} {problem}. Fix the rule or the example.")


def _call(example: object, rule: Rule, place: str) -> Call:
    """What an example leaves out is taken from its rule."""
    example = {"args": {"command": example}} if isinstance(example, str) else example
    if not isinstance(example, dict):
        raise SetupError(f"{place}: {_SHAPE}")
    refuse_unknown(example, [*_KEYS, "now"], place)
    now = example.get("now")
    at = now.timestamp() if isinstance(now, datetime) and now.tzinfo else None
    if at is None and (now is not None or (rule.when and rule.when.reads_time)):
        raise SetupError(
            f"{place}: give the example a time with its offset, and no quotes: now = 2026-03-28T12:00:00Z."
        )
    action, asker, run_id, requester = (text_at(example, key, place) for key in _KEYS if key != "args")
    actions = rule.actions or ["Bash" if rule.commands else "example"]
    action = action or next((name for name in actions if not is_pattern(name)), None)
    if action is None:
        raise SetupError(f"{place}: name the example's action. {_SHAPE}")
    try:
        content = checked(Approval, action=action, arguments=example.get("args", {})).for_storage()
    except InvalidRequest as error:
        raise SetupError(f"{place}: {error} {_SHAPE}") from None
    asker = asker or next(iter(rule.askers), LOCAL_ASKER)
    return Call(content, rule.channel or "", None, asker, run_id or "example", requester, at=at)
