"""A sandbox, with the real slack_sdk client and the real Bolt app pointed at it."""

import asyncio
from collections.abc import AsyncIterator, Iterator

import pytest
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from hilbot.sandbox import Sandbox
from tests.browser import page  # noqa: F401


@pytest.fixture
def slack(monkeypatch: pytest.MonkeyPatch) -> Iterator[Sandbox]:
    # slack_sdk would send even loopback calls to a proxy.
    for name in ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def api(slack: Sandbox) -> AsyncWebClient:
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def events() -> asyncio.Queue:
    """The message events that reach the app. Bolt leaves out the bot's own."""
    return asyncio.Queue()


@pytest.fixture
def app(slack: Sandbox, api: AsyncWebClient, events: asyncio.Queue) -> AsyncApp:
    app = AsyncApp(client=api, signing_secret=slack.signing_secret)

    @app.event("message")
    async def collect(event):
        events.put_nowait(event)

    return app


@pytest.fixture
async def bot(slack: Sandbox, app: AsyncApp) -> AsyncIterator[AsyncApp]:
    """The app, connected over Socket Mode."""
    handler = AsyncSocketModeHandler(app, slack.app_token)
    await handler.connect_async()
    await slack.connected()
    yield app
    await handler.close_async()
