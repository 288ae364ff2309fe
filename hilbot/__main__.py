"""The `hilbot` program. A hook is answered before the slow imports."""

import atexit
import gc
import os
import signal
import sys
from typing import Any


def _hooks_client() -> Any:
    gc.enable()
    from .cli.hook import WholeClient

    return WholeClient()


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not (sys.stdin and sys.stdin.isatty()):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it, too, ends in a denial.
        gc.disable()  # Most hooks are over in a moment, and collecting would only add to it.
        from .hook.answer import answer, refuse
        from .hook.options import read_options

        if (options := read_options(sys.argv[2:])) is not None:
            code = answer(options, _hooks_client)
            if "hilbot.cli" not in sys.modules:  # Only the whole client leaves anything to flush or close.
                os._exit(code)
            gc.freeze()
            sys.exit(code)
        try:
            _hooks_client()
        except (Exception, KeyboardInterrupt) as error:  # Python's own exit code would let the call run.
            sys.exit(refuse(None, f"The hook could not start: {error!r}."))
    # Most objects are made by imports and live to the end, so collecting would only slow each command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    from .cli import main as run_command  # `from . import cli` would load all the public names.

    run_command()


if __name__ == "__main__":
    main()
