"""`hilbot policy suggest`: rules for what people keep approving. An approval is weak evidence, so a rule
lets an argument vary only in ways that are known here, and is tried on every call that met an objection.
"""

import hashlib
import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ..core.calls import Call, Unreadable
from ..core.errors import SetupError
from ..core.rules import Rule, Rulebook, is_pattern, normal_name
from ..core.rulings import choose
from ..core.wording import counted
from ..effects.usage import Usage
from ..policy_file import read_policy_file
from .history import History, call_in

FEWEST_APPROVALS = 10
FEWEST_RUNS = 3

_HARMLESS = ("read", "check", "commit")
_UNKNOWN_TOOL = "is not a known tool"
_LONGEST_VALUE = 500  # A longer one makes a rule that nobody would review.
# Arguments that people read, and that do not choose what a call does.
_REMARKS = ("reason", "note", "notes", "comment", "description", "memo", "summary", "title", "subject")
_NUMERAL = r"-?[0-9]{1,15}(\.[0-9]{1,6})?"
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_SERIAL = re.compile(r"([A-Za-z]+[_-]?)[0-9]+")
_TOKEN = re.compile(r"([a-z]+_)(?=.*[0-9])[A-Za-z0-9]{12,}")  # cus_9s6XKzkNRiz8i3


class Shape(NamedTuple):
    """Calls can share a rule if each of their arguments has the same shape."""

    kind: Literal["number", "numeral", "pattern", "remark", "exact"]
    detail: str = ""


@dataclass
class Seen:
    """The values that one argument had."""

    shape: Shape
    first: Any
    varies: bool = False
    least: float = float("inf")  # Of numbers. Of other values, it is their length.
    most: float = float("-inf")

    def add(self, value: Any) -> None:
        self.varies |= value != self.first
        kind = self.shape.kind
        size = value if kind == "number" else float(value) if kind == "numeral" else len(str(value))
        self.least, self.most = min(self.least, size), max(self.most, size)

    def tests(self, name: str) -> list[str]:
        is_field = re.fullmatch(r"[a-z]\w*", name, re.ASCII) and name not in ("in", "null", "true", "false")
        argument = f"args.{name}" if is_field else f"args[{_quoted(name)}]"
        if self.first is None and not self.varies:  # TOML has no null, so the example must leave it out.
            return [f"(!({_quoted(name)} in args) || {argument} == null)"]
        if not self.varies:
            return [f"{argument} == {_literal(self.first, ': ')}"]
        if self.shape.kind == "remark":
            return []
        if self.shape.kind == "number":
            return [f"{argument} >= {self.least} && {argument} <= {self.most}"]
        fits = f"{argument}.matches({_quoted(f'^{self.shape.detail}$')})"
        if self.shape.kind == "numeral":
            return [fits, f"double({argument}) >= {self.least} && double({argument}) <= {self.most}"]
        return [f"{fits} && size({argument}) <= {self.most}"]


@dataclass
class Group:
    """Like calls that people approved."""

    action: str
    commands: list[str]
    arguments: dict[str, Seen]
    approvals: int = 0
    runs: set[tuple[str, str]] = field(default_factory=set)

    def toml(self, name: str) -> str:
        names = sorted(self.arguments)
        tests = [test for each in names for test in self.arguments[each].tests(each)]
        tests.append(f"args.all(name, name in {_literal(names)})" if names else "size(args) == 0")
        example = {each: seen.first for each, seen in self.arguments.items() if seen.first is not None}
        refused = [example | {"another_argument": True}]
        for each, seen in self.arguments.items():
            if seen.varies and seen.shape.kind == "number":
                refused.append(example | {each: seen.most + max(abs(seen.most), 1)})
        keys = {"name": name, "asker": sorted({asker for asker, _ in self.runs}), "action": self.action}
        keys |= {"command": self.commands} if self.commands else {}
        lines = ["[[allow]]", *(f"{key} = {_literal(value)}" for key, value in keys.items())]
        lines += ["when = '''", "  " + "\n  && ".join(tests), "'''"]
        lines += [f"match = [{_literal({'args': example})}]", "not_match = ["]
        return "\n".join([*lines, *(f"  {_literal({'args': each})}," for each in refused), "]\n"])


