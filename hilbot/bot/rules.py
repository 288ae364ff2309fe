"""Putting `hilbot.toml` in force, at the start and on a reload, and comparing it with other servers'."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..core.admin_events import Actor
from ..core.errors import HilbotError, Unavailable
from ..core.rules import PolicyFile
from ..core.wire import new_id
from ..hub import operators, webhooks
from ..hub.hub import Hub
from ..hub.operators import Occasion
from ..policy_file import load_policy_file
from ..policy_file.near_misses import near_misses
from ..store import audit_channel, audit_read, presence
from ..store.transaction import Tx
from ..this_machine import user_at_host
from . import setup

log = logging.getLogger("hilbot")

SHORT_HASH = 12
_LONGEST_BEAT_SECONDS = 10.0
_DIFFER = (
    "Replicas have different rules, so a call's fate depends on which one it reaches. "
    "This one has %s, and %s. Give them all the same hilbot.toml, and send each a SIGHUP."
)


class Rules:
    def __init__(self, hub: Hub) -> None:
        self.reload_failed = False
        self._hub = hub
        self._id = new_id()
        self._by = Actor(operator=user_at_host())  # The process's own user. A signal's sender is not known.
        self.beat_seconds = min(hub.lease_seconds / 3, _LONGEST_BEAT_SECONDS)
        self._recorded = self._serving = False
        self._differing: list[str] = []

    async def start(self, file: PolicyFile) -> None:
        """Unchanged rules are not recorded, since a hook starts a bot for every call."""
        hub = self._hub
        hub.policy_file = file = await setup.with_ids(file, hub.workspace)

        def record_if_changed(tx: Tx) -> bool:
            if changed := not operators.are_rules_recorded(tx, file):
                self._record(tx, file, "start")
            return changed

        if not await hub.database.read(partial(operators.are_rules_recorded, file=file)):
            self._recorded = await hub.database.write(record_if_changed)
        if file.webhooks or file.audit.channel:
            await hub.database.write(partial(_start_followers, file=file))

    async def start_serving(self) -> None:
        """A server's start is rare enough to record each time."""
        file, self._serving = self._hub.policy_file, True
        if file.text and not self._recorded:
            await self._hub.database.write(lambda tx: self._record(tx, file, "start"))
        await self.compare()

    async def reload(self) -> bool:
        """Read the file again. If anything is wrong, the old rules stay in force and this returns False."""
        hub = self._hub
        try:
            await self._replace()
        except Exception as error:
            known = isinstance(error, HilbotError)
            why = str(error) if known else type(error).__name__
            self.reload_failed = True
            log.error(
                "RELOAD FAILED, and the old rules stay in force: %s", why, exc_info=None if known else error
            )
            with suppress(Unavailable):
                await hub.database.write(
                    lambda tx: operators.record_refused_rules(tx, hub.clock(), why, self._by, os.getpid())
                )
            return False
        self.reload_failed = False
        setup.log_warnings(hub.policy_file)
        with suppress(Unavailable):
            await self.compare()
            actions = await hub.database.read(audit_read.actions)
            for warning in await asyncio.to_thread(near_misses, hub.policy_file.rulebook, actions):
                log.warning("%s", warning)
        log.info("Reloaded. %s", self.describe())
        return True

    def describe(self) -> str:
        file = self._hub.policy_file
        source = (
            f"{file.path}, SHA-256 {file.sha256[:SHORT_HASH]}" if file.path else "there is no hilbot.toml"
        )
        return f"Operator's policies in force: {len(file.rulebook.rules)} ({source})"

    async def servers_that_differ(self) -> list[presence.Server]:
        own = self._hub.policy_file.sha256
        return await self._hub.database.read(
            lambda tx: presence.servers_that_differ(tx, time.time(), self._id, own)
        )

    async def leave(self) -> None:
        if not self._serving:
            return
        with suppress(Unavailable, TimeoutError):  # It is then soon taken for dead.
            async with asyncio.timeout(2):
                await self._hub.database.write(partial(presence.remove_server, server_id=self._id))

    async def _replace(self) -> None:
        hub = self._hub
        # By the path that was in use, so that a file that has gone is an error, and not the end of all rules.
        path = hub.policy_file.path
        read = await asyncio.to_thread(load_policy_file, Path(path) if path else None)
        file = await setup.with_ids(read, hub.workspace)

        def work(tx: Tx) -> None:
            _start_followers(tx, file)
            self._record(tx, file, "reload")

        # No call is judged in between, so the record divides the old rules' calls from the new ones'.
        await hub.database.write(work, before_next=partial(setattr, hub, "policy_file", file))

    def _record(self, tx: Tx, file: PolicyFile, on: Occasion) -> None:
        operators.record_rules(tx, self._hub.clock(), file, on, self._by, os.getpid())

    async def compare(self) -> None:
        def announce(tx: Tx) -> None:
            now, process = time.time(), f"{self._by.operator} (pid {os.getpid()})"
            server = presence.Server(process, self._hub.policy_file.sha256, now + 3 * self.beat_seconds)
            presence.announce_server(tx, now, self._id, server)

        await self._hub.database.write(announce)
        others = await self.servers_that_differ()
        differing = [f"{each.process} has {each.rules[:SHORT_HASH]}" for each in others]
        if differing and differing != self._differing:
            log.warning(_DIFFER, self._hub.policy_file.sha256[:SHORT_HASH], ", ".join(differing))
        elif self._differing and not differing:
            log.info("All replicas have the same rules again.")
        self._differing = differing


def _start_followers(tx: Tx, file: PolicyFile) -> None:
    """Before any decision can be made under these rules, so that none falls before a new one's start."""
    for webhook in file.webhooks:
        webhooks.register(tx, webhook)
    if file.audit.channel:
        audit_channel.start(tx, file.audit.channel)
