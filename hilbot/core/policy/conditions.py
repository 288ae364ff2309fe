"""A rule's `when`, which is CEL. The library is loaded by the first condition."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from .call import Call, Unreadable
from .comparisons import Comparisons

VARIABLES = ("args", "action", "asker", "run_id", "requester")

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
        self._comparisons = Comparisons(text, VARIABLES)

    def test(self, call: Call) -> bool | Doubt:
        try:
            args = call.values(self.reads)
        except Unreadable as error:
            return Doubt(str(error))
        if mismatch := self._comparisons.mismatch(args):
            return Doubt(mismatch)
        data = {"args": args, "action": call.action or "", "asker": call.asker, "run_id": call.run_id}
        # With no requester the name is left unbound, so that `requester != "U1"` allows nothing.
        result = self._program.eval(data=data | ({"requester": call.requester} if call.requester else {}))
        if (kind := result.type().name()) == "BOOL":
            return bool(result.value())
        return Doubt(_tidy(str(result.value())) if kind == "ERROR" else "it gave neither true nor false")


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # type: ignore[import-untyped]

    variables = dict.fromkeys(VARIABLES, cel.Type.STRING)
    return cel.NewEnv(variables=variables | {"args": cel.Type.Map(cel.Type.STRING, cel.Type.DYN)})


def _tidy(message: str) -> str:
    """The library's first finding, without its status codes and its drawing of the place."""
    first = message.partition("\n")[0]
    first = re.sub(r"^(?:[A-Z_]+: )+| \[[A-Z_]+\]$| \(in container ''\)", "", first)
    return re.sub(r"^<input>:\d+:(\d+): ", r"at character \1, ", first)[:200].rstrip(". ")
