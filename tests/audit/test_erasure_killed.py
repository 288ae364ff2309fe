"""An erasure whose process is killed, with no chance to roll back or clean up."""

import signal
import subprocess
import sys

from tests.audit.erasing import files_holding, tables_holding
from tests.audit.making import append, event

ERASE = ("erase", "--containing", "Müller", "--reason", "Asked", "--yes")

# The first transaction commits. The second has blanked its record, and not yet accounted for it.
KILLED_IN_THE_SECOND_TRANSACTION = """
import os, signal
from hilbot.cli import main
from hilbot.hub import erasure

erasure._MOST_PARTS = 1
blank_records, calls = erasure.blank_records, []

def blank_then_die(*arguments):
    blank_records(*arguments)
    calls.append(1)
    if len(calls) == 2:
        os.kill(os.getpid(), signal.SIGKILL)

erasure.blank_records = blank_then_die
main()
"""


def test_a_killed_erasure_verifies_and_a_second_one_finishes_it(empty, audit):
    append(*(event(request_id=f"r{n}", data={"note": "Müller"}) for n in range(3)))

    killed = subprocess.run([sys.executable, "-c", KILLED_IN_THE_SECOND_TRANSACTION, "audit", *ERASE])

    assert killed.returncode == -signal.SIGKILL
    code, out, _ = audit("verify")
    assert code == 0 and "the content of 1 record." in out and tables_holding("Müller")
    assert "Erased: 2 audit records." in audit(*ERASE).out
    assert not tables_holding("Müller") and not files_holding("Müller")
    code, out, _ = audit("verify")
    assert code == 0 and "the content of 3 records." in out
