"""`hilbot stop` and `hilbot resume`: for a run, a token's name, or everything."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import InvalidRequest, NotFound
from ..core.masking import visible
from ..core.wire import MAX_TEXT_BYTES, odd_character
from .terminal import moment, print_table, tell

if TYPE_CHECKING:
    from ..store.transaction import Tx

_SHORTEST_START = 6
_PAUSE_SECONDS = 0.05  # Between a stop's parts, so that a bot that waits for SQLite's lock gets it.

RunArgument = Annotated[
    str | None, typer.Argument(metavar="RUN", help="A run's id, as its cards show it.", show_default=False)
]
RunOption = Annotated[str | None, typer.Option("--run", "--run-id", help="The same as RUN.")]
AskerOption = Annotated[
    str | None,
    typer.Option(
        "--asker",
        "--token",
        help="A token's name, or local for embedded agents. With no run, all of its runs, new ones too.",
    ),
]
Everything = Annotated[bool, typer.Option("--all", help="Every run of every agent, new ones too.")]


def stop(
    run: RunArgument = None,
    run_id: RunOption = None,
    asker: AskerOption = None,
    everything: Everything = False,
    reason: Annotated[str | None, typer.Option(help="Why. The thread and the agent are told.")] = None,
    show: Annotated[bool, typer.Option("--list", help="List the stops in force, and stop nothing.")] = False,
) -> None:
    """Stop a run, a token's runs, or everything. A call that is running is not interrupted."""
    from ..hub import stops as hub_stops
    from ..settings import load_settings
    from ..store import stops
    from .access import opened_store, this_operator

    if show:
        if run or run_id or asker or everything:
            raise InvalidRequest("--list goes by itself, so nothing was stopped.")
        return _list()
    run, by = _chosen_run(run, run_id, asker, everything), this_operator()
    # A command line can carry bytes that are not text, and that must not get in the way of a stop.
    reason = (reason or "").strip().encode(errors="replace")[:MAX_TEXT_BYTES].decode(errors="ignore") or None

    def work(tx: "Tx") -> str:
        scope = _scope(tx, run, asker, takes_start=True)
        if earlier := stops.of_scope(tx, *scope):
            hub_stops.repeat(tx, earlier, by, time.time())
            return f"Nothing changed: {earlier.who} had already stopped {earlier.scope}."
        new = hub_stops.stop(tx, time.time(), *scope, by, reason, time.time())
        return f"Stopped {new.scope}. A call that is running is not interrupted."

    with opened_store(load_settings()) as store:
        tell(visible(store.write(work)))
        while store.write(lambda tx: hub_stops.end_part(tx, time.time())):
            time.sleep(_PAUSE_SECONDS)


def resume(
    run: RunArgument = None,
    run_id: RunOption = None,
    asker: AskerOption = None,
    everything: Everything = False,
) -> None:
    """Lift the stop that was made with the same arguments. Any other stays in force."""
    from ..hub import restores
    from ..hub import stops as hub_stops
    from ..settings import load_settings
    from ..store import stops
    from .access import opened_store, this_operator

    run, by = _chosen_run(run, run_id, asker, everything), this_operator()

    asked_at = time.time()

    def work(tx: "Tx") -> list[str]:
        name, run_id = _scope(tx, run, asker)
        if (own := stops.of_scope(tx, name, run_id)) is None:
            raise NotFound("No stop has exactly that scope. `hilbot stop --list` shows those in force.")
        if own.at >= asked_at and restores.what_to_check(tx, own):
            raise InvalidRequest("The restore was noticed only now, so nothing was lifted. Check that first.")
        hub_stops.resume(tx, time.time(), own, by)
        overlapping = [
            f"Still stopped: {other.scope}, by {other.who}."
            for other in stops.all_in_force(tx)
            if _overlap(other.asker, name) and _overlap(other.run_id, run_id)
        ]
        return [f"Lifted the stop of {own.scope}.", *overlapping]

    with opened_store(load_settings()) as store:
        for line in store.write(work):
            tell(visible(line))


def _overlap(one: str, other: str) -> bool:
    return not one or not other or one == other


def _list() -> None:
    from ..hub import restores
    from ..settings import load_settings
    from ..store import stops
    from .access import opened_store

    with opened_store(load_settings()) as store:
        in_force = store.write(stops.all_in_force)  # Only a write notices a restored backup.
        advice = store.read(lambda tx: [restores.what_to_check(tx, each) for each in in_force])
    if not in_force:
        return tell("Nothing is stopped.")
    print_table(
        ["Since", "Asker", "Run", "By", "Reason"],
        ([moment(s.at), s.asker or "(all)", s.run_id or "(all)", s.who, s.reason or ""] for s in in_force),
    )
    for text in filter(None, advice):
        tell(text)


def _chosen_run(run: str | None, run_id: str | None, asker: str | None, everything: bool) -> str | None:
    # An unset shell variable must not widen `--asker bot "$RUN"` to all of that asker's runs.
    if not all(name.strip() and not odd_character(name) for name in (run, run_id, asker) if name is not None):
        raise InvalidRequest("The run or the asker is empty or has a stray character, so nothing changed.")
    if (run and run_id) or everything == bool(run or run_id or asker):
        raise InvalidRequest("Give a run's id, --asker NAME, or both. Or give --all by itself.")
    return run or run_id


def _scope(tx: "Tx", run: str | None, asker: str | None, *, takes_start: bool = False) -> tuple[str, str]:
    """A name that is not known is refused, since a typo would pass for a stop."""
    from ..core.request import LOCAL_ASKER
    from ..core.stops import ALL
    from ..store import audit_read, runs, stops, tokens

    if asker is not None:
        by_name_or_id = {LOCAL_ASKER: LOCAL_ASKER}
        by_name_or_id |= {name: token.asker for token in tokens.every(tx) for name in (token.id, token.asker)}
        if (asker := by_name_or_id.get(asker)) is None:
            raise NotFound("No token has that name: see `hilbot token list`. Embedded agents are local.")
    if run is None:
        return asker or ALL, ALL
    for name in [asker] if asker else {LOCAL_ASKER, *(token.asker for token in tokens.every(tx))}:
        runs.restore_id(tx, name, run)
    # An erasure by 0.2.0 may have taken the row of a run that is still stopped.
    stopped = {
        stop.asker for stop in stops.all_in_force(tx) if stop.run_id == run and asker in (None, stop.asker)
    }
    askers = sorted({found.asker for found in runs.named(tx, run, asker)} | stopped)
    if not askers and takes_start and len(run) >= _SHORTEST_START:
        return _scope(tx, audit_read.run_starting_with(tx, run) or run, asker)
    if not askers:
        raise NotFound(f"There is no run {run!r}. `hilbot runs` and `hilbot audit list` show runs' ids.")
    if len(askers) > 1:
        raise InvalidRequest(f"{' and '.join(askers)} each have a run {run!r}. Say which with --asker.")
    return askers[0], run
