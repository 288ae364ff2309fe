"""`hilbot grants`: list what people have allowed for a while, and revoke it."""

import json
import time
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InvalidRequest, NotFound
from .terminal import moment, print_table, tell

if TYPE_CHECKING:
    from ..store.transaction import Tx

app = typer.Typer(help="List the grants in force, or revoke them.")

AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON object on a line for each.")]
_PUBLIC = {
    "id",
    "run_id",
    "channel",
    "card",
    "action",
    "scope",
    "by",
    "expires_at",
    "max_uses",
    "uses",
}


@app.callback(invoke_without_command=True)
def _by_default(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_grants(as_json)


@app.command("list")
def list_grants(as_json: AsJson = False) -> None:
    """List the grants in force, the soonest to end first."""
    from ..settings import load_settings
    from ..store import grants
    from .access import opened_store

    with opened_store(load_settings()) as store:
        in_force = [grant for grant in store.read(grants.unended) if grant.expires_at > time.time()]
    if as_json:
        for grant in in_force:
            print(json.dumps(grant.model_dump(mode="json", include=_PUBLIC) | {"owner": grant.asker}))
    elif not in_force:
        tell("No grant is in force.")
    else:
        print_table(
            ["Id", "Until", "Calls", "From", "Asker", "Run", "Allows"],
            (
                [
                    *(grant.id, moment(grant.expires_at)),
                    f"{grant.uses} of {grant.max_uses}" if grant.max_uses else str(grant.uses),
                    *(grant.by.name, grant.asker, grant.run_id),
                    grant.scope.replace("\n", " ", 1).replace("\n", "; "),
                ]
                for grant in in_force
            ),
        )


@app.command()
def revoke(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID", show_default=False)] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every grant in force.")] = False,
) -> None:
    """End grants now. Their threads are told, and the next such call is asked."""
    from ..core.grants import ENDINGS
    from ..hub.grants import end
    from ..settings import load_settings
    from ..store import grants
    from .access import opened_store, this_operator

    if everything == bool(ids):
        raise InvalidRequest("Give ids from `hilbot grants`, or give --all by itself.")
    by = this_operator()

    def work(tx: "Tx") -> list[str]:
        now, lines = time.time(), []
        for name in ids or [grant.id for grant in grants.unended(tx)]:
            if not name.isprintable() or (grant := grants.get(tx, name.strip().lower())) is None:
                raise NotFound(
                    f"There is no grant {name!r}, so none was revoked. `hilbot grants` lists them."
                )
            if grant.ended is None and now < grant.expires_at:
                end(tx, now, grant, "revoked", by)
                lines.append(f"Revoked {grant.id}.")
            else:
                lines.append(f"{grant.id} had already ended. {ENDINGS[grant.ended or 'time']}")
        return lines

    with opened_store(load_settings()) as store:
        tell("\n".join(store.write(work)) or "No grant is in force.")
