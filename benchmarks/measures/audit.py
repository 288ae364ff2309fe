"""The auditor's commands on a long log, by the processor time of the whole process.

A real server records three refunds, and then a run of five guarded calls: four that a rule allows, and one
that a person approves. That run is copied until the log is long. The commands take turns, and the least of
each one's times counts, since noise only adds. For the cost of each record, a command's time on the short log
is taken off. The million are bare repeats of rows, which will do for `list`, as it verifies nothing.
"""

import asyncio
import resource
import secrets
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from hilbot import SlackHandler, connect
from hilbot.settings import isolated_environment
from hilbot.store import audit_write

from ..backfill import copy_run, database_in, repeat_rows
from ..hilbot_setups import HILBOT, drained, opened_store, served_with_rules
from ..plan import Plan
from ..processes import NotMeasured, output_of
from ..report import Row, milliseconds

_RULES = "".join(f'[[allow]]\nname = "{name}"\naction = "{name}"\n' for name in ("refund", "read"))
_TURNS = 3
# Each with something that its output must hold.
_LIST = ("list --action refund", "order=2")
_VERIFY = ("verify", "OK")
_REPORT = ("export --format html", "deploy")
_RUN_REPORT = ("export --format html --run refunds", "refund")


async def measure(plan: Plan) -> AsyncIterator[Row]:
    recorded, run_id, sizes = plan.new_folder(), secrets.token_hex(6), plan.sizes
    await _record(recorded, run_id)
    short, long, huge = (plan.new_folder() for _ in range(3))
    with database_in(recorded) as source, database_in(short) as database:
        source.backup(database)
    with database_in(short) as source, database_in(long) as database:
        source.backup(database)
        copy_run(database, run_id, sizes.audit_records)
    with database_in(long) as source, database_in(huge) as database:
        source.backup(database)
        repeat_rows(database, _length(short), sizes.most_audit_records)

    entrants = [(command, log) for command in (_LIST, _VERIFY, _REPORT) for log in (short, long)]
    entrants += [(_LIST, huge), (_RUN_REPORT, long)]
    taken = [{entrant: await _seconds(*entrant) for entrant in entrants} for _ in range(_TURNS)]
    least = {entrant: min(turn[entrant] for turn in taken) for entrant in entrants}
    shutil.rmtree(huge)

    alone, *beside = (least[_LIST, log] for log in (short, long, huge))
    yield Row.compared(
        f"`audit list --action`, beside {sizes.audit_records:,} and {sizes.most_audit_records:,} records",
        f"{' and '.join(map(milliseconds, beside))} against {milliseconds(alone)}",
        max(beside) / alone,
        1.5,
        "none",
    )
    run, verify = least[_RUN_REPORT, long], least[_VERIFY, long]
    yield Row.compared(
        f"One run's HTML report, among {sizes.audit_records:,} records",
        f"{milliseconds(run)} against {milliseconds(verify)}",
        run / verify,
        1.3,
        "`audit verify`",
    )
    added = _length(long) - _length(short)
    report, verify = ((least[each, long] - least[each, short]) / added for each in (_REPORT, _VERIFY))
    if verify <= 0:
        raise NotMeasured("The time to verify was lost in the noise of starting.")
    yield Row.compared(
        "The whole HTML report, for each record",
        f"{report * 1e6:.0f} µs against {verify * 1e6:.0f} µs",
        report / verify,
        6,
        "`audit verify`",
    )


async def _record(folder: Path, run_id: str) -> None:
    async with (
        served_with_rules(folder, _RULES) as (hilbot, remote),
        connect(url=remote["HILBOT_URL"], token=remote["HILBOT_TOKEN"]) as connection,
    ):

        async def call(run: str, action: str, **arguments: object) -> None:
            human = SlackHandler("#approvals", run_id=run, connection=connection)
            await human.report(await human.authorize(action, arguments))

        for order in range(3):
            await call("refunds", "refund", order=order, amount=25)
        for number in range(4):
            await call(run_id, "read", path=f"src/module_{number}.py", limit=200)
        deploying = asyncio.create_task(call(run_id, "deploy", service="billing", region="eu"))
        await hilbot.slack.alice.click(await hilbot.slack.card("deploy", timeout=60), "Approve")
        await deploying
        await drained(folder)


def _length(folder: Path) -> int:
    with opened_store(folder) as store:
        return store.read(audit_write.head)[0]


async def _seconds(command: tuple[str, str], folder: Path) -> float:
    words, expected = command
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = await output_of(words, [*HILBOT, "audit", *words.split()], folder, isolated_environment(folder))
    if expected not in output:
        raise NotMeasured(f"`audit {words}` did not print {expected!r}.")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
