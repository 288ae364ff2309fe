"""The peers' environments, made on first use and then kept."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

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
        folder = ROOT / ".venv-bench" / f"{self.name}-{self.version}"
        python, finished = folder / "bin/python", folder / ".installed"
        if not (finished.exists() and python.exists()):
            tell(f"Installing {self.name} {self.version} into {folder.relative_to(ROOT)}")
            self._run([sys.executable, "-m", "venv", "--clear", folder])
            # Only wheels, so that installing runs none of the packages' code.
            requirement = f"{self.name}=={self.version}"
            options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:"]
            self._run([python, "-m", "pip", "install", *options, requirement])
            finished.touch()
        return folder / "bin" / name

    def _run(self, command: Command) -> None:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode:
            cause = done.stdout.strip().rpartition("\n")[2]
            raise NotMeasured(f"{self.name} {self.version} could not be installed. {cause}")


CALL_A_HUMAN = Peer("call-a-human-mcp", "0.1.0")
NAH = Peer("nah", "0.11.0")
