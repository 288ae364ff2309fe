"""`hilbot audit erase` and `hilbot audit prune`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import InvalidRequest, SetupError
from . import terminal


class Joined(Enum):
    ERASE = "erase"
    KEEP = "keep"


def erase(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It stays in the record for good.")],
    runs: Annotated[
        list[str] | None, typer.Option("--run", metavar="ID", help="Erase all of this run's content.")
    ] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option(
            "--containing",
            metavar="TEXT",
            help="Erase every request that holds this, in any case or encoding.",
        ),
    ] = None,
    joined: Annotated[
        Joined | None,
        typer.Option(help="What to do where an address is joined to more, as in case-zoe@example.com."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only show what would go.")] = False,
) -> None:
    """Erase content from the database and from the bot's messages. Exits 1 if some of it had to stay."""
    from ..audit.erasing import erase_everywhere
    from ..core.erasure import Findings, SearchText, Selection
    from ..settings import load_settings
    from .access import opened_store, slack_api, this_operator

    if len([*(runs or ()), *(texts or ())]) != 1 or (runs and not runs[0].strip()):
        raise InvalidRequest("Say what to erase, with one --run ID or one --containing TEXT.")
    for typed in (*(runs or ()), *(texts or ()), reason):
        typed.encode()  # Stray bytes would match nothing, which would pass for a finished erasure.
    text = SearchText(texts[0], takes_joined=joined and joined is Joined.ERASE) if texts else None
    selection = Selection(runs[0] if runs else None, text, findings=Findings(is_preview=not yes))
    if not reason.strip():
        raise InvalidRequest("--reason is empty. Say why, for example with a ticket's number.")
    if text and any(text.matches(reason)):
        raise InvalidRequest("--reason holds the text to be erased, and would keep it for good. Reword it.")
    settings = load_settings()
    slack = (lambda: slack_api(settings)) if settings.slack_bot_token else None
    rules = settings.hilbot_config or Path("hilbot.toml")
    with opened_store(settings) as store, terminal.progress_bar() as progress:
        outcome = erase_everywhere(
            store, selection, this_operator(), reason.strip(), slack, progress, rules=rules, yes=yes
        )
    print("\n".join(outcome.lines()))
    if yes and outcome.unfinished:
        raise typer.Exit(1)


def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
) -> None:
    """Erase from the database all that is older than `keep` in hilbot.toml. Slack is left alone."""
    from ..audit.erasing import prune_database
    from ..policy_file import load_policy_file
    from ..settings import load_settings
    from .access import opened_store, this_operator

    settings = load_settings()
    file = load_policy_file(settings.hilbot_config)
    if file.audit.keep is None:
        raise SetupError(
            f"Nothing says how long to keep records. In {file.path or 'hilbot.toml'}, add a line that reads "
            '[audit], and under it one such as keep = "400d".'
        )
    with opened_store(settings) as store, terminal.progress_bar() as progress:
        outcome = prune_database(store, file.audit.keep, this_operator(), progress, yes=not dry_run)
    print("\n".join(outcome.lines()))
