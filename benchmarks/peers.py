"""Environments for the peers and for hilbot's wheel, made on first use and then kept."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.packaging import build_wheel

from .processes import ROOT, Command, NotMeasured
from .report import tell


@dataclass(frozen=True)
class Peer:
    name: str
    version: str

    def command(self, entry_point: str, *arguments: str) -> Command:
        """How to call `module:function` in the peer's environment, kept to loopback."""
        return [self.program("python"), "-m", "benchmarks.confined", entry_point, *arguments]

    def program(self, name: str) -> Path:
        # Only wheels, so that installing runs none of the packages' code.
        wanted = ["--only-binary=:all:", f"{self.name}=={self.version}"]
        return _environment(f"{self.name}-{self.version}", *wanted) / "bin" / name


def installed_hilbot(scratch: Path) -> Path:
    """This checkout's `hilbot` as a user has it. An editable install slows each start of Python."""
    wheel = build_wheel(scratch)
    folder = _environment("hilbot", "--constraint", ROOT / "constraints.txt", wheel)
    _install(folder, "--force-reinstall", "--no-deps", wheel)
    return folder / "bin/hilbot"


def _environment(name: str, *wanted: str | Path) -> Path:
    folder = ROOT / ".venv-bench" / name
    python, finished = folder / "bin/python", folder / ".installed"
    if not (finished.exists() and python.exists()):
        tell(f"Installing {name} into {folder.relative_to(ROOT)}")
        # Python 3.11's pip comes with setuptools, which adds to each start.
        _run([sys.executable, "-m", "venv", "--clear", "--without-pip", folder], name)
        _install(folder, *wanted)
        finished.touch()
    return folder


def _install(folder: Path, *wanted: str | Path) -> None:
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    _run([*pip, "install", "--quiet", "--disable-pip-version-check", *wanted], folder.name)


def _run(command: Command, name: str) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        cause = done.stdout.strip().rpartition("\n")[2]
        raise NotMeasured(f"{name} could not be installed. {cause}")


CALL_A_HUMAN = Peer("call-a-human-mcp", "0.1.0")
NAH = Peer("nah", "0.11.0")
