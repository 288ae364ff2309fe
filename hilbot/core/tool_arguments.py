"""Reads the arguments of a typed tool call. They are parsed as literals, and nothing is evaluated."""

import ast
import inspect
import re
import warnings
from itertools import accumulate
from typing import Any

_LONGEST_PARSED = 20_000  # Python's parser can exhaust the stack on very large input.
_JSON_WORDS = {"true": True, "false": False, "null": None}
# Straight-quoted strings are matched too, so that curly quotes inside them are left as text.
# Their closing quote is optional, or an unclosed string would be scanned again from each quote in it.
_QUOTED = re.compile(
    r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
    r"|[“”](?P<double>[^“”]*+)[“”]|‘(?P<single>(?:[^‘’]|’(?=\w))*+)’"
)
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "str": ((str,), "text in quotes"),
    "int": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
    "bool": ((bool,), "True or False"),
}
_GATHERING = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)

Arguments = tuple[list[Any], dict[str, Any]]


def read_arguments(raw: str, signature: inspect.Signature) -> Arguments:
    """Positional and named arguments that fit `signature`, or a `ValueError` worded for the person."""
    raw = raw.strip()
    sole = _sole_parameter(signature)
    arguments = _literals(raw)
    if sole and (arguments is None or _is_unquoted_text(arguments, sole)):
        arguments = _bare_text(raw, sole, signature)
    if arguments is None:
        raise ValueError(
            'The arguments must be plain values with commas between them, such as 2, "some text" or b=[1, 2].'
        )
    _check(arguments, signature)
    return arguments


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node


def _literals(raw: str) -> Arguments | None:
    if len(raw) > _LONGEST_PARSED:
        return None
    source = f"call({_QUOTED.sub(_straightened, raw)})"
    try:
        with warnings.catch_warnings(action="ignore"):  # A path such as "C:\dir" has unknown escapes.
            call = _JsonWords().visit(ast.parse(source, mode="eval").body)
        is_one_call = isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
        if not is_one_call or ast.get_source_segment(source, call) != source:
            return None
        args = [ast.literal_eval(node) for node in call.args]
        kwargs = {named.arg: ast.literal_eval(named.value) for named in call.keywords if named.arg}
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return None
    return (args, kwargs) if len(kwargs) == len(call.keywords) and ... not in args else None


def _straightened(quoted: re.Match[str]) -> str:
    return repr(quoted[quoted.lastgroup]) if quoted.lastgroup else quoted[0]


def _sole_parameter(signature: inspect.Signature) -> inspect.Parameter | None:
    named = [parameter for parameter in signature.parameters.values() if parameter.kind not in _GATHERING]
    required = [parameter for parameter in named if parameter.default is parameter.empty] or named
    return required[0] if len(required) == 1 else None


def _type_name(parameter: inspect.Parameter) -> str:
    annotation = parameter.annotation  # A string, where annotations are postponed.
    return annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")


def _is_unquoted_text(arguments: Arguments, sole: inspect.Parameter) -> bool:
    """`search(2024)` means the text "2024" to a tool that takes text."""
    args, kwargs = arguments
    return _type_name(sole) == "str" and not kwargs and len(args) == 1 and isinstance(args[0], int | float)


def _bare_text(raw: str, sole: inspect.Parameter, signature: inspect.Signature) -> Arguments | None:
    # In `drop(a) is wrong, use drop(b)`, the first call ended long before the last bracket.
    if any(depth < 0 for depth in accumulate(1 if mark == "(" else -1 for mark in re.findall("[()]", raw))):
        return None
    named = [name for name in re.findall(r"(?:^|,)\s*+(\w++)\s*+=", raw) if name in signature.parameters]
    if named == [sole.name] and raw.partition("=")[0].strip() == sole.name:
        raw = raw.partition("=")[2].strip()
    elif named:  # `search(AI news, limit=3)` must not search for the words "limit=3".
        return None
    if sole.kind is sole.POSITIONAL_ONLY or (sole.kind is sole.POSITIONAL_OR_KEYWORD and not named):
        return [raw], {}
    return [], {sole.name: raw}


def _check(arguments: Arguments, signature: inspect.Signature) -> None:
    try:
        bound = signature.bind(*arguments[0], **arguments[1])
    except TypeError as error:
        takes = ", ".join(signature.parameters) or "no arguments"
        raise ValueError(f"That does not fit the tool: {error}. It takes {takes}.") from None
    for name, value in bound.arguments.items():
        parameter = signature.parameters[name]
        if parameter.kind in _GATHERING or value is parameter.default or _type_name(parameter) not in _TYPES:
            continue
        allowed, wording = _TYPES[_type_name(parameter)]
        if type(value) not in allowed:
            raise ValueError(f"{name} must be {wording}.")
