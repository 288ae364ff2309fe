"""`make wheel`: build from a clean copy, install it elsewhere, and run its demo.

With `--git`, what is installed is the last commit, as `pip install git+file://…` gets it.
With `--all`, the wheel and the git URL are each installed with and without the `rules` extra.
"""

import argparse
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def build_wheel(folder):
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    sources = [
        name
        for name in subprocess.check_output(listed, cwd=ROOT, text=True).splitlines()
        if (ROOT / name).exists()
    ]
    for name in sources:
        (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / "source" / name)
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, folder / "source"], check=True)
    (wheel,) = folder.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    expected = {name for name in sources if name.startswith("hilbot/")}
    expected |= {f"hilbot/{name}" for name in sources if name.startswith("adapters/")}
    assert packed == expected, (
        f"The wheel lacks {expected - packed}, and should not have {packed - expected}."
    )
    return wheel


def fetch(url):
    request = urllib.request.Request(url, headers={"Authorization": "Bearer xoxb-sandbox"})
    return (
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=10).read().decode()
    )


def outside_the_checkout():
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run_demo(program, folder):
    with subprocess.Popen(
        [program, "demo"], cwd=folder, env=outside_the_checkout(), stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            url = demo.stdout.readline().split()[-1]
            assert "<html" in fetch(url)
            give_up = time.monotonic() + 60
            while not json.loads(fetch(f"{url}api/conversations.history?channel=C0APPROVALS"))["messages"]:
                assert demo.poll() is None and time.monotonic() < give_up, "The demo posted no card."
                time.sleep(0.1)
        finally:
            demo.terminate()
    assert demo.returncode == 0


def install(url, extra, folder):
    """Into a new environment. Returns its `hilbot` command."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    command = ["--python", folder / "venv/bin/python", "install", "--no-compile"]
    constraints = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([*PIP, *command, *constraints, f"hilbot{extra} @ {url}"], check=True)
    return folder / "venv/bin/hilbot"


def check_rules(program, extra, folder):
    """The starter files are in the wheel. Conditions need the extra, and the error names it."""
    for starter in ("coding-agent", "refunds"):
        rules = folder / f"{starter}.toml"
        init = [program, "policy", "init", starter, "--file", rules]
        subprocess.run(init, cwd=folder, env=outside_the_checkout(), check=True)
    check = [program, "policy", "check", "--file", "coding-agent.toml"]
    subprocess.run(check, cwd=folder, env=outside_the_checkout(), check=True)
    checked = subprocess.run(
        [program, "policy", "check", "--file", rules],
        cwd=folder,
        env=outside_the_checkout(),
        capture_output=True,
        text=True,
    )
    assert checked.returncode == (0 if extra else 2), checked.stderr
    assert extra or "needs the extra `rules`" in checked.stderr, checked.stderr


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--git", action="store_true")
    choice.add_argument("--all", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as built:
        urls = {} if options.git else {"the wheel": build_wheel(Path(built)).as_uri()}
        if options.git or options.all:
            # After a name, an older pip takes no git URL that lacks a host.
            urls["a git URL"] = ROOT.as_uri().replace("file://", "git+file://localhost", 1)
        for source, extra in itertools.product(urls, ["", "[rules]"] if options.all else [""]):
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                program = install(urls[source], extra, folder)
                run_demo(program, folder)
                if options.all:
                    check_rules(program, extra, folder)
            print(f"hilbot{extra} from {source} runs its demo.", flush=True)


if __name__ == "__main__":
    main()
