"""The `hilbot` command. Results go to stdout, and all else to stderr.

Only the command that is run is imported, and it imports what it needs late, so that each starts quickly.
"""

import io
import sys
import traceback
from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..core.errors import HilbotError, Pending
from .terminal import ERROR, PENDING, discard, tell

# Each command's module, which has a function of the command's name, or else a group of commands as `app`.
_MODULES = {
    **{name: name for name in ("demo", "sandbox")},
    **dict.fromkeys(("manifest", "doctor"), "doctor"),
    "serve": "serve",
    "runs": "runs",
    **dict.fromkeys(("ask", "approve"), "ask"),
    **dict.fromkeys(("pending", "cancel", "reassign"), "requests"),
    **dict.fromkeys(("stop", "resume"), "stops"),
    **{name: name for name in ("mcp", "gateway", "hook", "audit", "grants", "policy", "token")},
}


def _keep_summaries_whole(group: Any) -> None:
    """A list of commands would cut each one's first sentence to fit a line. One that is given is wrapped."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = command.get_short_help_str(limit=sys.maxsize)
        _keep_summaries_whole(command)


class _Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _keep_summaries_whole(self)

    def invoke(self, ctx: Any) -> Any:
        """Typer would exit 1 for a result that nobody read, and 1 means a rejection."""
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            discard(sys.stdout)
            raise typer.Exit(ERROR) from None
        return result


@cache
def _app_with(*commands: str) -> typer.Typer:
    app = typer.Typer(
        cls=_Commands,
        callback=_global_options,
        help="The way an AI agent asks a person, in Slack.",
        no_args_is_help=True,
        add_completion=False,
        context_settings={"max_content_width": 120},
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Typer's rich help shows each flag as if it took a `<bool>`.
    )
    for name in commands:
        module = import_module(f".{_MODULES[name]}", __name__)
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def __getattr__(name: str) -> typer.Typer:
    """`app` has every command."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _app_with(*_MODULES)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hilbot {version('hilbot')}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # The locale's own encoding may lack people's characters.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        named = [word for word in sys.argv[1:2] if word in _MODULES]
        needed = named if named or sys.argv[1:] == ["--version"] else _MODULES
        _app_with(*needed)(prog_name="hilbot")
    except HilbotError as error:
        tell(f"hilbot: {error}")
        sys.exit(PENDING if isinstance(error, Pending) else ERROR)
    except UnicodeEncodeError as error:  # Python keeps an argument's stray bytes until they are stored.
        tell(f"hilbot: {error.object[:80]!a} is not UTF-8 text. Type it again, in a UTF-8 locale.")
        sys.exit(ERROR)
    except Exception:
        traceback.print_exc()
        sys.exit(ERROR)  # Python's own 1 would read as a rejection.
