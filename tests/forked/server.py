"""Imports hilbot, and then forks for each stand-in that connects, until its stdin closes."""

import gc
import importlib
import io
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from types import ModuleType

PRELOADED = (
    "hilbot._public",
    "hilbot.adapters.mcp.gateway",
    "hilbot.cli",
    "hilbot.server.serving",
    "psycopg",
    "sqlalchemy.dialects.postgresql",
    "sqlalchemy.dialects.sqlite",
)


def read_at_start(environment):
    """The variables that it is too late to change in a fork."""
    prefixes = ("PYTHON", "LANG", "LC_", "TZ", "SSL_")
    return {name: value for name, value in environment.items() if name.startswith(prefixes)}


def serve(address):
    """Returns in each fork, with what it is to run."""
    listener = socket.create_server(address, family=socket.AF_UNIX)
    woken, waking = socket.socketpair()
    waking.setblocking(False)
    signal.set_wakeup_fd(waking.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    forks = {}  # Each stand-in's connection, and its fork's id.
    print("Ready", flush=True)
    while True:
        ready = select.select([sys.stdin, listener, woken, *forks], [], [])[0]
        if sys.stdin in ready:
            for pid in forks.values():
                os.kill(pid, signal.SIGKILL)
            os._exit(0)
        for stand_in in forks.keys() & ready:
            pass_on_signal(stand_in, forks)
        if woken in ready:
            woken.recv(4096)
            report_exits(forks)
        if listener in ready and (request := accept(listener)):
            stand_in, streams, *command = request
            if (pid := os.fork()) == 0:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for inherited in (listener, woken, waking, stand_in, *forks):
                    inherited.close()
                return streams, *command
            forks[stand_in] = pid
            close_all(streams)


def accept(listener):
    """None if the stand-in has died already, or must start Python itself."""
    stand_in, streams = listener.accept()[0], []
    with suppress(OSError, EOFError):
        size, streams, _, _ = socket.recv_fds(stand_in, 4, 3)
        arguments, environment, folder = marshal.loads(
            stand_in.recv(int.from_bytes(size), socket.MSG_WAITALL)
        )
        if read_at_start(environment) == read_at_start(os.environ):
            stand_in.send(b"+")
            return stand_in, streams, arguments, environment, folder
    close_all(streams)
    stand_in.close()
    return None


def pass_on_signal(stand_in, forks):
    number = b""
    with suppress(OSError):
        number = stand_in.recv(1)
    if number:
        os.kill(forks[stand_in], number[0])
    else:  # SIGKILL is the one that a stand-in cannot pass on.
        os.kill(pid := forks.pop(stand_in), signal.SIGKILL)
        os.waitpid(pid, 0)
        stand_in.close()


def report_exits(forks):
    for stand_in, pid in list(forks.items()):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            del forks[stand_in]
            with stand_in, suppress(OSError):
                stand_in.send(b"%d" % os.waitstatus_to_exitcode(status))


def close_all(descriptors):
    for descriptor in descriptors:
        os.close(descriptor)


def take_streams(streams, unbuffered):
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.dup2(streams[number], number)
        old, direct = getattr(sys, name), unbuffered and number > 0
        file = open(number, "wb" if number else "rb", 0 if direct else -1, closefd=False)  # noqa: SIM115
        new = io.TextIOWrapper(
            file, old.encoding, old.errors, "\n", line_buffering=name == "stderr", write_through=direct
        )
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)
    close_all(streams)


def run(streams, arguments, environment, folder):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    take_streams(streams, unbuffered=arguments[0] == "-u" or bool(environment.get("PYTHONUNBUFFERED")))
    sys.argv = arguments[arguments[0] == "-u" :]
    if sys.argv[0] == "-m":
        del sys.argv[0]
        sys.path.insert(0, folder)
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    elif sys.argv[0] == "-c":
        sys.path.insert(0, "")
        main = sys.modules["__main__"] = ModuleType("__main__")
        exec(sys.argv.pop(1), vars(main))
    else:
        sys.path.insert(0, os.path.dirname(os.path.abspath(sys.argv[0])))
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for module in PRELOADED:
        importlib.import_module(module)
    assert sys.modules["hilbot.cli"].app  # Which imports every command.
    assert threading.active_count() == 1, "An import started a thread, which no fork would have."
    gc.freeze()  # Or each fork's first sweep would copy every page.
    gc.enable()
    run(*serve(sys.argv[1]))
