"""Reading `hilbot.toml`. Any mistake in it stops the start, since a rule that is skipped guards nothing."""

import dataclasses
import difflib
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .core.durations import read_duration
from .core.errors import InvalidRequest, SetupError
from .core.policy.model import Policy
from .core.policy.rules import Rule
from .textfile import read_text

_POLICY_KEYS = [field.name for field in dataclasses.fields(Policy)]
_RULE_KEYS = ["channel", "action", "require_requester"]
_OPEN_TO_ALL = (
    "approvers = [] lets every full member who can see the card approve. "
    "Name the approvers, or remove the line if that is what you meant."
)


def load_rules(path: Path | None) -> list[Rule]:
    """With no path, `hilbot.toml` in the current folder is read if it is there."""
    if path is None:
        path = Path("hilbot.toml")
        if not path.exists():
            return []
    text = read_text(path)
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # The line is shown with escapes, as the cause is often a curly quote or an invisible space.
        found = re.search(r"at line (\d+)", str(error))
        lines = text.split("\n")
        line = f" It reads {lines[int(found[1]) - 1]!a}." if found else ""
        fix = 'Write name = value, with text in straight quotes: channel = "#prod".'
        raise SetupError(f"{path} is not valid TOML: {error}.{line} {fix}") from None
    _refuse_unknown(document, ["policy"], str(path))
    tables = document.get("policy", [])
    tables = [tables] if isinstance(tables, dict) else tables
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SetupError(f"{path}: start each policy with a line that reads [[policy]].")
    return [_rule(table, f"{path}, policy {number}") for number, table in enumerate(tables, 1)]


def _rule(table: dict[str, Any], place: str) -> Rule:
    _refuse_unknown(table, _RULE_KEYS + _POLICY_KEYS, place)
    for name in ("channel", "action"):
        if name in table and not (isinstance(table[name], str) and table[name].strip()):
            raise SetupError(f"{place}: {name} must be one name in quotes. Write a policy for each {name}.")
    if not isinstance(table.get("require_requester", False), bool):
        raise SetupError(f"{place}: require_requester must be true or false, without quotes.")
    options = {name: table[name] for name in _POLICY_KEYS if name in table}
    try:
        for name in ("remind_every", "escalate_after"):
            if isinstance(options.get(name), str):
                options[name] = read_duration(options[name], name)
        policy = Policy(**options)
    except InvalidRequest as error:
        raise SetupError(f"{place}: {error}") from None
    channel, action = (table.get(name, "").strip() or None for name in ("channel", "action"))
    if action and not re.fullmatch(r"[^\s,|]+( [^\s,|]+)*", action):
        raise SetupError(f'{place}: action must be one name or pattern, such as "delete_*", not {action!r}.')
    warning = f"{place}: {_OPEN_TO_ALL}" if table.get("approvers") == [] else None
    return Rule(place, policy, channel, action, table.get("require_requester", False), warning=warning)


def _refuse_unknown(table: dict[str, Any], known: Collection[str], place: str) -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"The keys here are: {', '.join(known)}."
            raise SetupError(f"{place}: unknown key {key!r}. {fix}")
