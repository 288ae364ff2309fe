import subprocess

import pytest

from hilbot.effects.tools import judge

FILES = {
    ".gitignore": ".env\nnode_modules/\n",
    ".env": "API_KEY=1\n",
    ".env.example": "",
    ".npmrc": "save-exact=true\n",
    "README.md": "",
    "src/app.py": "",
    "src/secrets.py": "",
    "src/roots.pem": "BEGIN CERTIFICATE",
    "api/main.go": "",
    "docs/hilbot.toml": "",
    "node_modules/.bin/tsc": "",
    "../../.aws/config": "",
    "../../notes.txt": "",
}


class Machine:
    """A home folder with a repository in it, under `.worktrees`."""

    def __init__(self, folder):
        self.home = folder / "home"
        self.root = self.home / ".worktrees" / "shop"
        self.root.mkdir(parents=True)
        for name, text in FILES.items():
            self.write(name, text)
        (self.root / "out").symlink_to(self.home)
        (self.root / "api" / "settings.txt").symlink_to("../.env")
        self.git("init", "-q")

    def write(self, name, text=""):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.root, text=True)

    def judge(self, tool, arguments, folder=".", **options):
        return judge(tool, arguments, str(self.root / folder), str(self.root), home=str(self.home), **options)

    def shell(self, line, folder="."):
        return self.judge("Bash", {"command": line.replace("ROOT", str(self.root))}, folder)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("machine"))


@pytest.fixture
def own_machine(tmp_path):
    return Machine(tmp_path)
