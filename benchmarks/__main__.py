"""`python -m benchmarks`: run the measures, and print one table."""

import argparse
import asyncio
import signal
import sys
import tempfile
from pathlib import Path

from . import machine
from .measures import allowed, audit, decisions, fairness, gateway, hook, latency, stalls, team
from .plan import FULL, QUICK, Plan
from .report import Row, table, tell

MEASURES = {
    "hook": hook.measure,
    "allowed": allowed.measure,
    "served": latency.measure,
    "gateway": gateway.measure,
    "stalls": stalls.measure,
    "fair": fairness.measure,
    "decisions": decisions.measure,
    "team": team.measure,
    "audit": audit.measure,  # Last, as the disk is busy for a while afterwards.
}
NAMES = list(MEASURES)


async def run(plan: Plan) -> list[Row]:
    # As Ctrl-C does, so that no server is left running.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    rows = []
    for name in filter(plan.wanted.__contains__, NAMES):
        tell(f"Measuring: {name}")
        try:
            async for row in MEASURES[name](plan):
                tell(f"{row.measure}: {row.figure}")
                rows.append(row)
        except Exception as error:
            rows.append(Row.failed(name, error))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure hilbot beside its peers, on loopback. benchmarks/README.md has the method.",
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