@dataclass
class Suggestion:
    group: Group
    text: str
    rule: Rule
    cards_saved: int = 0
    objection: int | None = None  # The first record of a call that it must not allow, and would.

    def __str__(self) -> str:
        group = self.group
        free = [
            name if seen.shape.kind == "remark" else f"{_quoted(name)[1:-1]} like {seen.first}"
            for name, seen in group.arguments.items()
            if seen.varies and seen.shape.kind in ("remark", "pattern")
        ]
        return (
            f"# It would have saved {counted(self.cards_saved, 'card')}. "
            f"People approved {counted(group.approvals, 'such call')} in {counted(len(group.runs), 'run')}.\n"
            + f"# It takes any {' and any '.join(free)}.\n" * bool(free)
            + self.text
        )


def suggest(histories: Callable[[], Iterable[History]], in_force: Rulebook, since: str) -> list[Suggestion]:
    """Most cards first. Approvals count from `since`, and objections from the start of the record."""
    # With no Slack to give channels' ids, a rule that holds calls back is taken to hold in every channel.
    kept = (rule for rule in in_force.rules if rule.kind != "allow" or rule.channel is None)
    rulebook = Rulebook(replace(rule, channel=None, channel_name=None) for rule in kept)
    by_action = defaultdict(list)
    for suggestion in _drafts(_groups(_calls(histories()), rulebook, since), in_force):
        by_action[normal_name(suggestion.group.action)].append(suggestion)
    for history, call in _calls(histories()) if by_action else ():
        for each in by_action.get(normal_name(call.action or ""), ()):
            if each.objection or not (each.rule.when and each.rule.when.test(call) is True):
                continue
            if _met_objection(history) or _is_named(history, call, rulebook):
                each.objection = history.seq
            elif history.events[0].at >= since and _is_spare(history, call, rulebook):
                each.cards_saved += Rulebook([each.rule]).match(call).allow is not None
    found = (each for its in by_action.values() for each in its)
    worthwhile = (each for each in found if each.objection or each.cards_saved >= FEWEST_APPROVALS)
    return sorted(worthwhile, key=lambda each: (-each.cards_saved, each.rule.name))


def _calls(histories: Iterable[History]) -> Iterator[tuple[History, Call]]:
    """Each as it was asked, so before any edit."""
    for history in histories:
        if (opening := history.opening) and (call := call_in(opening, opening.shown or {})):
            yield history, call


def _met_objection(history: History) -> bool:
    was_taken_back = any(event.kind in ("voided", "cancelled") for event in history.events)
    return history.outcome == "rejected" or history.source == "stop" or bool(history.edits) or was_taken_back


def _is_named(history: History, call: Call, rulebook: Rulebook) -> bool:
    """A recorded policy that is not in this file may have named it too."""
    matches = rulebook.match(call)
    is_guarded = matches.deny or matches.doubtful_denies or any(rule.names_calls for rule in matches.policies)
    return bool(is_guarded or set(history.policy_names) - {rule.name for rule in rulebook.rules})


def _has_risky_effect(history: History) -> bool:
    """Such as reading a secret. A tool that hilbot does not know is judged like any other action."""
    effects = history.shown.get("effects")
    findings = effects["findings"] if effects else []
    return any(each["effect"] == "other" and not each["why"].endswith(_UNKNOWN_TOOL) for each in findings)


def _is_spare(history: History, call: Call, rulebook: Rulebook) -> bool:
    """Whether it had a card that a new `allow` would have spared."""
    opening = history.events[0]
    insists = any(map(opening.data.get, ("warning", "caller_insists", "over_budget")))
    is_strict = any(policy.get("confirm") or policy.get("quorum", 1) != 1 for policy in opening.policies)
    return opening.card is not None and not (insists or is_strict) and choose(rulebook.match(call)) is None


