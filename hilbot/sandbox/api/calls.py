"""The log of what the bot asked of Slack."""

from dataclasses import dataclass

from ..state.model import Json


@dataclass(frozen=True)
class Call:
    """One Web API call. `result` is what Slack answered, even if a fault kept that from the bot."""

    method: str
    arguments: Json
    time: float
    result: Json
    status: int = 200
