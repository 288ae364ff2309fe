"""A rule's `when`, which is CEL. The library is loaded by the first condition."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from types import EllipsisType
from typing import Any

from pydantic import JsonValue

from .calls import Call, Unreadable
from .errors import quoted

# Which parts of the arguments a condition compares with literals, at any depth.
#
# To CEL, `["prod"] != "prod"`, `"true" != true` and `null != "prod"`. The tool may well take each pair for
# the same. The library gives no syntax tree, so this reads the text, which has compiled already.

# Keys and indexes below `args`. None is any of them, and `...` is what a loop sees: items, or a map's keys.
_Step = str | int | EllipsisType | None
Path = tuple[_Step, ...]
# What an expression may stand for: parts of the arguments, kinds of literal, or lists of either.
_Value = list["Path | str | _Value"]
_Scope = Mapping[str, _Value]
_Tokens = list["str | _Tokens"]  # A bracket and what it holds are one list.

_TEXT, _NUMBER, _BOOL, _NULL = "text", "a number", "true or false", "null"
_KINDS = {str: _TEXT, bool: _BOOL, int: _NUMBER, float: _NUMBER, type(None): _NULL}
_TOKEN = re.compile(
    r"""//[^\n]* | [rR](?P<raw>"{3}|'{3}|["']).*?(?P=raw)
      | (?P<quote>"{3}|'{3}|["'])(?:\\.|[^\\])*?(?P=quote)
      | 0[xX]\w+ | \d*\.?\d+(?:[eE][-+]?\d+)?[uU]? | \w+ | `[^`]*` | [=!<>]= | \S""",
    re.VERBOSE | re.DOTALL,
)
_MACROS = ("all", "exists", "exists_one", "filter", "map")


class Comparisons:
    def __init__(self, text: str, text_variables: tuple[str, ...]) -> None:
        self._kinds: dict[Path, set[str]] = {}
        scope: dict[str, _Value] = {name: [_TEXT] for name in text_variables}
        scope |= {"args": [()], "true": [_BOOL], "false": [_BOOL], "null": [_NULL]}
        tokens = (found[0] for found in _TOKEN.finditer(text) if not found[0].startswith("//"))
        self._read(_nested(tokens), scope)

    def mismatch(self, args: JsonValue) -> str | None:
        """The first value that is compared with literals, and is of another kind than all of them."""
        for path, kinds in self._kinds.items():
            if wanted := sorted(kinds - {_NULL}):  # Anything may be tested for null.
                for name, value in _found_at(path, args, "args"):
                    if _KINDS.get(type(value)) not in kinds:
                        return f"{name} is not {' or '.join(wanted)}"
        return None

    def _read(self, tokens: _Tokens, scope: _Scope) -> _Value:
        """Note the comparisons in expressions that commas divide, and return what those may stand for."""
        parts: list[str | _Value] = [","]  # Operators and operands.
        waiting = tokens[::-1]
        while waiting:
            token = waiting[-1]
            if isinstance(token, list) or (token != "in" and re.match(r"""[\w"']|\.\d""", token)):
                parts.append(self._operand(waiting, scope))
            elif waiting.pop() != "-" or not isinstance(parts[-1], str):  # A sign changes no kind.
                parts.append(token)
        parts.append(",")
        whole: _Value = []
        for before, part, after in zip(parts, parts[1:], parts[2:], strict=False):
            if part in ("==", "!=", "in") and isinstance(before, list) and isinstance(after, list):
                self._compare(before, _members(after) if part == "in" else after)
            elif isinstance(part, list) and before in (",", "?", ":") and after in (",", ":"):
                whole += part
        return whole

    def _operand(self, waiting: _Tokens, scope: _Scope) -> _Value:
        """Take a name, literal or bracket from the end of `waiting`, with its fields, indexes and calls."""
        first = waiting.pop()
        if isinstance(first, list):
            inner = self._read(first[1:], scope)
            value: _Value = inner if first[0] == "(" else [inner]
        elif first[-1] in "\"'":
            value = [_TEXT]
        else:
            value = [_NUMBER] if first[0] in ".0123456789" else scope.get(first, [])
        name = first
        while waiting and (waiting[-1] == "." or isinstance(waiting[-1], list)):
            step = waiting.pop()
            if isinstance(step, str):
                name = waiting.pop()
                if not (waiting and isinstance(waiting[-1], list) and waiting[-1][0] == "("):
                    value = _members(value, str(name).strip("`"))
            elif step[0] == "[":
                self._read(step[1:], scope)
                value = _members(value, _key(step[1:]))
            elif name in _MACROS:
                body = self._read(step[3:], {**scope, str(step[1]): _members(value)})
                value = value if name == "filter" else [body] if name == "map" else []
            else:
                given = self._read(step[1:], scope)
                value = given if name == "dyn" else []
        return value

    def _compare(self, left: _Value, right: _Value) -> None:
        for paths, literals in ((left, right), (right, left)):
            for path in paths:
                if isinstance(path, tuple):
                    self._kinds.setdefault(path, set()).update(k for k in literals if isinstance(k, str))


