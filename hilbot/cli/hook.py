"""`hilbot hook`: a coding agent's tool calls, decided in Slack. `hook/answer.py` takes each event."""

import asyncio
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..agent.connection.connection import Connection, client_of, connect
from ..agent.outcomes import ClaimedDecision
from ..agent.slack_handler import SlackHandler
from ..core.durations import read_duration
from ..core.errors import HilbotError, InvalidRequest
from ..core.policy import Policy
from ..core.results import Result
from ..hook import receipts
from ..hook.agents import AGENTS
from ..hook.answer import answer, refuse
from ..hook.exchange import GRACE_SECONDS, TOO_LATE, Exchange
from ..hook.options import Options
from .options import (
    Approvers,
    Channel,
    Editable,
    Quorum,
    Requester,
    SessionRunId,
    handler_from,
    import_adapter,
)
from .terminal import ERROR, run, tell


class AgentName(StrEnum):
    claude = "claude"
    codex = "codex"
    gemini = "gemini"


GrantFor = Annotated[str | None, typer.Option(help="Offer “Allow for a while”, for up to a time such as 1h.")]


class _HookGroup(TyperGroup):
    """Bad usage denies the call, as any other error does."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["hook words"] = " ".join(args)
        with _denying_bad_usage(ctx):
            return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        with _denying_bad_usage(ctx):
            if args[0] == "install" and not ctx.meta["hook words"].startswith("install"):
                raise typer.BadParameter("Put the options after `install`.")
            return super().resolve_command(ctx, args)


@contextmanager
def _denying_bad_usage(ctx: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # --help, or a person trying it out.
        if isinstance(error, typer.Exit) or (sys.stdin and sys.stdin.isatty()):
            raise
        words = getattr(error, "format_message", error.__str__)()
        named = re.search(r"--agent[ =](\w+)", ctx.meta["hook words"])
        problem = f"Fix the `hilbot hook` command. {words}"
        raise typer.Exit(refuse(named[1] if named else None, problem)) from None


app = typer.Typer(cls=_HookGroup)


@app.callback(invoke_without_command=True)
def hook(
    context: typer.Context,
    agent: Annotated[AgentName | None, typer.Option(help="Default: whichever the event looks like.")] = None,
    timeout: Annotated[
        str | None,
        typer.Option(help="Default: 9m, or 30s for Gemini CLI. Give the agent's own limit 30 seconds more."),
    ] = None,
    editable: Editable = False,
    channel: Channel = None,
    run_id: SessionRunId = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
    grant_for: GrantFor = None,
    settings: Annotated[
        str | None, typer.Option(help="The file of settings that `install` recorded.", hidden=True)
    ] = None,
) -> None:
    """Decide the tool calls of Claude Code, Codex or Gemini CLI in Slack.

    Reads a PreToolUse, PermissionRequest or BeforeTool event on stdin and prints the decision.
    An error or a time-out denies the call. After a call, it records how the call ended.
    """
    if context.invoked_subcommand:
        return
    people = tuple(approvers or ())
    options = Options(
        agent, timeout, editable, channel, run_id, requester, people, quorum, grant_for, settings
    )
    raise typer.Exit(answer(options, WholeClient))


def _handler_for(options: Options, connection: Connection | None = None) -> SlackHandler:
    channel, run_id, approvers = options.channel, options.run_id, list(options.approvers)
    human = handler_from(
        channel, run_id, options.timeout, options.requester, approvers, options.quorum, connection
    )
    if options.grant_for is not None:
        grant_for = read_duration(options.grant_for, "--grant-for")
        human.policy = replace(human.policy or Policy(), grant_for=grant_for)
    return human


class WholeClient:
    """Implements `answer.Client`."""

    def ask(self, exchange: Exchange, options: Options, effects: dict[str, Any]) -> int:
        adapter = import_adapter("claude.permission")

        async def decide(human: SlackHandler) -> Any:
            try:
                # Sooner than the watchdog, which could not close the card.
                async with asyncio.timeout((human.timeout or 0) + GRACE_SECONDS / 2):
                    return await adapter.decide_hook(
                        human, exchange.event, editable=options.editable, effects=effects
                    )
            except TimeoutError:
                return adapter.failure(TOO_LATE)

        with connect() as connection:  # It closes after the reply.
            try:
                verdict = run(decide(_handler_for(options, connection)))
            except typer.Exit:
                return exchange.fail("The hook was stopped while it waited.")
            if isinstance(approval := verdict.approval, ClaimedDecision):
                receipt = receipts.PendingResult(approval.request_id, approval.token, verdict.message)
                receipts.leave(exchange.event | {"tool_input": verdict.input}, receipt)
            return exchange.reply(verdict)

    def report(self, request_id: str, result: dict[str, Any]) -> None:
        with connect() as connection:
            run(client_of(connection).report_quietly(request_id, Result(**result)))


def _refuse_if_nobody_could_approve(given: Options) -> None:
    """A hook may be installed before its settings are there, or while the server is away."""
    from ..settings import load_settings
    from .team import check_hook, installed_options

    agent = AGENTS[given.agent or ""]
    changes = {name: value for name, value in given._asdict().items() if value != getattr(Options(), name)}
    options = [Options(), *installed_options(agent)][-1]._replace(**changes)
    try:
        run(check_hook(load_settings(), agent, options))
    except InvalidRequest as error:
        raise InvalidRequest(f"Nothing was installed, as nobody could approve. {error}") from None
    except HilbotError as error:
        tell(f"Could not check that someone can approve. Run `hilbot doctor` once this is fixed: {error}")


@app.command()
def install(
    agent: Annotated[AgentName, typer.Option()] = AgentName.claude,
    user: Annotated[bool, typer.Option("--user", help="For all your projects, not just this one.")] = False,
    matcher: Annotated[
        str | None, typer.Option(help="Tool names, such as 'Bash|Edit'. Default: all.")
    ] = None,
    only_prompts: Annotated[
        bool | None,
        typer.Option(
            "--only-prompts/--every-call", help="Ask only where the agent itself would have prompted."
        ),
    ] = None,
    timeout: Annotated[str | None, typer.Option(help="How long a person has. Default: 9m.")] = None,
    editable: Editable = False,
    channel: Channel = None,
    requester: Requester = None,
    approvers: Approvers = None,
    quorum: Quorum = 1,
    grant_for: GrantFor = None,
) -> None:
    """Add the hook to an agent's settings, or repair it. All else in them stays."""
    from ..hook import inspection
    from ..hook.install import install as install_hook

    people = tuple(approvers or ())
    options = Options(agent.value, timeout, editable, channel, None, requester, people, quorum, grant_for)
    _handler_for(options)  # A wrong option is refused now, and not at each call.
    if not inspection.is_matcher(matcher or ""):
        raise InvalidRequest(f"--matcher is {matcher!r}. Write a regular expression, such as 'Bash|Edit'.")
    _refuse_if_nobody_could_approve(options)
    changed = install_hook(AGENTS[agent], options, matcher=matcher, for_user=user, only_prompts=only_prompts)
    print("\n".join(f"Wrote {path}" for path in changed) or "It is installed already.")
    findings = [finding for finding in inspection.inspect_hooks(AGENTS[agent]) if finding[0] != "ok"]
    for _, text in findings:
        tell(text)
    if any(verdict == "FAIL" for verdict, _ in findings):
        raise typer.Exit(ERROR)
