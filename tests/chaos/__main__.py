"""Drives requests through real bots and agents while they are killed and Slack and the database fail.

The seed fixes the jobs, what people wish and when faults fall due. It cannot fix how processes interleave.
"""

import argparse
import asyncio
import dataclasses
import gc
import json
import math
import os
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.chaos.checker import RULES, check, happenings
from tests.chaos.checker.report import report
from tests.chaos.evidence import Evidence
from tests.chaos.jobs import FEWEST_JOBS
from tests.chaos.run import Plan, run
from tests.chaos.sabotage import GUARDS
from tests.postgres import find_programs

_DATABASES = ("postgresql", "sqlite")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    parser.add_argument(
        "--requests", type=int, default=10_000, help="jobs for each database (default: 10000)"
    )
    parser.add_argument(
        "--minutes", type=float, default=math.inf, help="for each database, after which no new job is begun"
    )
    parser.add_argument("--database", choices=_DATABASES, help="default: each in turn")
    parser.add_argument("--without", choices=GUARDS, help="patch this guard out, to see the run fail")
    parser.add_argument("--keep", action="store_true", help="keep the logs and evidence of a run that passes")
    options = parser.parse_args()
    databases = [options.database] if options.database else _DATABASES
    if options.requests < FEWEST_JOBS:
        parser.error(f"Every fault and kind of job needs its turn. Give --requests {FEWEST_JOBS} or more.")
    if not options.minutes > 0:
        parser.error("Give --minutes above 0, or leave it out to have no limit.")
    if "postgresql" in databases and not find_programs():
        parser.error("Install PostgreSQL (on Debian: apt-get install postgresql), or give --database sqlite.")
    plans = [
        Plan(database, options.seed, options.requests, options.without, options.minutes * 60)
        for database in databases
    ]
    passed = [_run_and_report(plan, keep=options.keep) for plan in plans]
    return 0 if all(passed) else 1


def _run_and_report(plan: Plan, *, keep: bool) -> bool:
    without = f", without the {plan.without} guard" if plan.without else ""
    print(f"{plan.database}: {plan.requests} jobs, seed {plan.seed}{without}", flush=True)
    folder, started, spent = (
        Path(tempfile.mkdtemp(prefix="hilbot-chaos-")),
        time.monotonic(),
        _processor_time(),
    )
    print(f"  The logs are in {folder}.", flush=True)

    def tell(progress: str) -> None:
        print(f"  {time.monotonic() - started:5.0f} s: {progress}", flush=True)
        # A full collection over all that the sandbox holds would outlast the time that Slack gives an ack.
        gc.collect()
        gc.freeze()

    evidence = asyncio.run(run(plan, folder, tell))
    gc.unfreeze()
    broken = None
    try:
        _describe(evidence)
        broken = check(evidence)
    finally:
        if broken != {} or keep:
            with (folder / "evidence.json").open("w") as file:
                json.dump(evidence, file, default=_fields)
    print(*(f"  {'FAIL' if name in broken else 'ok  '} {name}" for name in RULES), sep="\n")
    if broken:
        print(report(evidence, broken))
    jobs, spent = len(evidence.jobs) - len(evidence.skipped), _processor_time() - spent
    print(f"{'FAILED' if broken else 'Passed'}: {jobs} jobs in {time.monotonic() - started:.0f} s.")
    print(
        f"That is {jobs / spent:.1f} jobs a processor-second, without a database server's share.", flush=True
    )
    if broken or keep:
        print(f"The logs and the evidence are in {folder}.", flush=True)
    else:
        shutil.rmtree(folder)
    return not broken


def _processor_time() -> float:
    """Of this process, its children that have ended, and the one that forks the bots and agents."""
    lists = Path("/proc/self/task").glob("*/children")
    children = [pid for each in lists for pid in each.read_text().split()]
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in children]
    ticks = sum(int(count) for stat in stats for count in stat[11:15])
    return sum(os.times()[:4]) + ticks / os.sysconf("SC_CLK_TCK")


def _fields(record) -> dict | list:
    if isinstance(record, set):
        return sorted(record)
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _describe(evidence: Evidence) -> None:
    endings = [request["ending"] for request in evidence.requests.values()]
    acts = {act.person: act for act in evidence.acts + evidence.steering}.values()
    tallies = {
        f"{len(endings)} requests": Counter(ending["outcome"] if ending else "open" for ending in endings),
        f"{len(acts)} actions": Counter(
            f"{'replies' if act.typed else 'clicks'} {'' if act.acknowledged else 'un'}acknowledged"
            for act in acts
        ),
        "among them": happenings(evidence),
        "webhook messages": Counter(delivery.feed for delivery in evidence.deliveries),
        "agents' journals": Counter(entry["entry"] for entry in evidence.journal),
        "faults injected": evidence.injected,
    }
    for title, tally in tallies.items():
        print(f"  {title}: " + ", ".join(f"{name} {count}" for name, count in sorted(tally.items())))
    for command, (_, output) in evidence.verifications.items():
        print(f"  {command}: {' '.join(output.split())[:300]}")


if __name__ == "__main__":
    sys.exit(main())
