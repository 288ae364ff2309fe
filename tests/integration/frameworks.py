"""Frameworks whose pins do not fit beside the suite's. Their tests run in an environment of their own."""

import os
import subprocess
import tomllib

from tests.integration.offline import bare_environment
from tests.integration.tools import CHECKOUT, PythonTool

_NEEDED = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]


def framework(name, *packages):
    return PythonTool(name, (*packages, *_NEEDED, "pytest", "pytest-asyncio", "pytest-timeout"))


def run_suite(tool, name, folder, *paths, **variables):
    """Run suites/NAME.py on the tool's Python, with this checkout laid out as the wheel would be."""
    package = folder / "site" / "hilbot"
    package.mkdir(parents=True)
    for source in [*(CHECKOUT / "hilbot").iterdir(), CHECKOUT / "adapters"]:
        (package / source.name).symlink_to(source)
    search_path = os.pathsep.join(map(str, [package.parent, CHECKOUT, *paths]))
    options = ["--noconftest", "-p", "hilbot.testing", "-p", "no:cacheprovider", "-o", "pythonpath="]
    options += ["--show-capture=no"]  # Frameworks log a traceback for each stop.
    suite = CHECKOUT / "tests" / "integration" / "suites" / f"{name}.py"
    finished = subprocess.run(
        # The frameworks' own warnings are not hilbot's to mend.
        [tool.python, "-m", "pytest", *options, "-o", "filterwarnings=ignore", "-q", "--tb=short", suite],
        cwd=folder,
        env=bare_environment(folder / "home", PYTHONPATH=search_path, OTEL_SDK_DISABLED="true", **variables),
    )
    assert finished.returncode == 0
