"""The `hilbot` command. Results go to stdout, and all else to stderr.

Commands import what they need when they run, so that each starts quickly.
"""

import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..core.errors import HilbotError, Pending
from . import (
    approve,
    ask,
    audit,
    cancel,
    demo,
    doctor,
    erase,
    gateway,
    grants,
    hook,
    manifest,
    mcp,
    pending,
    policy,
    reassign,
    sandbox,
    serve,
    stop,
    token,
)
from .terminal import ERROR, PENDING, discard, tell


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Typer would exit 1 for a result that nobody read, and 1 means a rejection."""
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            discard(sys.stdout)
            raise typer.Exit(ERROR) from None
        return result


app = typer.Typer(
    cls=_Commands,
    help="The way an AI agent asks a person, in Slack.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(sandbox.sandbox)
app.command()(manifest.manifest)
app.command()(doctor.doctor)
app.command()(serve.serve)
app.command()(ask.ask)
app.command()(approve.approve)
app.command()(pending.pending)
app.command()(cancel.cancel)
app.command()(reassign.reassign)
app.command()(stop.stop)
app.command()(stop.resume)
app.command()(mcp.mcp)
app.command()(gateway.gateway)
app.add_typer(hook.app, name="hook")
audit.app.command()(erase.erase)
audit.app.command()(erase.prune)
app.add_typer(audit.app, name="audit")
app.add_typer(grants.app, name="grants")
app.add_typer(policy.app, name="policy")
app.add_typer(token.app, name="token")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hilbot {version('hilbot')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app(prog_name="hilbot")
    except HilbotError as error:
        tell(f"hilbot: {error}")
        sys.exit(PENDING if isinstance(error, Pending) else ERROR)
    except Exception:
        traceback.print_exc()
        sys.exit(ERROR)  # Python's own 1 would read as a rejection.
