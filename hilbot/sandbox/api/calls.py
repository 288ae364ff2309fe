"""The log of what the bot asked of Slack."""

from dataclasses import dataclass

from ..state.model import Json


@dataclass(frozen=True)
class Call:
    """One Web API call that the bot made, as listed in `Sandbox.calls`.

    Attributes:
        method: The method's name, such as `chat.postMessage`.
        arguments: What the bot sent.
        time: When the call was made.
        result: What Slack answered, even if a fault kept that from the bot.
        status: The HTTP status.
    """

    method: str
    arguments: Json
    time: float
    result: Json
    status: int = 200
