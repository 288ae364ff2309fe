"""The short way through `hilbot hook`: a call that the server's rules allow, and the report of its end.

It decides nothing. It offers the server the request that the full command would make, by a route that stores
nothing unless it approves. Whatever else comes of that, errors included, is left to the full command.
"""

import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any
from urllib import request as http
from urllib.parse import urlsplit

from ..core.durations import read_duration
from ..core.masking import holds_mask, mask, names_of_secrets
from ..environment import LOOPBACK_HOSTS, settings_named
from . import receipts
from .agents import Event
from .claude_protocol import protocol
from .exchange import GRACE_SECONDS, Exchange
from .options import Options, read_options

_SERVER_SECONDS = 4
# Masking megabytes can outlast the grace, and deny a call that nobody was asked about. The full command has
# the whole time-out for it.
_MOST_BYTES = 64_000


def answer_quickly(words: Sequence[str]) -> int | None:
    """The exit code. With None, nothing was printed, and stdin can be read again."""
    if (options := read_options(words)) is None:
        return None
    with closing(Exchange(options.agent, GRACE_SECONDS)) as exchange:
        text = sys.stdin.buffer.read()
        sys.stdin = io.TextIOWrapper(io.BytesIO(text))
        with suppress(Exception):  # The full command meets the same fault, and has the words for it.
            exchange.read(text)
            if exchange.is_after_call:
                return _report(exchange)
            if len(text) <= _MOST_BYTES:
                return _allow(exchange, options)
    return None


def deny_for(error: BaseException, words: Sequence[str]) -> int:
    """For when the full command cannot be imported, or a signal comes before it runs."""
    with closing(Exchange((read_options(words) or Options()).agent, GRACE_SECONDS)) as exchange:
        with suppress(Exception):
            exchange.read(sys.stdin.buffer.read())
        if isinstance(error, KeyboardInterrupt):
            return exchange.fail("The hook was stopped.")
        return exchange.fail(f"The hook could not start: {error!r}.")


def _allow(exchange: Exchange, options: Options) -> int | None:
    event, token = exchange.event, os.urandom(16).hex()
    url, secret, channel = settings_named("HILBOT_URL", "HILBOT_TOKEN", "HILBOT_CHANNEL")
    if not url or (new := request_for(event, options, channel or None)) is None:
        return None
    if (state := _post(url, secret, f"v1/allowances?token={token}", new)["request"]) is None:
        return None
    notice = protocol.with_people_notes("", state["decision"]["notes"])
    receipts.leave(event, receipts.PendingResult(state["id"], token, notice))
    return exchange.reply(protocol.Verdict(event["tool_input"], notice))


def request_for(event: Event, options: Options, default_channel: str | None) -> dict[str, Any] | None:
    """None if the call holds a secret, which takes more than masking it: its key needs a slow digest."""
    tool, arguments, reason = event["tool_name"], event["tool_input"], protocol.reason_for(event)
    shown = [arguments, reason]
    if tool == protocol.QUESTION_TOOL or mask(shown) != shown or holds_mask(shown):
        return None
    if names_of_secrets(tool, arguments):
        return None
    policy: dict[str, Any] | None = None
    if options.approvers or options.quorum != 1 or options.grant_for:
        grant_for = options.grant_for and read_duration(options.grant_for, "--grant-for")
        policy = {"approvers": options.approvers, "quorum": options.quorum, "grant_for": grant_for}
    content = {"action": tool, "arguments": arguments, "reason": reason, "editable": options.editable}
    return {
        "run": {
            "id": options.run_id or protocol.name_from(event["session_id"]),
            "channel": options.channel or default_channel,
            "requester": options.requester,
        },
        "content": {"kind": "approval", **content},
        "key": protocol.key_for(event.get("tool_use_id"), tool, arguments, reason, options.editable),
        "timeout": options.timeout and read_duration(options.timeout, "--timeout"),
        "policy": policy,
        "takes_notes": protocol.takes_notes(event),
        "will_claim": True,
    }


def _report(exchange: Exchange) -> int | None:
    if (receipt := receipts.find(exchange.event)) is None:
        return exchange.end(None)
    url, secret = settings_named("HILBOT_URL", "HILBOT_TOKEN")
    if not url:
        return None
    result = receipt.result(exchange.agent.ending(exchange.event))
    _post(url, secret, f"v1/requests/{receipt.request_id}/result", result)
    receipts.discard(exchange.event)
    return exchange.end(exchange.agent.after_reply(receipt.notice))


def _post(url: str, secret: str, path: str, body: dict[str, Any]) -> Any:
    # Built by hand, so that it follows no redirect and loads no certificates for plain HTTP.
    opener, address = http.OpenerDirector(), urlsplit(url)
    opener.add_handler(http.HTTPSHandler() if address.scheme == "https" else http.HTTPHandler())
    if address.hostname not in LOOPBACK_HOSTS:
        opener.add_handler(http.ProxyHandler())
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
    call = http.Request(f"{url.rstrip('/')}/{path}", json.dumps(body, allow_nan=False).encode(), headers)
    with opener.open(call, timeout=_SERVER_SECONDS) as response:
        if response.status != 200:
            raise ConnectionError(response.status)
        return json.load(response)
