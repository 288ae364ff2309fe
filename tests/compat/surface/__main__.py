"""`python -m tests.compat.surface` writes `released.txt` from the released commit."""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.compat.release import ROOT, released_python
from tests.compat.surface import SNAPSHOT


def run_on_the_release():
    """The release's packages come first on the path. The frameworks come from this environment."""
    (packages,) = released_python().parents[1].glob("lib/*/site-packages")
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": f"{packages}{os.pathsep}{ROOT}"}
        subprocess.run([sys.executable, "-m", __package__, packages], cwd=folder, env=environment, check=True)


def write_snapshot(packages):
    import hilbot.sandbox
    from tests.compat.surface import commands, manual, names, running

    assert Path(hilbot.__file__).is_relative_to(packages), f"{hilbot.__file__} is not the release."
    with hilbot.sandbox.Sandbox() as slack:
        facts = {*asyncio.run(running.facts(slack, Path.cwd())), *names.facts(), *commands.facts()}
    words = manual.words()
    SNAPSHOT.write_text("".join(f"{fact}\n" for fact in sorted(facts) if manual.shows(fact, words)))


if __name__ == "__main__":
    write_snapshot(sys.argv[1]) if sys.argv[1:] else run_on_the_release()
