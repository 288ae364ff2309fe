"""A guarded function's parameters: which are shown, their declared types, and one call's arguments."""

import functools
import hashlib
import inspect
import json
import logging
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from inspect import Parameter
from types import SimpleNamespace
from typing import Annotated, Any, Self, get_type_hints

from pydantic import JsonValue, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from ..core.errors import InvalidRequest
from ..core.kinds.approval import Approval
from ..core.schemas import DECIMAL, Schema, schema_fault
from ..core.wire import checked, describe, new_id
from .values import declared_contexts, is_member, with_menus

log = logging.getLogger("hilbot")


# Tells apart objects that no card shows whole: a method's own, and those that are shown by `repr`.

_tokens: dict[int, str] = {}  # By address, as equal objects may still act on different things.


def token_of(receiver: object) -> str:
    """The same for as long as the object lives. One that cannot be watched gets a new token each time."""
    address, token = id(receiver), new_id()
    if address not in _tokens:
        with suppress(TypeError):
            weakref.finalize(receiver, _tokens.pop, address, None)  # Another object may get its address.
            _tokens.setdefault(address, token)
    return _tokens.get(address, token)


def token_of_all(objects: Iterable[object], shown: JsonValue) -> str:
    """For the objects in one argument. `shown` says where each stands."""
    return hashlib.sha256(json.dumps([shown, *map(token_of, objects)]).encode()).hexdigest()


def bound_receiver(function: Callable[..., Any]) -> object | None:
    """The object that a bound method, a partial or a callable object already has."""
    inner = inspect.unwrap(function, stop=inspect.ismethod)
    if isinstance(inner, functools.partial):
        bound = inspect.signature(inner.func).bind_partial(*inner.args, **inner.keywords).arguments
        given = (value for name, value in [*bound.items()][:1] if is_receiver(name, value))
        return next(given, bound_receiver(inner.func))
    if inspect.isroutine(inner):
        asker = getattr(inner, "__self__", None)  # That of a built-in function is its module.
        return None if inspect.ismodule(asker) else asker
    return None if inspect.isclass(inner) else inner


def is_receiver(name: str, value: object) -> bool:
    """A method must act on its real object, and the object is not one of the call's choices."""
    return name == "self" or (name == "cls" and isinstance(value, type))


# How each parameter of a guarded function is treated: shown, revealed, omitted, or fixed by a partial.

Names = str | Iterable[str]


class Arguments(dict[str, Any]):
    """A call's arguments by name, some of which a `Snapshot` must treat apart."""

    omitted: frozenset[str] = frozenset()
    revealed: frozenset[str] = frozenset()
    fixed: frozenset[str] = frozenset()
    receiver: str | None = None  # A token for a method's object.


@dataclass(frozen=True)
class Parameters:
    signature: inspect.Signature
    omitted: frozenset[str]
    revealed: frozenset[str]
    fixed: Mapping[str, Any]  # What a partial passes that its own signature does not show.
    receiver: object | None  # The object that the function is already bound to.

    @classmethod
    def of(cls, function: Callable[..., Any], omit: frozenset[str], reveal: frozenset[str]) -> Self:
        signature, fixed = inspect.signature(function), _fixed_by_partials(function)
        parameters = signature.parameters
        if both := omit & reveal:
            raise InvalidRequest(f"{min(both)!r} is in both omit and reveal. Keep it in one.")
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            check_names("omit", omit, [*fixed, *parameters])
            check_names("reveal", reveal, [*fixed, *parameters])
        return cls(
            signature, omit | declared_contexts(innermost(function)), reveal, fixed, bound_receiver(function)
        )

    def arguments(self, given: Mapping[str, Any], receiver: object | None) -> Arguments:
        # A partial's *args and the call's own share a name, and neither may hide the other.
        fixed = {f"{name} (fixed)" if name in given else name: value for name, value in self.fixed.items()}
        arguments = Arguments({**fixed, **given})
        arguments.fixed = frozenset(fixed)
        arguments.omitted = frozenset(n for n in arguments if n.removesuffix(" (fixed)") in self.omitted)
        arguments.revealed = frozenset(n for n in arguments if n.removesuffix(" (fixed)") in self.revealed)
        receiver = self.receiver if receiver is None else receiver
        arguments.receiver = None if receiver is None else token_of(receiver)
        return arguments


def names_in(option: str, given: Names) -> frozenset[str]:
    names = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    if not all(isinstance(name, str) for name in names):
        raise InvalidRequest(f'{option} takes the names of arguments, such as {option}=["token"].')
    return frozenset(names)