def _groups(calls: Iterable[tuple[History, Call]], rulebook: Rulebook, since: str) -> Iterable[Group]:
    groups: dict[object, Group] = {}
    for history, call in calls:
        if (history.outcome, history.source) != ("approved", "person") or history.events[0].at < since:
            continue
        if _met_objection(history) or _is_named(history, call, rulebook) or _has_risky_effect(history):
            continue
        try:
            values = call.values(None)
        except Unreadable:
            continue
        shapes = {name: _shape(name, value) for name, value in values.items()}
        known = {name: shape for name, shape in shapes.items() if shape}
        commands = _harmless_commands(call)
        if known != shapes or commands is None or not _is_spare(history, call, rulebook):
            continue
        if (key := (normal_name(call.action or ""), *sorted(known.items()))) not in groups:
            seen = {name: Seen(known[name], value) for name, value in values.items()}
            groups[key] = Group(call.action or "", commands, seen)
        group = groups[key]
        group.approvals += 1
        group.runs.add((call.asker, call.run_id))
        for name, value in values.items():
            group.arguments[name].add(value)
    return groups.values()


def _harmless_commands(call: Call) -> list[str] | None:
    """None unless each is a known program with known options, and only looks, checks or commits."""
    commands: list[str] = []
    for line in call.lines.values():
        if line.plain is None or any(Usage(words).effect not in _HARMLESS for words in line.plain):
            return None
        commands += map(shlex.join, line.plain)
    return list(dict.fromkeys(commands))


def _shape(name: str, value: object) -> Shape | None:
    """None if no rule could show the value."""
    try:
        written = "null" if value is None else _literal(value)
    except ValueError:
        return None
    if len(written) > _LONGEST_VALUE:
        return None
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Shape("number")
    if isinstance(value, str) and name in _REMARKS:
        return Shape("remark")
    if isinstance(value, str):
        if re.fullmatch(_NUMERAL, value):
            return Shape("numeral", _NUMERAL)
        if re.fullmatch(_UUID, value):
            return Shape("pattern", _UUID)
        for pattern, rest in ((_SERIAL, "[0-9]+"), (_TOKEN, "[A-Za-z0-9]+")):
            if found := pattern.fullmatch(value):
                return Shape("pattern", found[1] + rest)
    # An email address is pinned too: its domain may be one at which anybody can have an address.
    return Shape("exact", written)


def _drafts(groups: Iterable[Group], in_force: Rulebook) -> Iterator[Suggestion]:
    """Each is read back as the bot would read it, which also runs its examples."""
    taken = {rule.name for rule in in_force.rules}
    for group in groups:
        if group.approvals < FEWEST_APPROVALS or len(group.runs) < FEWEST_RUNS or is_pattern(group.action):
            continue
        name = f"usual {' '.join([group.action, *group.commands[:1]])[:60]}"
        if name in taken:
            name += f" {hashlib.sha256(group.toml(name).encode()).hexdigest()[:6]}"
        taken.add(name)
        try:
            (rule,) = read_policy_file(text := group.toml(name)).rulebook.rules
        except SetupError:  # Such as for an action with a comma, which no rule can name.
            continue
        yield Suggestion(group, text, rule)


def _literal(value: object, separator: str = " = ") -> str:
    """In TOML, or in CEL if the separator is a colon. Raises `ValueError` for what TOML cannot hold."""
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, list):
        return f"[{', '.join(_literal(item, separator) for item in value)}]"
    if isinstance(value, dict):
        pairs = (
            (key if separator == " = " and re.fullmatch(r"\w+", key, re.ASCII) else _quoted(key), item)
            for key, item in sorted(value.items())
        )
        return f"{{ {', '.join(key + separator + _literal(item, separator) for key, item in pairs)} }}"
    if isinstance(value, int | float):
        return json.dumps(value, allow_nan=False)
    raise ValueError(value)


def _quoted(text: str) -> str:
    """The same in TOML and CEL. It is ASCII, hides nothing, and cannot end the `'''` around a condition."""

    def escaped(found: re.Match[str]) -> str:
        if found[0] in '"\\':
            return f"\\{found[0]}"
        code = ord(found[0])
        return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return '"' + re.sub(r"""[^ -~]|["'\\]""", escaped, text) + '"'
