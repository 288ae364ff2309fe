"""How each parameter of a guarded function is treated: shown, revealed, omitted, or fixed by a partial."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from ...core.errors import InvalidRequest
from .contexts import declared_contexts
from .receivers import bound_receiver, is_receiver, token_of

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
