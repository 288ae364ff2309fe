"""How a request ended, as agent code sees it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")

Outcome = Literal["answered", "approved", "rejected", "timed_out", "withdrawn"]
RequestKind = Literal["question", "approval", "form", "supervision"]


@dataclass(frozen=True, kw_only=True)
class Decision(Generic[T]):
    kind: RequestKind
    outcome: Outcome
    decided_at: datetime
    request_id: str
    value: T | None = None
    arguments: dict[str, Any] | None = None
    edited: bool = False
    comment: str | None = None
    by: tuple[str, ...] = ()
    replayed: bool = False
    permalink: str | None = None

    @property
    def approved(self) -> bool:
        return self.outcome == "approved"

    def __bool__(self) -> bool:
        # `if await human.ask("Delete?", ["yes", "no"])` would otherwise be true for "no".
        if self.kind != "approval":
            raise TypeError(f"The decision on a {self.kind} is not true or false. Read .value or .outcome.")
        return self.approved

    def __repr__(self) -> str:
        # Arguments and answers may hold real secrets, and decisions end up in logs.
        return f"Decision({self.kind}, {self.outcome}, by={self.by}, request_id={self.request_id!r})"
