"""A call that people have rejected before in its run."""

from pydantic import BaseModel

from .people import Who

# With this many rejections behind it, a call is being asked for the third time.
_TOO_MANY = 2

_STOP_ASKING = (
    "This same call was already rejected {count} times in this run. Do not ask for it again: "
    "do something else, or say that it cannot be done."
)


class Rejection(BaseModel):
    card: int
    by: list[Who]
    comment: str | None


class Repeat(BaseModel):
    """The call's rejections since it was last approved, as they stood when it was asked for again."""

    count: int
    latest: list[Rejection]  # Newest first.
    is_certain: bool  # False if the calls may differ in a value that is masked or omitted.

    @property
    def is_excessive(self) -> bool:
        """Whether its card stays out of the channel, and the model is told to stop."""
        return self.is_certain and self.count >= _TOO_MANY

    @property
    def advice(self) -> str | None:
        return _STOP_ASKING.format(count=self.count) if self.is_excessive else None
