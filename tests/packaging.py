"""`make wheel`: build from a clean copy, install it elsewhere, and run its demo.

With `--git`, what is installed is the last commit, as `pip install git+file://…` gets it.
"""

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


def run_demo(program, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with subprocess.Popen(
        [program, "demo"], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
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


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        package = f"git+{ROOT.as_uri()}" if "--git" in sys.argv else build_wheel(folder)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
        install = ["--python", folder / "venv/bin/python", "install", "--no-compile"]
        subprocess.run([*PIP, *install, "--constraint", ROOT / "constraints.txt", package], check=True)
        run_demo(folder / "venv/bin/hilbot", folder)
    print("The installed package runs its demo.")


if __name__ == "__main__":
    main()
