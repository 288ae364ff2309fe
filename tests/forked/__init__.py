"""Real processes that skip their imports, which are most of what a short one costs.

    subprocess.run([*forked.python(), "-m", "hilbot", "pending"])

A server imports hilbot once, and forks for each command. The fork has the command's arguments, environment,
folder and streams, gets its signals, and leaves by Python's usual exit.

Use `sys.executable` where the start itself is the point: what is imported and in what order, an interpreter
option, a controlling terminal, or two processes that must not share a hash seed.
"""

import atexit
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_HERE = Path(__file__).parent
_ENVIRONMENT = dict(os.environ)  # Before any test has changed it.


def python():
    """The start of a command. `-u` may follow, and then `-m MODULE`, `-c CODE` or a script's path."""
    return [sys.executable, "-I", "-S", str(_HERE / "stand_in.py"), _address()]


@functools.cache
def _address():
    folder = tempfile.TemporaryDirectory(prefix="hilbot-forks-")  # A socket's path must be short.
    address = f"{folder.name}/socket"
    command = [sys.executable, "-P", _HERE / "server.py", address]
    server = subprocess.Popen(command, env=_ENVIRONMENT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    @atexit.register
    def stop():
        server.communicate()
        folder.cleanup()

    assert server.stdout.readline(), "The fork server did not start. Its stderr says why."
    return address
