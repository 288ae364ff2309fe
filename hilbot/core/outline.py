"""As much of an open request as it takes to say whose list it is on, and where in it."""

import math
from dataclasses import dataclass
from typing import Self

from .policy.access import Audience
from .request import Request


@dataclass(frozen=True, slots=True)
class Outline:
    """It only sorts requests into lists. Whoever acts on one is checked against the request itself."""

    id: str
    version: int
    order: tuple[float, float]  # The soonest deadline first, and then the oldest.
    audience: Audience

    @classmethod
    def of(cls, request: Request) -> Self:
        audience = Audience.of(request)
        deadline = math.inf if request.deadline is None else request.deadline
        return cls(request.id, request.version, (deadline, request.opened_at), audience)
