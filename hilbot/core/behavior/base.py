"""What each kind of request must say about how it changes."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ..actions import Action, Attempt
from ..change import Change
from ..errors import InvalidRequest
from ..kinds.base import Kind
from ..request import Request
from ..results import Claim, Result

K = TypeVar("K", bound=Kind)

NOT_CLAIMABLE = "Only an approved request can be claimed. Wait for its decision."
NOT_CLAIMED = "This token has not claimed the approval. Claim it before the call runs."


class Behavior(ABC, Generic[K]):
    def __init__(self, content: K) -> None:
        self.content = content

    @abstractmethod
    def offers(self, action: Action, request: Request) -> bool:
        """Whether the card has such a control. Nothing else reaches `apply`."""

    @abstractmethod
    def apply(self, change: Change, attempt: Attempt) -> None:
        """Carry out an offered action of a person who has passed the access check."""

    def was_shown(self, request: Request) -> bool:
        return request.card.first_shown is not None

    def time_out(self, change: Change) -> None:
        """The deadline has passed, and people had the chance to answer."""
        change.time_out()

    def abandon(self, change: Change) -> None:
        """The request is being withdrawn."""

    def claim(self, change: Change, claim: Claim) -> None:
        raise InvalidRequest(NOT_CLAIMABLE)

    def report(self, change: Change, result: Result) -> None:
        raise InvalidRequest(NOT_CLAIMED)
