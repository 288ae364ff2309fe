"""The short form of `make chaos`."""

import pytest

from tests.chaos.checker import check, happenings
from tests.chaos.checker.report import report
from tests.chaos.jobs import FEWEST_JOBS
from tests.chaos.run import Plan, run
from tests.harness import require
from tests.postgres import find_programs

# A grant's line, with its Revoke button, may wait behind a dead bot's claim until the run is over.
BY_CHANCE = {"revocations"}


@pytest.mark.timeout(600)  # The run reports a stall by itself, and says more than a time-out would.
@pytest.mark.parametrize("database", ["postgresql", "sqlite"])
async def test_the_promises_hold_through_every_kind_of_fault(database, tmp_path):
    if database == "postgresql":
        require(find_programs(), "PostgreSQL (on Debian: apt-get install postgresql)")

    evidence = await run(Plan(database, seed=1, requests=FEWEST_JOBS), tmp_path)

    if broken := check(evidence):
        pytest.fail(f"{report(evidence, broken)}\nThe logs are in {tmp_path}.", pytrace=False)
    assert len(evidence.requests) >= FEWEST_JOBS
    assert {name for name, count in happenings(evidence).items() if not count} <= BY_CHANCE
