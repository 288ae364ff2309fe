"""The hub over HTTP. Implements `Backend`."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from io import BytesIO
from typing import Self
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from pydantic import BaseModel

from ...core.errors import HilbotError, SetupError, Unavailable, error_for
from ...core.files import FileInfo
from ...core.protocol import (
    Changes,
    Check,
    NewRequest,
    Rehearsal,
    Remark,
    ReportedDecision,
    RequestState,
    RunState,
    Withdrawal,
)
from ...core.results import Claim, Result
from ...environment import LOOPBACK_HOSTS
from ...network import network_advice

_BYTES = "application/octet-stream"
_CALL_SECONDS = 30
_FILE_SECONDS = 90
_POLL_MARGIN_SECONDS = 10  # Short, so that a frozen replica is left before the lease runs out.


class Remote:
    def __init__(self, url: str, session: aiohttp.ClientSession) -> None:
        self._url = url
        self._session = session
        self._has_answered = False

    @classmethod
    @asynccontextmanager
    async def opened(cls, url: str, token: str | None) -> AsyncIterator[Self]:
        if not token:
            raise SetupError("HILBOT_TOKEN is not set. On the server, `hilbot token create NAME` makes one.")
        async with aiohttp.ClientSession(
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            trust_env=urlsplit(url).hostname not in LOOPBACK_HOSTS,
        ) as session:
            yield cls(url, session)

    async def open(self, new: NewRequest) -> RequestState:
        return await self._state("POST", "v1/requests", new)

    async def withdraw(self, request_id: str) -> RequestState:
        return await self._state("DELETE", f"v1/requests/{request_id}")

    async def withdraw_key(self, withdrawal: Withdrawal) -> RequestState:
        return await self._state("POST", "v1/withdrawals", withdrawal)

    async def say(self, remark: Remark) -> None:
        await self._call("POST", "v1/remarks", remark)

    async def put_file(self, run_id: str, name: str, content: bytes) -> FileInfo:
        path = f"v1/files?{urlencode({'run_id': run_id, 'name': name})}"
        return FileInfo.model_validate_json(await self._call("POST", path, content, wait=_FILE_SECONDS))

    async def get_file(self, request_id: str, sha256: str) -> bytes:
        return await self._call("GET", f"v1/requests/{request_id}/files/{sha256}", wait=_FILE_SECONDS)

    async def record(self, decision: ReportedDecision) -> None:
        await self._call("POST", "v1/reports", decision)

    async def check(self, check: Check) -> RunState:
        return RunState.model_validate_json(await self._call("POST", "v1/checks", check))

    async def rehearse(self, rehearsal: Rehearsal) -> None:
        await self._call("POST", "v1/rehearsals", rehearsal)

    async def claim(self, request_id: str, claim: Claim) -> RequestState:
        return await self._state("POST", f"v1/requests/{request_id}/claim", claim)

    async def report(self, request_id: str, result: Result) -> RequestState:
        return await self._state("POST", f"v1/requests/{request_id}/result", result)

    async def changes(self, lease: str, cursor: int | None, wait: float) -> Changes:
        query = "" if cursor is None else f"?cursor={cursor}&wait={wait}"
        return Changes.model_validate_json(await self._call("GET", f"v1/leases/{lease}{query}", wait=wait))

    async def release(self, lease: str) -> None:
        await self._call("DELETE", f"v1/leases/{lease}")

    async def check_ready(self) -> None:
        await self._call("GET", "readyz")

    async def _state(self, method: str, path: str, body: BaseModel | None = None) -> RequestState:
        return RequestState.model_validate_json(await self._call(method, path, body))

    async def _call(
        self, method: str, path: str, body: BaseModel | bytes | None = None, wait: float = 0
    ) -> bytes:
        try:
            async with self._session.request(
                method,
                self._url + path,
                data=BytesIO(body) if isinstance(body, bytes) else body and body.model_dump_json().encode(),
                headers={"Content-Type": _BYTES} if isinstance(body, bytes) else None,
                timeout=aiohttp.ClientTimeout(
                    total=wait + _POLL_MARGIN_SECONDS if wait else _CALL_SECONDS, sock_connect=5
                ),
                allow_redirects=False,
            ) as response:
                content = await response.read()
        except (aiohttp.ClientError, OSError) as error:
            address = urlsplit(self._url)
            is_proxied = self._session.trust_env and not proxy_bypass(address.hostname or "")
            advice = network_advice(error, getproxies().get(address.scheme) if is_proxied else None)
            raise Unavailable(
                f"The hilbot server at {self._url} is out of reach ({type(error).__name__}). "
                + (advice or "Check HILBOT_URL, and that `hilbot serve` is running.")
            ) from None
        expected = _BYTES if "/files/" in path.partition("?")[0] else "application/json"
        if response.status == 204 or (response.status == 200 and response.content_type == expected):
            self._has_answered = True
            return content
        raise self._error(response.status, content)

    def _error(self, status: int, content: bytes) -> HilbotError:
        try:
            error = json.loads(content)["error"]
            return error_for(error["code"], error["message"])
        except (ValueError, LookupError, TypeError):  # A proxy's answer, or another program's.
            may_pass = self._has_answered or status >= 500 or status in (408, 429)
            kind = Unavailable if may_pass else SetupError
            return kind(f"{self._url} answered HTTP {status}, and not as hilbot does. Check HILBOT_URL.")
