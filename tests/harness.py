"""What many tests share: a server, the audit log, and real processes."""

import asyncio
import os
import secrets
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial

import pytest

from hilbot import AuditEvent
from hilbot.server.serving import serving
from hilbot.settings import load_settings
from hilbot.store import outbox, tokens
from hilbot.store.audit_rows import WHOLE, read
from hilbot.store.store import Store
from tests import forked


def opened_store(url=None):
    return closing(Store(url or os.environ["HILBOT_DATABASE_URL"]))


def audit(type="HIL_DECISION", url=None):
    """The events of one type, or of all with None, in the test's database."""
    with opened_store(url) as store:
        bodies = [row.body for row in store.read(lambda tx: list(map(read, tx.run(WHOLE.order_by("seq")))))]
    return [event for event in map(AuditEvent.model_validate_json, bodies) if type in (None, event.type)]


def kinds(type="HIL_DECISION"):
    return [event.kind for event in audit(type)]


def outbox_size():
    with opened_store() as store:
        return store.read(outbox.count)


def make_token(name="agent", channels=(), url=None, person=None):
    with opened_store(url) as store:
        store.migrate()
        return store.write(partial(tokens.create, asker=name, channels=list(channels), person=person))[1]


def free_port():
    """One below the system's own range, where any outgoing connection could take it before it is used."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def require(found, what_to_install):
    if not found:
        (pytest.fail if os.environ.get("HILBOT_NO_SKIPS") else pytest.skip)(f"Install {what_to_install}.")
    return found


async def hilbot(*arguments, stdin=b"", **environment):
    """Run the command, and return its exit code, stdout and stderr."""
    process = await asyncio.create_subprocess_exec(
        *forked.python(),
        "-m",
        "hilbot",
        *map(str, arguments),
        env=os.environ | environment,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        out, err = await process.communicate(stdin)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return process.returncode, out.decode(), err.decode()


class Clock:
    """The real time, plus whatever a test has skipped."""

    def __init__(self):
        self.skipped = 0

    def __call__(self):
        return time.time() + self.skipped


class ServerInThread:
    """`hilbot serve` on a real port, without the second that a process takes to start."""

    def __init__(self, port=0, **settings):
        self._port = port
        self._settings = load_settings(**settings)

    def token(self, name="agent", channels=()):
        return make_token(name, channels, self._settings.hilbot_database_url.get_secret_value())

    def __enter__(self):
        started, self._stop = Future(), Future()

        async def serve():
            try:
                async with serving(self._settings, "127.0.0.1", self._port) as running:
                    started.set_result(running)
                    await asyncio.wrap_future(self._stop)
            except Exception as error:
                started.set_exception(error)

        self._thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        self._thread.start()
        self.bot, self.url = started.result()
        return self

    def __exit__(self, *_):
        if not self._stop.done():
            self._stop.set_result(None)
        self._thread.join()
