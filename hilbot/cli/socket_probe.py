"""Whether Socket Mode works, and who else is connected."""

from ..slack.client.api import SlackApi
from ..slack.client.identity import check_tokens
from ..slack.client.retrying import call_or_explain
from ..slack.client.socket_mode import Socket


async def count_other_sockets(api: SlackApi, app_token: str | None) -> int:
    """Opens a socket for a moment. Raises a `HilbotError` if Slack refuses or ends it."""
    check_tokens(api.client.token, app_token, socket_mode=True)

    async def leave_to_others(_: object) -> None:
        """With no ack, Slack sends the event again."""

    socket = Socket(api, app_token or "", leave_to_others, on_gap=lambda: None)
    try:
        sockets = await call_or_explain(socket.connect)
        await socket.check()
    finally:
        await socket.close()
    return sockets - 1
