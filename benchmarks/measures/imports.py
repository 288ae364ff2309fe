"""The time to import each client, in a new interpreter."""

import statistics
import sys
from collections.abc import AsyncIterator

from ..peers import AWAITHUMANS
from ..plan import Plan
from ..processes import NotMeasured, output_of
from ..report import Row, milliseconds

OURS, THEIRS = "from hilbot import SlackHandler", "from awaithumans import await_human"
_TIMER = "benchmarks.agents.importing:main"


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder = plan.new_folder()
    ours, theirs, failure = [], [], None

    # Both go through the same launcher, so that the same modules are loaded before the clock starts.
    for _ in range(1 + plan.sizes.imports):
        command = [sys.executable, "-m", "benchmarks.confined", _TIMER, OURS]
        ours.append(float(await output_of("Importing hilbot", command, folder, {})))
        if failure is None:
            try:
                command = AWAITHUMANS.command(_TIMER, THEIRS)
                theirs.append(float(await output_of("Importing awaithumans", command, folder, {})))
            except NotMeasured as error:
                failure = error

    # The first import of each may have had to compile its bytecode.
    own = statistics.median(ours[1:])
    if failure is None:
        peer = statistics.median(theirs[1:])
        yield Row(f"`{THEIRS}`", milliseconds(peer))
    else:
        yield Row.failed(f"`{THEIRS}`", failure)
    yield Row.compared(f"`{OURS}`", milliseconds(own), None if failure else own / peer, 1, "awaithumans")