def check_names(option: str, names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    if unknown := set(names).difference(known):
        raise InvalidRequest(
            f"{option} names {min(unknown)!r}, which the call does not have. "
            f"Its arguments are: {', '.join(known[:50]) or 'none'}."
        )


def innermost(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function under any partials and wrappers."""
    inner: Callable[..., Any] = inspect.unwrap(function)
    return innermost(inner.func) if isinstance(inner, functools.partial) else inner


def _fixed_by_partials(function: Callable[..., Any]) -> dict[str, Any]:
    partial = inspect.unwrap(function)
    if not isinstance(partial, functools.partial):
        return {}
    inner = inspect.signature(partial.func)
    bound = inner.bind_partial(*partial.args, **partial.keywords).arguments
    fixed, outer = _fixed_by_partials(partial.func), inspect.signature(partial).parameters
    for position, (name, value) in enumerate(bound.items()):
        kind = inner.parameters[name].kind
        if kind is inspect.Parameter.VAR_KEYWORD:
            # One that shares its name with a positional parameter may not hide that.
            fixed |= value if bound.keys().isdisjoint(value) else {name: value}
        elif kind is inspect.Parameter.VAR_POSITIONAL:
            fixed[name] = (*fixed.get(name, ()), *value)
        elif name not in outer and (position > 0 or not is_receiver(name, value)):
            fixed[name] = value
    return fixed


# One call of a guarded function, with its arguments by name.

_BY_NAME = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class BoundCall:
    """Raises `TypeError`, as the function would, if the arguments do not fit."""

    def __init__(self, declared: Parameters, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._declared, signature = declared, declared.signature
        self._bound = signature.bind(*args, **kwargs)
        self._bound.apply_defaults()
        self._by_name = dict(self._bound.arguments)
        parameters = list(signature.parameters.values())
        self._receiver = next(
            (p.name for p in parameters[:1] if is_receiver(p.name, self._by_name[p.name])), None
        )
        self._positions = [p.name for p in parameters if p.kind in _BY_POSITION]
        # What `**kwargs` caught is shown name by name, unless one of them would hide a parameter.
        self._spread = next((p.name for p in parameters if p.kind is Parameter.VAR_KEYWORD), None)
        if self._spread and self._by_name.keys().isdisjoint(self._by_name[self._spread]):
            self._by_name |= self._by_name.pop(self._spread)
        else:
            self._spread = None
        self._given = {name: value for name, value in self._by_name.items() if name != self._receiver}
        self._by_name = {**declared.fixed, **self._by_name}

    @property
    def arguments(self) -> Arguments:
        """All that the function gets: positional arguments, defaults, and what a partial has fixed."""
        receiver = self._bound.arguments[self._receiver] if self._receiver else None
        return self._declared.arguments(self._given, receiver)

    def evaluate(self, option: Any) -> Any:
        """An option's value. A function gets the arguments that it names, or else all of them in order."""
        if not callable(option):
            return option
        try:
            parameters = list(inspect.signature(option).parameters.values())
        except ValueError:  # Built-ins such as `str` have none.
            return option(*self._bound.args, **self._bound.kwargs)
        named = [p for p in parameters if p.kind is not Parameter.VAR_KEYWORD]
        if all(p.kind in _BY_NAME and (p.name in self._by_name or p.default is not p.empty) for p in named):
            if len(named) < len(parameters):
                return option(**self._by_name)
            return option(**{p.name: self._by_name[p.name] for p in named if p.name in self._by_name})
        # A `when` that tested another argument than it names could let a call through unasked.
        for parameter, given in zip(named, self._positions, strict=False):
            if parameter.kind in _BY_POSITION and parameter.name != given and parameter.name in self._by_name:
                raise InvalidRequest(
                    f"A policy, when, key or reason function would get {given!r} as {parameter.name!r}. "
                    f"Name its parameters after the call's: {', '.join(self._by_name)}."
                )
        return option(*self._bound.args, **self._bound.kwargs)

    def with_values(self, approved: Mapping[str, Any]) -> "BoundCall":
        """The call that `run` would make. This one is left as it is."""
        values = dict(self._bound.arguments)
        self._put(approved, values)
        bound = inspect.BoundArguments(self._declared.signature, OrderedDict(values))
        return BoundCall(self._declared, bound.args, bound.kwargs)

    def run(self, function: Callable[..., Any], approved: Mapping[str, Any]) -> Any:
        self._put(approved, self._bound.arguments)
        return function(*self._bound.args, **self._bound.kwargs)

    def _put(self, approved: Mapping[str, Any], values: dict[str, Any]) -> None:
        for name in values:
            if name == self._spread:
                values[name] = {keyword: approved[keyword] for keyword in values[name]}
            elif name != self._receiver:
                values[name] = approved[name]


# The types that a tool declares for its arguments, which edits must keep.

_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def with_schema(
    approval: Approval, schema: Mapping[str, Any] | None, members: Mapping[str, Enum]
) -> Approval:
    """Only edits need the schema, so it is not sent where there can be none."""
    if not isinstance(schema, Mapping | None):
        raise InvalidRequest("schema must be a JSON Schema as a dict, such as Model.model_json_schema().")
    if not approval.editable:
        return approval
    if schema is not None and (fault := schema_fault(dict(schema))):
        # It is often someone else's tool, and the call can still be judged and run.
        log.warning(
            "Edits of %s keep each value's type, as its schema is invalid: %s", approval.action, fault
        )
        schema = None
    menus = {name: member for name, member in members.items() if name in approval.arguments}
    if schema is None and not menus:
        return approval
    return checked(Approval, **{**dict(approval), "argument_schema": with_menus(dict(schema or {}), menus)})


class InputSchema(GenerateJsonSchema):
    """A type's JSON Schema, made for choosing a modal's inputs."""

    # A default that has no JSON form, such as a secret, is not shown and still applies.
    ignored_warning_kinds = GenerateJsonSchema.ignored_warning_kinds | {"non-serializable-default"}

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> Schema:
        return {}

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Schema:
        # Pydantic's "number or string" cannot be told from a union of the two.
        keywords = _BOUNDS | {"multiple_of": "multipleOf"}
        limits = {keywords[key]: float(str(limit)) for key, limit in schema.items() if key in keywords}
        if (places := schema.get("decimal_places")) is not None:
            limits.setdefault("multipleOf", float(f"1e-{places}"))
        return {"type": "number", DECIMAL: True, **limits}


class _ArgumentSchema(InputSchema):
    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        return self.generate_inner(schema["schema"])  # A default may be a secret, and no edit needs it.


class DeclaredTypes:
    """A function's annotations. They are read at its first call, when the names in them exist."""

    def __init__(self, function: Callable[..., Any], omitted: frozenset[str]) -> None:
        self._function = innermost(function)
        parameters = inspect.signature(function).parameters
        self._parameters = {name: parameter for name, parameter in parameters.items() if name not in omitted}

    @cached_property
    def schema(self) -> Schema:
        typed = [(name, "validation", adapter) for name, adapter in self._adapters.items()]
        found, definitions = TypeAdapter.json_schemas(typed, schema_generator=_ArgumentSchema)  # type: ignore[arg-type]
        schema: Schema = {"type": "object", "properties": {}, "required": [], **definitions}
        for name, parameter in self._parameters.items():
            entry = found.get((name, "validation"), {})
            if parameter.kind is parameter.VAR_KEYWORD:
                schema["additionalProperties"] = entry
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                schema["properties"][name] = entry
                schema["required"] += [name] * (parameter.default is parameter.empty)
            else:
                schema["properties"][name] = {"type": "array", "items": entry}
        return schema

    def convert(self, patch: Mapping[str, JsonValue], arguments: Mapping[str, Any]) -> dict[str, Any]:
        """`arguments`, with each edited one as its declared type. Raises `ValueError` if a type refuses."""
        converted = dict(arguments)
        spread = next((n for n, p in self._parameters.items() if p.kind is p.VAR_KEYWORD), None)
        for name, edit in patch.items():
            parameter = self._parameters.get(name if name in self._parameters else spread or name)
            if parameter is None or parameter.name not in self._adapters:
                continue
            adapter, held = self._adapters[parameter.name], arguments[name]
            try:
                if parameter.kind is parameter.VAR_POSITIONAL:
                    converted[name] = tuple(_read(adapter, item, item) for item in held)
                else:
                    converted[name] = _read(adapter, edit, held)
            except ValidationError as error:
                raise ValueError(f"{name}: {describe(error)}") from None
        return converted

    @cached_property
    def _adapters(self) -> dict[str, TypeAdapter[Any]]:
        function = self._function
        names = getattr(function, "__globals__", None) or vars(inspect.getmodule(function) or inspect)
        adapters = {}
        for name, parameter in self._parameters.items():
            if parameter.annotation is parameter.empty:
                continue
            # One at a time: a client's class, or a name imported only for type checkers, has no schema.
            with suppress(Exception):
                holder = SimpleNamespace(__annotations__={name: parameter.annotation})
                annotation = get_type_hints(holder, names, include_extras=True)[name]
                if isinstance(parameter.default, FieldInfo):
                    annotation = Annotated[annotation, *parameter.default.metadata, None]
                adapter: TypeAdapter[Any] = TypeAdapter(annotation)
                json.dumps(adapter.json_schema(schema_generator=_ArgumentSchema), allow_nan=False)
                adapters[name] = adapter
        return adapters


def _read(adapter: TypeAdapter[Any], edit: JsonValue, held: object) -> object:
    """The type is there to convert and to refuse. If it only rewrites the value, what was shown runs."""
    if is_member(held):
        adapter.validate_python(held)
        return held
    value = adapter.validate_json(json.dumps(edit))
    if isinstance(value, dict) and isinstance(held, dict) and len(value) != len(held):
        return held
    is_rewritten = type(value) is type(held) and isinstance(value, str | int | float)
    return held if is_rewritten else value
