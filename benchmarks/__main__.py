"""`python -m benchmarks`: run the measures, and print one table."""

import argparse
import asyncio
import signal
import sys
import tempfile
from pathlib import Path

from . import machine
from .measures import (
    allowed,
    crowd,
    deadlines,
    decisions,
    erasure,
    fairness,
    footprint,
    gateway,
    history,
    hook,
    imports,
    latency,
    pacing,
    slack_calls,
    stalls,
    team,
)
from .plan import FULL, QUICK, Plan
from .report import Row, table, tell

# Measures that are named together share one scene.
SCENES = {
    ("served", "embedded", "replicas", "peers"): latency.measure,
    ("allowed",): allowed.measure,
    ("decisions",): decisions.measure,
    ("gateway",): gateway.measure,
    ("hook",): hook.measure,
    ("open",): crowd.measure,
    ("history", "audit"): history.measure,
    ("erasure",): erasure.measure,
    ("calls",): slack_calls.measure,
    ("paced",): pacing.measure,
    ("fair",): fairness.measure,
    ("team",): team.measure,
    ("deadlines",): deadlines.measure,
    ("stalls",): stalls.measure,
    ("idle",): footprint.measure,
    ("import",): imports.measure,
}
NAMES = [name for names in SCENES for name in names]


async def run(plan: Plan) -> list[Row]:
    # As Ctrl-C does, so that no server is left running.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    rows = [Row("The disk: write 4 KiB and sync", machine.time_fsync(plan.scratch).summary)]
    for names, measure in SCENES.items():
        if title := ", ".join(name for name in names if name in plan.wanted):
            tell(f"Measuring: {title}")
            try:
                async for row in measure(plan):
                    tell(f"{row.measure}: {row.figure}")
                    rows.append(row)
            except Exception as error:
                rows.append(Row.failed(title, error))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure hilbot beside its peers, on loopback. docs/benchmarks.md has the method.",
        epilog="Exits with 1 if something could not be measured. A missed target is only reported.",
    )
    parser.add_argument(
        "--only", nargs="+", choices=NAMES, default=NAMES, metavar="NAME", help=f"any of: {', '.join(NAMES)}"
    )
    parser.add_argument("--quick", action="store_true", help="small sizes, for a loop while profiling")
    parser.add_argument(
        "--calls", type=Path, help="recorded calls of coding agents, for `decisions` and `team`"
    )
    parser.add_argument("--dippy", type=Path, help="a checkout of Dippy, to judge the same shell calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="hilbot-bench-") as scratch:
        conditions = machine.describe(Path(scratch))
        try:
            rows = asyncio.run(
                run(
                    Plan(
                        frozenset(options.only),
                        QUICK if options.quick else FULL,
                        Path(scratch),
                        options.calls,
                        options.dippy,
                    )
                )
            )
        except (KeyboardInterrupt, asyncio.CancelledError):
            return 130
    tell("Done")
    print(f"\n{conditions}{' Small sizes (--quick).' * options.quick}\n\n{table(rows)}")
    return int(any(row.result == "not measured" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
