"""Drives requests through real bots and agents while they are killed and Slack and the database fail.

The seed fixes the jobs, what people wish and when faults fall due. It cannot fix how processes interleave.
"""

import argparse
import asyncio
import dataclasses
import json
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos.checker import RULES, check, happenings
from tests.chaos.evidence import Evidence
from tests.chaos.jobs import FEWEST_JOBS
from tests.chaos.run import Plan, run
from tests.chaos.sabotage import GUARDS
from tests.postgres import find_programs

_DATABASES = ("postgresql", "sqlite")
_BREACHES_SHOWN = 5


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument("--requests", type=int, default=2000, help="for each database (default: 2000)")
    parser.add_argument("--database", choices=_DATABASES, help="default: each in turn")
    parser.add_argument("--without", choices=GUARDS, help="patch this guard out, to see the run fail")
    parser.add_argument("--keep", action="store_true", help="keep the logs and evidence of a run that passes")
    options = parser.parse_args()
    databases = [options.database] if options.database else _DATABASES
    if options.requests < FEWEST_JOBS:
        parser.error(f"Every fault and kind of job needs its turn. Give --requests {FEWEST_JOBS} or more.")
    if "postgresql" in databases and not find_programs():
        parser.error("Install PostgreSQL (on Debian: apt-get install postgresql), or give --database sqlite.")
    plans = [Plan(database, options.seed, options.requests, options.without) for database in databases]
    passed = [_run_and_report(plan, keep=options.keep) for plan in plans]
    return 0 if all(passed) else 1


def _run_and_report(plan: Plan, *, keep: bool) -> bool:
    without = f", without the {plan.without} guard" if plan.without else ""
    print(f"{plan.database}: {plan.requests} jobs, seed {plan.seed}{without}", flush=True)
    folder, started = Path(tempfile.mkdtemp(prefix="hilbot-chaos-")), time.monotonic()
    evidence = asyncio.run(run(plan, folder))
    _describe(evidence)
    broken = check(evidence)
    for name in RULES:
        breaches = broken.get(name, [])
        print(f"  FAIL {name} ({len(breaches)})" if breaches else f"  ok   {name}")
        for breach in breaches[:_BREACHES_SHOWN]:
            print(f"         {breach}")
    print(f"{'FAILED' if broken else 'Passed'} in {time.monotonic() - started:.0f} s.", flush=True)
    if broken or keep:
        (folder / "evidence.json").write_text(json.dumps(dataclasses.asdict(evidence)))
        print(f"The logs and the evidence are in {folder}.", flush=True)
    else:
        shutil.rmtree(folder)
    return not broken


def _describe(evidence: Evidence) -> None:
    endings = [request["ending"] for request in evidence.requests.values()]
    acts = {act.person: act for act in evidence.acts + evidence.steering}.values()
    tallies = {
        f"{len(endings)} requests": Counter(ending["outcome"] if ending else "open" for ending in endings),
        f"{len(acts)} actions": Counter(
            f"{'replies' if act.typed else 'clicks'} {'' if act.acknowledged else 'un'}acknowledged"
            for act in acts
        ),
        "rules, grants, batches and stops": happenings(evidence),
        "agents' journals": Counter(entry["entry"] for entry in evidence.journal),
        "faults injected": evidence.injected,
    }
    for title, tally in tallies.items():
        print(f"  {title}: " + ", ".join(f"{name} {count}" for name, count in sorted(tally.items())))
    for command, (_, output) in evidence.verifications.items():
        print(f"  {command}: {' '.join(output.split())[:300]}")


if __name__ == "__main__":
    sys.exit(main())
