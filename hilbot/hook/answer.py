"""What `hilbot hook` does with an event. Start reading here.

Before a call it offers the call to the server's rules, and only if they do not allow it loads what is needed
to ask a person. After a call it reports the end.
"""

import os
import sys
from collections.abc import Callable
from typing import Any, Protocol

from . import receipts, server, settings
from .agents import Event
from .claude_protocol import protocol
from .exchange import GRACE_SECONDS, Exchange
from .options import Options


class Client(Protocol):
    """What takes hilbot's whole client, which is slow to import."""

    def ask(self, exchange: Exchange, options: Options, effects: dict[str, Any]) -> int: ...

    def report(self, request_id: str, result: dict[str, Any]) -> None: ...


def answer(options: Options, client: Callable[[], Client]) -> int:
    """Read the event on stdin, and print the reply. Returns the exit code."""
    return _failing_closed(options.agent, lambda exchange: _answer(exchange, options, client))


def refuse(agent_name: str | None, problem: str) -> int:
    """Deny the call. The event is read only to learn which shape the denial takes."""
    return _failing_closed(agent_name, lambda exchange: exchange.fail(problem), problem)


def _failing_closed(agent_name: str | None, work: Callable[[Exchange], int], problem: str = "") -> int:
    exchange = Exchange(agent_name, GRACE_SECONDS)
    try:
        exchange.read(sys.stdin.buffer.read())
        return work(exchange)
    except (Exception, KeyboardInterrupt) as error:  # Python's own exit code would let the call run.
        return exchange.fail(problem or _words_for(error))
    finally:
        exchange.close()


def _words_for(error: BaseException) -> str:
    from ..core.errors import HilbotError

    if isinstance(error, KeyboardInterrupt):
        return "The hook was stopped."
    if isinstance(error, ImportError):
        return f"The hook could not start: {error!r}."
    return str(error) if isinstance(error, HilbotError) else f"The hook failed with {type(error).__name__}."


def _answer(exchange: Exchange, options: Options, client: Callable[[], Client]) -> int:
    if exchange.is_after_call:
        return _report(exchange, options, client)
    from ..coding import effects_of
    from ..core.durations import read_duration

    event, agent = exchange.event, exchange.agent
    timeout = agent.default_timeout if options.timeout is None else options.timeout
    options = options._replace(timeout=timeout, editable=options.editable and agent.takes_edits(event))
    seconds = read_duration(timeout, "--timeout")
    exchange.end_within(seconds + GRACE_SECONDS)
    found = settings.load(options.settings)
    folder, project = str(event.get("cwd") or ""), agent.project(event)
    effects = effects_of(
        event["tool_name"], agent.judged_input(event), folder, project, protected=found.files
    )

    if found.url and (new := _request_for(event, options, seconds, found.channel, effects)):
        # The id and the token make it safe to repeat, so a slow server is waited for and nobody is asked.
        token = os.urandom(16).hex()
        allowance = server.post(found.url, found.token, f"v1/allowances?token={token}", new)
        if allowance and (state := allowance["request"]) and state["use"]["token"] == token:
            notice = protocol.with_people_notes("", state["decision"]["notes"])
            receipts.leave(event, receipts.PendingResult(state["id"], token, notice))
            return exchange.reply(protocol.Verdict(event["tool_input"], notice))
    return client().ask(exchange, options, effects)


def _request_for(
    event: Event, options: Options, seconds: float, default_channel: str, effects: Any
) -> dict[str, Any] | None:
    """None for a call that holds a secret, whose key needs a slow digest, or that is for a person anyway."""
    from ..core.durations import read_duration
    from ..core.masking import holds_mask, mask, names_of_secrets

    tool, arguments, reason = event["tool_name"], event["tool_input"], protocol.reason_for(event)
    shown = [arguments, reason]
    if tool in protocol.FOR_A_PERSON or mask(shown) != shown or holds_mask(shown):
        return None
    if names_of_secrets(tool, arguments):
        return None
    policy: dict[str, Any] | None = None
    if options.approvers or options.quorum != 1 or options.grant_for is not None:
        grant_for = None if options.grant_for is None else read_duration(options.grant_for, "--grant-for")
        policy = {"approvers": options.approvers, "quorum": options.quorum, "grant_for": grant_for}
    content = {"action": tool, "arguments": arguments, "reason": reason, "editable": options.editable}
    return {
        "id": os.urandom(16).hex(),
        "run": {
            "id": options.run_id or protocol.name_from(event["session_id"]),
            "channel": options.channel or default_channel or None,
            "requester": options.requester,
        },
        "content": {"kind": "approval", **content, "effects": effects},
        "key": protocol.key_for(event.get("tool_use_id"), tool, arguments, reason, options.editable),
        "timeout": seconds,
        "policy": policy,
        "takes_notes": protocol.takes_notes(event),
        "will_claim": True,
    }


def _report(exchange: Exchange, options: Options, client: Callable[[], Client]) -> int:
    if (receipt := receipts.find(exchange.event)) is None:
        return exchange.end(None)
    # The model must hear of an edit or a note, even if the server cannot be told.
    exchange.after_reply = exchange.agent.after_reply(receipt.notice)
    found, result = settings.load(options.settings), receipt.result(exchange.agent.ending(exchange.event))
    path = f"v1/requests/{receipt.request_id}/result"
    if not (found.url and server.post(found.url, found.token, path, result)):
        client().report(receipt.request_id, result)
    receipts.discard(exchange.event)
    return exchange.end(exchange.after_reply)
