"""`hilbot sandbox`: a local stand-in for Slack."""

import asyncio
import os
import shlex
import sys
import tempfile
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import SetupError
from .terminal import run, tell

Port = Annotated[int, typer.Option(min=0, max=65535, help="The sandbox's port. 0 picks a free one.")]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser, when run from a terminal.")]


def sandbox(port: Port = 0, browser: Browser = True) -> None:
    """Run a stand-in for Slack on loopback, and print the environment that points an agent at it."""
    with running_sandbox(port, browser, print_url=False) as environment:
        del environment["HILBOT_CONFIG"]  # Trying out a hilbot.toml is one use of a sandbox.
        tell("Paste this into the agent's shell. Ctrl-C stops the sandbox and deletes its database.\n")
        exports = (f"export {name}={shlex.quote(value)}" for name, value in environment.items())
        print("unset HILBOT_URL", *exports, sep="\n", flush=True)
        run(asyncio.Event().wait(), on_signal=0)


@contextmanager
def running_sandbox(port: int, browser: bool, *, print_url: bool = True) -> Iterator[dict[str, str]]:
    from ..sandbox import Sandbox
    from ..settings import isolated_environment

    with ExitStack() as stack:
        try:
            slack = stack.enter_context(Sandbox(port))
        except OSError:
            raise SetupError(
                f"Port {port} is in use or not allowed. Choose another, or leave out --port."
            ) from None
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hilbot-"))
        print(f"The sandbox is at {slack.url}", file=sys.stdout if print_url else sys.stderr, flush=True)
        # With no screen, a text browser would take over this terminal.
        has_screen = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if browser and has_screen and sys.stderr.isatty():
            webbrowser.open(slack.url)
        yield slack.env | isolated_environment(Path(folder))
