"""Getting events and interactions to the bot, by socket or by signed HTTP."""

import asyncio
import hashlib
import hmac
import itertools
import json
import time
from urllib.parse import urlencode

import aiohttp

from ..state.fault_plan import Plan
from ..state.model import APP_ID, BOT_USER_ID, SIGNING_SECRET, TEAM_ID, Json
from ..state.workspace import Workspace
from .sockets import Sockets

ACK_SECONDS = 3
RETRY_DELAYS = (0.1, 1, 5)  # Slack's are about 0, 60 and 300.


class Delivery:
    def __init__(self, workspace: Workspace, sockets: Sockets, plan: Plan) -> None:
        self.urls: tuple[str, ...] = ()
        self._workspace = workspace
        self._sockets = sockets
        self._plan = plan
        self._turns = itertools.count()
        self._tasks: set[asyncio.Task[None]] = set()
        self._session: aiohttp.ClientSession | None = None

    @property
    def receivers(self) -> int:
        return len(self.urls or self._sockets.live)

    def wrap(self, event: Json, *, shared: bool = False) -> Json:
        return {
            "type": "event_callback",
            "team_id": TEAM_ID,
            "api_app_id": APP_ID,
            "event": event,
            "event_id": self._workspace.new_id("Ev"),
            "event_time": int(time.time()),
            "authorizations": [
                {"team_id": TEAM_ID, "user_id": BOT_USER_ID, "is_bot": True, "is_enterprise_install": False}
            ],
            "is_ext_shared_channel": shared,
        }

    def emit(self, wrapped: Json | None) -> asyncio.Future[bool]:
        """Start to deliver an event. The future says whether the first attempt was acknowledged."""
        first: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        if wrapped is None or self._plan.drops_events:
            first.set_result(False)
        else:
            task = asyncio.create_task(self._persist(wrapped, first))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return first

    async def redeliver(self, wrapped: Json) -> bool:
        return await self.send("events_api", wrapped, retry=1) is not None

    async def send(self, kind: str, payload: Json, *, retry: int = 0) -> Json | None:
        """One attempt. Returns the ack's payload, or None if there was no ack in time."""
        try:
            async with asyncio.timeout(ACK_SECONDS):
                if self.urls:
                    return await self._post(kind, payload, retry)
                return await self._sockets.send(_envelope(kind, payload, retry))
        except (TimeoutError, aiohttp.ClientError):
            return None

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._session:
            await self._session.close()

    async def _persist(self, wrapped: Json, first: asyncio.Future[bool]) -> None:
        acknowledged = await self.send("events_api", wrapped) is not None
        if not first.done():
            first.set_result(acknowledged)
        if acknowledged and not self._plan.redelivers():
            return
        for retry, delay in enumerate(RETRY_DELAYS, 1):
            await asyncio.sleep(delay)
            if self._plan.drops_events or await self.send("events_api", wrapped, retry=retry) is not None:
                return

    async def _post(self, kind: str, payload: Json, retry: int) -> Json | None:
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            form = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(form), "application/x-www-form-urlencoded"
        headers = {"Content-Type": content_type, **_signature(body)}
        if retry:
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        self._session = self._session or aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        url = self.urls[next(self._turns) % len(self.urls)]
        async with self._session.post(url, data=body, headers=headers, allow_redirects=False) as response:
            answer = await response.text(errors="replace")
        if not 200 <= response.status < 300:
            declines_retries = kind == "events_api" and response.headers.get("X-Slack-No-Retry") == "1"
            return {} if declines_retries else None
        try:
            return dict(json.loads(answer))
        except (ValueError, TypeError):
            return {"text": answer} if answer else {}


def _envelope(kind: str, payload: Json, retry: int) -> Json:
    envelope = {"type": kind, "payload": payload, "accepts_response_payload": kind != "events_api"}
    if kind == "events_api":
        envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
    return envelope


def _signature(body: str) -> dict[str, str]:
    now = str(int(time.time()))
    digest = hmac.new(SIGNING_SECRET.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256).hexdigest()
    return {"X-Slack-Request-Timestamp": now, "X-Slack-Signature": f"v0={digest}"}
