"""An approval that was not claimed while it held."""

from .change import Change
from .decision import Outcome
from .durations import seconds
from .request import Request

TOO_LATE = "The approval was not used in the time that its policy allows."
GRANT_ENDED = "The grant that approved it ended before it was used."


def is_too_late(request: Request, now: float) -> bool:
    limits = [limit for each in request.policies or request.would_ask if (limit := seconds(each.use_within))]
    return request.ending is not None and bool(limits) and now > request.ending.at + min(limits)


def has_lapsed(request: Request) -> bool:
    return request.ending is not None and request.ending.lapsed


def lapse(change: Change, why: str, outcome: Outcome = "timed_out") -> None:
    """The decision to approve stays in the record."""
    change.record("HIL_EXECUTION", "lapsed", detail=why)
    change.end(outcome, slack_time=change.request.closed, comment=why, lapsed=True)
