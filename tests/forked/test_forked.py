"""A test cannot tell a fork from a process that Python started."""

import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from tests import forked

REPORT = """
import atexit, os, sys
atexit.register(print, "at exit")
print(__name__, sys.argv, sys.path[0], os.getcwd(), sorted(os.environ.items()), sys.stdin.read())
sys.exit("Failed.")
"""
WAIT = """
import signal
for number in (signal.SIGHUP, signal.SIGINT):
    signal.signal(number, signal.SIG_DFL)  # A suite that is run in the background ignores these.
print("Waiting")
signal.pause()
"""


@pytest.fixture
def script(tmp_path):
    def saved(code):
        (tmp_path / "script.py").write_text(code)
        return tmp_path / "script.py"

    return saved


@pytest.mark.parametrize(
    "start", [["script.py"], ["-u", "-m", "script"], ["-c", REPORT]], ids=["path", "-m", "-c"]
)
def test_it_is_given_the_same_and_gives_the_same(script, start):
    def result(python):
        given = {"input": "Zoë\r\n".encode(), "cwd": script(REPORT).parent, "env": os.environ | {"A": "b"}}
        done = subprocess.run([*python, *start, "two words"], capture_output=True, **given)
        return done.returncode, done.stdout, done.stderr

    code, out, err = result(forked.python())

    assert (code, out, err) == result([sys.executable])
    assert code == 1 and out.endswith(b"at exit\n")


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_it(script, number):
    command = [*forked.python(), "-u", script(WAIT)]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)

        assert (process.stdout.read(), process.wait()) == (b"", -number)


@pytest.mark.parametrize(("setting", "said"), [({}, b"True\n"), ({"PYTHONIOENCODING": "ascii"}, b"False\n")])
def test_a_setting_that_python_reads_at_its_start_gets_a_real_start(script, setting, said):
    command = [*forked.python(), script("import sys; print('hilbot' in sys.modules)")]

    assert subprocess.check_output(command, env=os.environ | setting) == said
