"""Slack's Web API: one error for every way that a call can fail, what to do about each, and retries."""

import asyncio
import copy
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from ...core.errors import HilbotError, SetupError, Unavailable
from ...environment import LOOPBACK_HOSTS
from ...network import network_advice
from ...retry import Backoff, retry

T = TypeVar("T")


# What to do about each refusal of Slack's, in words for whoever set hilbot up.

FIND_ID = "In Slack, open the person's profile and choose More > Copy member ID."

_BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired")
_NEW_TOKEN = "Copy the Bot User OAuth Token from OAuth & Permissions in the app's settings."
# The one argument that these can lack is `team_id`, which only an org-wide token must send.
_NEED_A_WORKSPACE = ("users.conversations", "conversations.list", "usergroups.list", "usergroups.users.list")
_ORG_WIDE = (
    "SLACK_BOT_TOKEN is an org-wide token, with which Slack does not find channels or groups by name. "
    "Install the app in one workspace and use that token, or name channels and people by their ids."
)
_FIXES = {
    "not_in_channel": "The bot is not in {channel}. Type `/invite @hilbot` there.",
    "channel_not_found": "There is no channel {channel} that the bot can see. Check the name. "
    "If it is private, type `/invite @hilbot` there.",
    "is_archived": "The channel {channel} is archived. Unarchive it, or use another.",
    "messages_tab_disabled": "The app's Messages tab is off. Turn it on in its settings, under App Home.",
    "user_disabled": "The bot cannot open {channel}, as that account is deactivated. Ask someone else.",
    "user_not_found": "The bot cannot open {channel}, as nobody in this workspace has that id. " + FIND_ID,
    "cannot_dm_bot": "The bot cannot open {channel}, as that is a bot. Give a person's member id.",
    **dict.fromkeys(
        ("plan_upgrade_required", "paid_teams_only"),
        "User groups need a paid Slack plan. Name each approver by member id instead. " + FIND_ID,
    ),
}


def advice_for(method: str, error: str, channel: str) -> str:
    """For an error that will not pass."""
    if method == "apps.connections.open":
        return (
            f"Slack refused SLACK_APP_TOKEN ({error}). Make one with the scope connections:write "
            "under Basic Information > App-Level Tokens, and check that Socket Mode is on."
        )
    if error in _BAD_TOKEN:
        return f"Slack refused SLACK_BOT_TOKEN ({error}). {_NEW_TOKEN}"
    if error == "account_inactive":
        return (
            f"Slack refused SLACK_BOT_TOKEN ({error}), as the app was removed or its bot deactivated. "
            f"Install the app again. {_NEW_TOKEN}"
        )
    if error == "missing_argument" and method in _NEED_A_WORKSPACE:
        fix = _ORG_WIDE
    else:
        fix = _FIXES.get(error, "Slack refused {method} for {channel}. Check the channel's settings.")
    return f"{fix.format(channel=channel, method=method)} (Slack said {error}.)"


# Slack's Web API, with every way that a call can fail turned into one error.

CALL_SECONDS = 10.0

_RATE_LIMITED = ("ratelimited", "rate_limited", "message_limit_exceeded")
# These can come after the call has taken effect.
_UNCERTAIN = ("no_response", "internal_error", "fatal_error", "request_timeout", "service_unavailable")
# Slack did nothing, and its pages say that the cause is internal, or a move that is under way.
_PASSING = (
    "update_failed",
    "fetch_members_failed",
    "external_channel_migrating",
    "team_added_to_org",
    "org_login_required",
)
_LONGEST_EXPLANATION = 500


class SlackFailure(Exception):
    def __init__(self, method: str, error: str, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"{method}: {error}{f' ({detail})' if detail else ''}")
        self.method, self.error, self.detail, self.retry_after = method, error, detail, retry_after
        self.advice: str | None = None

    @property
    def uncertain(self) -> bool:
        return self.error in _UNCERTAIN

    @property
    def transient(self) -> bool:
        return self.uncertain or self.error in _PASSING or self.retry_after is not None

    def for_caller(self, channel: str = "the channel") -> HilbotError:
        if self.retry_after is not None:
            wait = math.ceil(self.retry_after)
            return Unavailable(f"Slack is limiting the rate of {self.method}. Try again in {wait} s.")
        if self.uncertain:
            advice = self.advice or "Check the network and SLACK_API_URL."
            return Unavailable(f"Slack is out of reach ({self}). {advice}")
        if self.transient:
            return Unavailable(f"Slack cannot do that just now ({self}). Try again in a few minutes.")
        if self.error == "missing_scope":
            return missing_scopes([self.detail])
        return SetupError(f"{advice_for(self.method, self.error, channel)} {self.detail}".strip())


def missing_scopes(scopes: list[str]) -> SetupError:
    return SetupError(
        f"The Slack app lacks the scope {', '.join(scopes)}. Add it under OAuth & Permissions "
        "(`hilbot manifest` lists them all), then reinstall the app."
    )


