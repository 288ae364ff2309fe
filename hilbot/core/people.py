"""A person, as the access check sees them and as the record names them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .wire import Output

Standing = Literal["member", "guest", "external", "bot", "deactivated", "lookup_failed", "not_looked_up"]


class Who(Output):
    id: str
    name: str


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    standing: Standing
    # Group id to membership. None means that the look-up failed, and a missing id that none was made.
    groups: Mapping[str, bool | None] = field(default_factory=dict)
    full_name: str | None = None  # Where `name` is a display name that differs from it.

    @property
    def who(self) -> Who:
        return Who(id=self.id, name=self.name)
