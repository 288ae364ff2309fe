"""Who may use a gateway over HTTP. Each client asks with its own token, so rules and the audit name it."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from ...agent.connection.connection import Connection, connect
from ...agent.connection.http import Remote
from ...core.errors import SetupError
from ...core.wire import new_id
from ...settings import Settings

# A tool call is checked by the hub each time. For anything else, a revoked token lasts this long.
_TRUSTED_SECONDS = 2.0


@asynccontextmanager
async def admitting(
    settings: Settings, gate_on: Callable[[Connection], Any]
) -> AsyncIterator[Callable[[str], Awaitable[Any]]]:
    """Gives a function from a token to its gate. With no HILBOT_URL, the gateway is its own hilbot server."""
    gates: dict[str, Any] = {}
    checked_at: dict[str, float] = {}
    async with AsyncExitStack() as stack:
        if (url := settings.hilbot_url) is None:
            from ...server.serving import serving

            _, address = await stack.enter_async_context(serving(settings, "127.0.0.1", 0))
            url = f"{address}/"

        async def admit(token: str) -> Any:
            if not (token.isascii() and token.isprintable()) or " " in token:
                raise SetupError("The token holds a space or a stray character. Copy it again.")
            if token not in checked_at or time.monotonic() - checked_at[token] > _TRUSTED_SECONDS:
                async with Remote.opened(url, token) as hub:
                    await hub.changes(new_id(), None, 0)
                checked_at[token] = time.monotonic()
            if token not in gates:
                connection = connect(url=url, token=token)
                gates[token] = gate_on(connection)
                stack.push_async_exit(connection)
                stack.push_async_callback(gates[token].close)
            return gates[token]

        yield admit
