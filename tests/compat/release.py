"""The released commit, installed from this repository's history in a virtual environment of its own."""

import fcntl
import os
import subprocess
import sys
import tempfile
from pathlib import Path

COMMIT = "2ccedc1"
ROOT = Path(__file__).parents[2]


def released_python():
    """Install the release unless that has been done, and return its interpreter.

    Run it with `-I`, or a checkout in the current folder is imported in the release's place.
    Checkouts can share one installation by naming its folder in `HILBOT_RELEASED_VENV`.
    """
    venv = Path(os.environ.get("HILBOT_RELEASED_VENV") or ROOT / ".venv-released").absolute()
    venv.mkdir(parents=True, exist_ok=True)
    installed = venv / f".installed-{COMMIT}"
    with (venv / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not installed.exists():
            for other in venv.glob(".installed-*"):
                other.unlink()
            _install(venv)
            installed.touch()
    return venv / "bin/python"


def _install(venv):
    print(f"Installing {COMMIT} in {venv}", file=sys.stderr)
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"This clone lacks the released commit {COMMIT}. Try: git fetch --unshallow")
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    with tempfile.TemporaryDirectory() as source:
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        pip = [venv / "bin/python", "-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--constraint", "constraints.txt", ".[postgres,rules]"], cwd=source, check=True)


if __name__ == "__main__":
    released_python()
