"""Why Slack ends or refuses a socket, and what to do about it."""

from ...core.errors import HilbotError, SetupError, Unavailable
from .api import SlackFailure

ADVICE = {
    "link_disabled": "Socket Mode is switched off for this app (Slack said link_disabled). Turn it on in the "
    "app's settings, under Socket Mode. To use signed HTTP instead, set SLACK_SIGNING_SECRET and unset "
    "SLACK_APP_TOKEN.",
    "too_many_websockets": "The app already has the 10 sockets that Slack allows (Slack said "
    "too_many_websockets). Stop other processes that use this app, or have them share one `hilbot serve`. "
    "Slack can count a dead process's socket for a while. For more replicas, use signed HTTP.",
}
UNEXPLAINED = (
    "Slack counts {sockets} open sockets for this app, and this database knows of {bots}. Either another "
    "process with its own database shares the Slack app, or Slack still counts a dead connection. Each takes "
    "a share of the clicks and replies. Stop that process, give it its own Slack app, or point both at one "
    "database. If there is none, and `hilbot doctor` goes on saying this, replace the app-level token."
)


class SocketEnded(SlackFailure):
    """Slack sent `disconnect` to a new socket."""

    def __init__(self, reason: str) -> None:
        super().__init__("the socket", "no_response", reason)

    def for_caller(self, channel: str = "the channel") -> HilbotError:
        if self.detail not in ADVICE:
            return Unavailable(
                f"Slack ends each socket as soon as it opens ({self.detail}). Try again later."
            )
        return (SetupError if self.detail == "link_disabled" else Unavailable)(ADVICE[self.detail])
