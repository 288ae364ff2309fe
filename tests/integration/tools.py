"""Programs that are too large for CI. A check names each that it needs at the top of its module."""

import fcntl
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("HILBOT_INTEGRATION_DIR") or CHECKOUT / ".integration").absolute()


@dataclass(frozen=True)
class Tool(ABC):
    """Pinned packages in a folder of their own."""

    name: str
    packages: tuple[str, ...]

    @property
    def folder(self) -> Path:
        return TOOLS / self.name

    def install(self) -> None:
        """Install the packages, unless exactly these are there already."""
        TOOLS.mkdir(parents=True, exist_ok=True)
        receipt = self.folder / ".installed"
        with (TOOLS / f"{self.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if receipt.exists() and receipt.read_text() == repr(self):
                return
            print(f"Installing {' '.join(self.packages)} in {self.folder}", flush=True)
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            for command in self.install_commands():
                subprocess.run(command, cwd=self.folder, check=True)
            receipt.write_text(repr(self))

    @abstractmethod
    def install_commands(self) -> list[list[str]]:
        """What to run in the empty folder."""


class PythonTool(Tool):
    """A virtual environment. It holds no copy of hilbot: put CHECKOUT on PYTHONPATH."""

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"

    def install_commands(self) -> list[list[str]]:
        pip = [str(self.python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        return [[sys.executable, "-m", "venv", "."], [*pip, *self.packages]]


class NodeTool(Tool):
    """A folder with node_modules."""

    def program(self, name: str) -> Path:
        return self.folder / "node_modules" / ".bin" / name

    def install_commands(self) -> list[list[str]]:
        return [["npm", "install", "--prefix", ".", "--no-audit", "--no-fund", *self.packages]]
