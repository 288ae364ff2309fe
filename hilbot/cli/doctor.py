"""`hilbot doctor`."""

import typer

from .terminal import ERROR, run


def doctor() -> None:
    """Check the tokens, scopes, channel, policies, database and socket. It posts nothing."""
    from ..settings import load_settings
    from .doctor_checks import Checks

    checks = Checks(load_settings())
    run(checks.run())
    if checks.failed:
        raise typer.Exit(ERROR)
