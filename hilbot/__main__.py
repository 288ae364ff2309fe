"""The `hilbot` program. A hook gets its first try before the slow imports."""

import signal
import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not sys.stdin.isatty():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it, too, ends in a denial.
        from .hook.quick import answer_quickly, deny_for

        try:
            if (code := answer_quickly(sys.argv[2:])) is not None:
                sys.exit(code)
            from .cli import hook  # noqa: F401
        except (Exception, KeyboardInterrupt) as error:  # Python's own exit code would let the call run.
            sys.exit(deny_for(error, sys.argv[2:]))
    from .cli import main as run_command  # `from . import cli` would load all the public names.

    run_command()


if __name__ == "__main__":
    main()
