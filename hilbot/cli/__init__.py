"""The `hilbot` command. Results go to stdout, and all else to stderr.

Commands import what they need when they run, so that each starts quickly.
"""

import sys
import traceback
from typing import Any

import typer
from typer.core import TyperGroup

from ..core.errors import HilbotError
from . import asking, audit, doctor, frameworks, operating, tokens, trying
from .terminal import ERROR, discard, tell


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
app.command()(trying.demo)
app.command()(trying.sandbox)
app.command()(operating.manifest)
app.command()(doctor.doctor)
app.command()(operating.serve)
app.command()(asking.ask)
app.command()(asking.approve)
app.command()(operating.pending)
app.command()(frameworks.mcp)
app.command(cls=frameworks.HookCommand)(frameworks.hook)
app.add_typer(audit.app, name="audit")
app.add_typer(tokens.app, name="token")


def main() -> None:
    try:
        app(prog_name="hilbot")
    except HilbotError as error:
        tell(f"hilbot: {error}")
        sys.exit(ERROR)
    except Exception:
        traceback.print_exc()
        sys.exit(ERROR)  # Python's own 1 would read as a rejection.
