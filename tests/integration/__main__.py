"""`make integration`: install what is too large for CI, then run the checks on loopback alone.

Arguments go to pytest. If some of them are files, only those run, and only what they need is installed.
"""

import importlib
import os
import sys
from pathlib import Path

from tests.integration.offline import on_loopback_alone
from tests.integration.tools import Tool


def main(arguments: list[str]) -> None:
    named = [Path(file) for argument in arguments if (file := argument.partition("::")[0]).endswith(".py")]
    checks = named or sorted(Path(__file__).parent.glob("check_*.py"))
    for check in checks:
        module = importlib.import_module(f"tests.integration.{check.stem}")
        for tool in vars(module).values():
            if isinstance(tool, Tool):
                tool.install()
    files = [] if named else map(str, checks)
    command = on_loopback_alone([sys.executable, "-m", "pytest", *files, *arguments])
    os.execvp(command[0], command)


main(sys.argv[1:])
