"""The benchmark's end of an agent's process. The other end is `agents/protocol.py`."""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Self

from .processes import Child, Command, running

_SERIALS = itertools.count(1)


class Agent:
    def __init__(self, child: Child) -> None:
        self.child = child
        self._reports: dict[str, dict[str, float | str | None]] = {}

    @classmethod
    @asynccontextmanager
    async def started(
        cls, name: str, command: Command, folder: Path, variables: Mapping[str, str]
    ) -> AsyncIterator[Self]:
        async with running(f"The agent of {name}", command, folder, variables) as child:
            yield cls(child)

    def ask(self) -> str:
        """Have the agent ask for an approval, and return the name that its card will show."""
        action = f"deploy-{next(_SERIALS):06}"
        self.child.process.stdin.write(f"{action}\n".encode())
        return action

    async def returned(self, action: str) -> float:
        """When the agent's call returned with an approval, on the machine's monotonic clock."""
        while action not in self._reports:
            try:
                line = await asyncio.wait_for(self.child.process.stdout.readline(), 60)
            except TimeoutError:
                raise self.child.failure("did not resume") from None
            if not line:
                raise self.child.failure("exited")
            report = json.loads(line)
            self._reports[report["action"]] = report
        report = self._reports.pop(action)
        if report["error"]:
            raise self.child.failure(f"failed: {report['error']}")
        return report["returned"]
