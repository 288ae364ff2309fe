import math
import time

import pytest

from hilbot import connect
from hilbot.store import rate_limits
from tests.harness import Clock, opened_store, outbox_size


class Limits:
    """Keeps Slack's rate limits used up, so that a test decides what waits when they open."""

    def __init__(self, slack):
        self._slack = slack

    def close(self, limit="post:C0APPROVALS"):
        with opened_store() as store:
            store.migrate()
            store.write(lambda tx: rate_limits.pause(tx, limit, time.time() + 3600))

    async def drain(self):
        """Open them all, and return the messages that were posted until nothing was left."""

        def reopen(tx):
            tx.run(rate_limits.paces.update().values(next_at=time.time()))
            tx.queued = True

        before = len(self._slack.messages())
        with opened_store() as store:
            store.write(reopen)
        await self.drained()
        return self._slack.messages()[before:]

    async def drained(self):
        await self._slack.until(lambda: not outbox_size(), timeout=30)


@pytest.fixture
def limits(slack, monkeypatch, timings):
    monkeypatch.setattr("hilbot.slack.outbound.sender._AT_ONCE", 1)  # As at one call a second.
    # Or a slow moment, such as a garbage collection, would split a merged message.
    timings.merging = math.inf
    return Limits(slack)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def connection(limits, clock):
    async with connect(clock=clock) as opened:
        yield opened