def _nested(tokens: Iterator[str]) -> _Tokens:
    held: _Tokens = []
    for token in tokens:
        if token in (")", "]", "}"):
            break
        held.append([token, *_nested(tokens)] if token in ("(", "[", "{") else token)
    return held


def _key(tokens: _Tokens) -> str | int | None:
    if len(tokens) == 1 and isinstance(tokens[0], str) and "\\" not in tokens[0]:
        with suppress(ValueError, SyntaxError):
            return key if isinstance(key := ast.literal_eval(tokens[0]), str | int) else None
    return None


def _members(value: _Value, key: _Step = ...) -> _Value:
    members: _Value = []
    for each in value:
        members += [(*each, key)] if isinstance(each, tuple) else each if isinstance(each, list) else []
    return members


def _found_at(path: Path, value: JsonValue, name: str) -> Iterator[tuple[str, JsonValue]]:
    """What is missing is passed over, as CEL itself fails on that."""
    if not path:
        yield name, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if path[0] in (None, ..., index):
                yield from _found_at(path[1:], item, f"{name}[{index}]")
    elif isinstance(value, dict):
        for key, item in value.items():
            if path[0] in (None, ..., key):
                yield from _found_at(path[1:], key if path[0] is ... else item, f"{name}.{key[:40]}")


_TEXT_VARIABLES = ("action", "asker", "run_id", "requester")
VARIABLES = ("args", *_TEXT_VARIABLES, "now")

NEEDS_CEL = (
    "needs the extra `rules`, whose library has no build for Python 3.15 or Alpine: there, run hilbot on "
    "Python 3.14 with glibc, or from its Dockerfile. Elsewhere, in hilbot's checkout: pip install '.[rules]'"
)

_ZONE = r"""\.\s*get[A-Z]\w+\s*\(\s*("[^"\\]*"|'[^'\\]*')\s*\)"""  # As in getHours("Asia/Tokyo").

# `args`, with the name after it if that is a plain field and not a method.
_ARGUMENT = r"""\bargs\b(?:\.(\w+)\b(?!\s*(?:\(|//))|\[["']([\w -]+)["']\])?"""


@dataclass(frozen=True)
class Doubt:
    """A test that could be neither passed nor failed."""

    why: str


@dataclass(unsafe_hash=True)
class Condition:
    """Raises `ValueError` for text that is no condition, and `ImportError` without the `rules` extra."""

    text: str

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._program = _environment().compile(text)
        except RuntimeError as error:
            raise ValueError(_tidy(str(error))) from None
        if (gives := self._program.return_type().name()) not in ("BOOL", "DYN"):
            raise ValueError(f"it gives a value of type {gives.lower()}, not true or false")
        names = [dotted or quoted for dotted, quoted in re.findall(_ARGUMENT, text)]
        self.reads = frozenset(names) if all(names) else None  # None is all of them.
        self._comparisons = Comparisons(text, _TEXT_VARIABLES)
        tokens = ["", *(found[0] for found in _TOKEN.finditer(text))]
        self.reads_time = any(token == "now" and before != "." for before, token in pairwise(tokens))
        for zone in re.findall(_ZONE, text):
            if _environment().compile(f"timestamp(0).getHours({zone})").eval().type().name() == "ERROR":
                raise ValueError(
                    f"{quoted(zone, str)} is not a time zone that is known here, such as 'Europe/Berlin'"
                )

    def test(self, call: Call) -> bool | Doubt:
        try:
            args = call.values(self.reads)
        except Unreadable as error:
            return Doubt(str(error))
        if mismatch := self._comparisons.mismatch(args):
            return Doubt(mismatch)
        data: dict[str, object] = {
            "args": args,
            "action": call.action or "",
            "asker": call.asker,
            "run_id": call.run_id,
        }
        if self.reads_time and call.at is not None:
            data["now"] = datetime.fromtimestamp(call.at, UTC)
        # With no requester the name is left unbound, so that `requester != "U1"` allows nothing.
        result = self._program.eval(data=data | ({"requester": call.requester} if call.requester else {}))
        if (kind := result.type().name()) == "BOOL":
            return bool(result.value())
        return Doubt(_tidy(str(result.value())) if kind == "ERROR" else "it gave neither true nor false")


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # type: ignore[import-untyped]

    variables = dict.fromkeys(_TEXT_VARIABLES, cel.Type.STRING) | {"now": cel.Type.TIMESTAMP}
    return cel.NewEnv(variables=variables | {"args": cel.Type.Map(cel.Type.STRING, cel.Type.DYN)})


def _tidy(message: str) -> str:
    """The library's first finding, without its status codes and its drawing of the place."""
    first = message.partition("\n")[0]
    first = re.sub(r"^(?:[A-Z_]+: )+| \[[A-Z_]+\]$| \(in container ''\)", "", first)
    return re.sub(r"^<input>:\d+:(\d+): ", r"at character \1, ", first)[:200].rstrip(". ")
