"""`hilbot hook`: Claude Code's permission hooks, decided in Slack."""

import asyncio
import json
import os
import sys
import threading
from contextlib import ExitStack, closing, suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..agent.connection.connection import connect
from ..agent.handlers.slack import SlackHandler
from ..core.durations import read_duration
from ..core.errors import HilbotError, InvalidRequest
from .adapter_import import import_adapter
from .options import Approvers, Channel, Editable, Quorum, Requester, SessionRunId, handler_from
from .terminal import ERROR, run, tell

HOOK_GRACE_SECONDS = 20.0  # Past --timeout, for starting up and for telling Slack.
_TOO_LATE = "The request timed out, and no answer came before the hook's deadline."


class _HookRun:
    """Reads one event and prints one reply, whatever happens.

    Claude Code lets a call go on when its hook crashes or overruns, and for PermissionRequest even when
    it exits with 2. So every failure has to end in a printed denial.
    """

    def __init__(self) -> None:
        self.adapter = import_adapter("claude.permission")
        self._event_name: str | None = None
        self._replying = threading.Lock()
        self._exit_code: int | None = None
        self._watchdog: threading.Timer | None = None
        self.end_within(HOOK_GRACE_SECONDS)

    def end_within(self, seconds: float) -> None:
        """This also bounds a blocked read, a server that never answers, and the last posts to Slack."""
        self.close()
        self._watchdog = threading.Timer(seconds, lambda: os._exit(self.deny(_TOO_LATE)))
        self._watchdog.daemon = True
        self._watchdog.start()

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.cancel()

    def read(self) -> dict[str, Any]:
        try:
            event = json.loads(sys.stdin.buffer.read())
        except (ValueError, RecursionError):
            raise InvalidRequest("The hook's input is not JSON. Claude Code gives it on stdin.") from None
        if not isinstance(event, dict) or event.get("hook_event_name") not in self.adapter.HOOK_EVENTS:
            raise InvalidRequest("This hook is for PreToolUse and PermissionRequest. Remove it from others.")
        self._event_name = event["hook_event_name"]
        return event

    def reply(self, verdict: Any) -> int:
        """Only the first reply counts. Returns the exit code that goes with it."""
        with self._replying:
            if self._exit_code is None:
                line = json.dumps(self.adapter.hook_reply(self._event_name or "PreToolUse", verdict))
                # With the event unknown the reply may not be the right shape, and 2 is the other way to deny.
                self._exit_code = 0 if self._event_name else ERROR
                print(line, flush=True)
                if verdict.input is None:
                    tell(f"hilbot: {verdict.message}")
            return self._exit_code

    def deny(self, problem: str) -> int:
        return self.reply(self.adapter.failure(problem))


class HookCommand(TyperCommand):
    """Bad usage denies the call, as any other error does."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            if isinstance(error, typer.Exit) or sys.stdin.isatty():  # --help, or a person trying it out.
                raise
            words = getattr(error, "format_message", error.__str__)()
            with closing(_HookRun()) as hook_run:
                with suppress(Exception):  # It is read only to learn which shape the denial takes.
                    hook_run.read()
                raise typer.Exit(hook_run.deny(f"Fix the `hilbot hook` command. {words}")) from None


def hook(
    timeout: Annotated[
        str, typer.Option(help="Seconds, or a time such as 30m. Give Claude Code's hook 30 seconds more.")
    ] = "9m",
    editable: Editable = False,
    channel: Channel = None,
    run_id: SessionRunId = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
) -> None:
    """Decide a Claude Code PreToolUse or PermissionRequest hook in Slack.

    Reads the hook's JSON on stdin and prints the decision. An error or a time-out denies the call.
    """

    async def decide(event: dict[str, Any], human: SlackHandler, seconds: float) -> Any:
        try:
            # Sooner than the watchdog, which could not close the card.
            async with asyncio.timeout(seconds + HOOK_GRACE_SECONDS / 2):
                return await hook_run.adapter.decide_hook(human, event, editable=editable)
        except TimeoutError:
            return hook_run.adapter.failure(_TOO_LATE)

    with closing(_HookRun()) as hook_run, ExitStack() as after_the_reply:
        try:
            event = hook_run.read()
            seconds = read_duration(timeout, "--timeout")
            connection = after_the_reply.enter_context(connect())
            human = handler_from(channel, run_id, timeout, requester, approvers, quorum, connection)
            hook_run.end_within(seconds + HOOK_GRACE_SECONDS)
            code = hook_run.reply(run(decide(event, human, seconds)))
        except HilbotError as error:
            code = hook_run.deny(str(error))
        except (typer.Exit, KeyboardInterrupt):
            code = hook_run.deny("The hook was stopped while it waited.")
        except Exception as error:
            code = hook_run.deny(f"The hook failed with {type(error).__name__}.")
    raise typer.Exit(code)
