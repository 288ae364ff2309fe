"""The process that a test holds. It passes signals on to its fork, and ends as the fork ends."""

import marshal
import os
import signal
import socket
import sys
from contextlib import suppress

address, *arguments = sys.argv[1:]
PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)


def pass_on(number, _):
    with suppress(OSError):  # The fork has just ended.
        server.send(bytes([number]))


server = socket.socket(socket.AF_UNIX)
server.connect(address)
request = marshal.dumps((arguments, dict(os.environ), os.getcwd()))
socket.send_fds(server, [len(request).to_bytes(4)], [0, 1, 2])
server.sendall(request)
if server.recv(1) != b"+":
    os.execv(sys.executable, [sys.executable, *arguments])

for number in PASSED_ON:
    signal.signal(number, pass_on)
nowhere = os.open(os.devnull, os.O_RDWR)
for stream in (0, 1, 2):
    os.dup2(nowhere, stream)  # So a pipe closes when the fork closes it.

code = int(server.recv(8))
if code < 0:
    if -code != signal.SIGKILL:
        signal.signal(-code, signal.SIG_DFL)
    os.kill(os.getpid(), -code)
os._exit(code)
