"""`hilbot pending`: the requests that are still open."""

from .terminal import moment, print_table, tell


def pending() -> None:
    """List every open request in the database, oldest first."""
    from ..settings import load_settings
    from ..slack.render.cards import summary
    from ..store import requests
    from .access import opened_store

    with opened_store(load_settings()) as store:
        waiting = store.read(requests.all_open)
    if not waiting:
        tell("Nothing is waiting.")
        return
    print_table(
        ["Asked", "Closes", "Asker", "Run", "Kind", "What", "Link"],
        (
            [
                moment(request.opened_at),
                moment(request.deadline),
                request.owner,
                request.run_id,
                request.content.kind,
                summary(request, 100),
                request.permalink or "not in Slack yet",
            ]
            for request in waiting
        ),
    )