class SlackApi:
    def __init__(self, token: str, base_url: str, template: AsyncWebClient | None = None) -> None:
        # A copy, since a user's client may be in use on another loop.
        self.client = copy.copy(template) if template else AsyncWebClient(token, base_url=base_url)
        self.client.token = token
        self.session = self.client.session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=CALL_SECONDS), trust_env=self.client.trust_env_in_session
        )
        self.client.retry_handlers = []  # The default one sends a post again after a dropped connection.
        host = urlsplit(self.client.base_url).hostname or ""
        if host in LOOPBACK_HOSTS or (template is None and proxy_bypass(host)):
            self.client.proxy = None  # slack_sdk reads HTTPS_PROXY, and ignores NO_PROXY.
        self._blocked_until: dict[str, float] = {}

    async def close(self) -> None:
        await self.session.close()

    async def get(self, method: str, **parameters: Any) -> dict[str, Any]:
        """A read. It honours an earlier Retry-After without calling again."""
        if (left := self._blocked_until.get(method, 0) - time.monotonic()) > 0:
            raise SlackFailure(method, "ratelimited", retry_after=left)
        try:
            call = self.client.api_call(method, http_verb="GET", params=_given(parameters))
            return _body(await self.guard(method, call))
        except SlackFailure as failure:
            if failure.retry_after is not None:
                self._blocked_until[method] = time.monotonic() + failure.retry_after
            raise

    async def post(self, method: str, **body: Any) -> dict[str, Any]:
        return _body(await self.guard(method, self.client.api_call(method, json=_given(body))))

    async def page(
        self, method: str, key: str, cursor: str | None, **parameters: Any
    ) -> tuple[list[Any], str | None]:
        """One page's items, and the cursor of the next if there is one."""
        page = await self.get(method, cursor=cursor, **{"limit": 200, **parameters})
        return page[key], page.get("response_metadata", {}).get("next_cursor") or None

    async def pages(self, method: str, key: str, **parameters: Any) -> list[Any]:
        found, cursor = await self.page(method, key, None, **parameters)
        while cursor:
            more, cursor = await self.page(method, key, cursor, **parameters)
            found += more
        return found

    async def guard(self, method: str, call: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse:
        try:
            return await call
        except SlackApiError as error:
            raise _failure(method, error.response) from None
        except (aiohttp.ClientError, SlackClientError, OSError, ValueError) as error:
            raise self.no_response(method, error) from None

    def no_response(self, method: str, error: Exception) -> SlackFailure:
        failure = SlackFailure(method, "no_response", type(error).__name__)
        failure.advice = network_advice(error, self.client.proxy)
        return failure


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _body(response: AsyncSlackResponse) -> dict[str, Any]:
    assert isinstance(response.data, dict)
    return response.data


def _failure(method: str, response: Any) -> SlackFailure:
    data = getattr(response, "data", None)
    data = data if isinstance(data, dict) else {}
    status = getattr(response, "status_code", None) or getattr(response, "status", 0)
    error = str(data.get("error", ""))
    if status == 429 or error in _RATE_LIMITED:
        headers = {name.lower(): value for name, value in response.headers.items()}
        wait = str(headers.get("retry-after", ""))
        return SlackFailure(
            method, "ratelimited", retry_after=float(wait) if wait.replace(".", "", 1).isdigit() else 1
        )
    if status >= 500 or not error.replace("_", "").isalnum():
        return SlackFailure(method, "no_response", f"HTTP {status}")
    return SlackFailure(method, error, str(data.get("needed") or _explanation(data)))


def _explanation(refusal: dict[str, Any]) -> str:
    """Slack's own account of a bad payload, which points to the block at fault."""
    messages = (refusal.get("response_metadata") or {}).get("messages") or ()
    return "; ".join(str(message).removeprefix("[ERROR] ") for message in messages)[:_LONGEST_EXPLANATION]


# Riding out a brief fault of Slack's, for calls that somebody is waiting on.


async def call_or_explain(
    call: Callable[[], Awaitable[T]], subject: str = "the channel", seconds: float = 5
) -> T:
    """Like `call_within`, but a failure becomes a `HilbotError` that says how to fix it."""
    try:
        return await call_within(call, seconds)
    except SlackFailure as failure:
        raise failure.for_caller(subject) from None


async def call_within(call: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Retry through transient failures, and raise the last one when the time is up."""
    failures = [SlackFailure("the call", "no_response", "timed out")]

    def is_transient(error: Exception) -> bool:
        if isinstance(error, SlackFailure):
            failures.append(error)
        return isinstance(error, SlackFailure) and error.transient

    try:
        async with asyncio.timeout(seconds):
            return await retry(call, is_transient, Backoff())
    except TimeoutError:
        raise failures[-1] from None
