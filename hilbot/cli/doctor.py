"""`hilbot doctor`."""

import typer

from .terminal import ERROR, run


def doctor() -> None:
    """Check the tokens, scopes, channel, policies, database, socket and hooks. It posts nothing."""
    from ..hook.agents import AGENTS
    from ..hook.inspection import inspect_hooks
    from ..settings import load_settings
    from .doctor_checks import Checks

    checks = Checks(load_settings())
    for agent in AGENTS.values():
        for verdict, finding in inspect_hooks(agent):
            checks.report(verdict, "Hook", finding)
    run(checks.run())
    if checks.failed:
        raise typer.Exit(ERROR)
