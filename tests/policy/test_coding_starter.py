"""The starter file for coding agents allows only the options that it lists."""

import pytest

from benchmarks.coding_job import STARTER_FILE
from hilbot.core.calls import Call
from hilbot.core.kinds.approval import Approval
from hilbot.core.rulings import choose
from hilbot.policy_file import load_policy_file


@pytest.fixture(scope="module")
def rulebook():
    return load_policy_file(STARTER_FILE).rulebook


@pytest.fixture(scope="module")
def policies(rulebook):
    def names(action, **arguments):
        return [
            rule.name for rule in rulebook.match(Call(Approval(action=action, arguments=arguments))).policies
        ]

    return names


@pytest.fixture(scope="module")
def is_allowed(rulebook):
    def judge(action, **arguments):
        ruling = choose(rulebook.match(Call(Approval(action=action, arguments=arguments))))
        return ruling is not None and ruling.outcome == "approved"

    return judge


@pytest.mark.parametrize(
    "line",
    [
        *("git diff main...HEAD", "go test -run TestX ./...", 'git commit -m "Add /health route"'),
        *("rg -n 'def ' -g '*.py' | head -5", 'pytest -k "a and not b" --tb=short', "make lint; make test"),
        *('git commit -am "Fix the parser"', "python3 -m pytest -q", "npm run test"),
    ],
)
def test_everyday_lines_go_through(is_allowed, line):
    assert is_allowed("Bash", command=line)


@pytest.mark.parametrize(
    "line",
    [
        *("pytest --log-file=main.py", "pytest --pastebin=all", "pytest -p plugin", "pytest @more.txt"),
        *("pytest -qp plugin", "pytest '--debug' main.py", "ruff check -o README.md", "go test -o main.go"),
        *("mypy --inst --non-int .", "git commit -m x --am", "git commit -m x -an", "git add -f key.json"),
        *("make 'test' install", "m'a'ke test install", "npm test --node-options=--require=./x.js"),
        *("cat .e''nv", "cat .envrc", "grep -5f/etc/passwd x", "ls src/../..", "ls && ruff check -o x"),
    ],
)
def test_lines_that_write_run_send_or_reach_further_are_asked(is_allowed, line):
    assert not is_allowed("Bash", command=line)


SECRETS = [
    *("server.key", "certs/server.key", "secrets/prod.yaml", "secrets.yaml", "id_rsa", "id_ecdsa", ".pgpass"),
    *("./.pgpass", "app/.docker/config.json", ".git/config", "terraform.tfstate", ".env.local", "a.p12"),
]
FAR_PATHS = [
    *("/home/me/.pgpass", "/Users/me/.config/gh/hosts.yml", "/app/../etc/shadow", "//etc/shadow", "~/x"),
    *("./../../../etc/passwd", "src/../../other/private.txt", "/run/secrets/db_password", "/etc/hosts"),
    *("/var/spool/cron/crontabs/me", "/application/x", "src\\..\\..\\x", "C:\\Windows\\x"),
]


@pytest.mark.parametrize("path", SECRETS)
def test_a_secret_is_asked_wherever_it_stands_in_a_line(is_allowed, path):
    for line in (
        f"cat {path}",
        f"cat {path} | head -5",
        f"cat '{path}'",
        f"cat {path} x",
        f"git show a:{path}",
    ):
        assert not is_allowed("Bash", command=line), line


@pytest.mark.parametrize("path", SECRETS + FAR_PATHS)
def test_secrets_and_far_paths_are_not_read_unasked_or_edited_under_a_grant(is_allowed, policies, path):
    assert not is_allowed("Read", file_path=path) and not is_allowed("read_file", file_path=path)
    assert "secrets" in policies("Write", file_path=path)


@pytest.mark.parametrize(
    "path",
    [
        *("a.py", "./src/keys.py", "/home/me/app/a.test.ts", "/workspace/x", "C:\\Users\\me\\app\\a.py"),
        *("/app/src", "/root/app/[id].tsx", "Notes(1).md", "C++.md", "résumé.txt"),
    ],
)
def test_a_projects_own_files_are_read_unasked(is_allowed, policies, path):
    assert is_allowed("Read", file_path=path) and is_allowed("Grep", pattern="x", path=path)
    assert "secrets" not in policies("Write", file_path=path)


@pytest.mark.parametrize(
    "where",
    [
        *({"glob": glob} for glob in ("*.{env,pem}", "*.{py,key}", ".*", "**/.*", "*.e?v", "*.[e]nv")),
        *({"path": path} for path in ("C:\\Users\\me", "/Users/me/", "/root", "/tmp", "/", "~")),
    ],
)
def test_a_search_for_secrets_or_of_a_whole_home_is_asked(is_allowed, where):
    assert not is_allowed("Grep", pattern=".", **where)


@pytest.mark.parametrize("glob", ["", "!*.md", "!**/node_modules/**", "{src,lib}/**/*.ts"])
def test_a_search_with_an_ordinary_glob_is_allowed(is_allowed, glob):
    assert is_allowed("Grep", pattern=".", glob=glob)


@pytest.mark.parametrize("name", ["workdir", "cwd", "directory", "additional_permissions"])
def test_a_command_with_an_argument_that_is_not_listed_is_asked(is_allowed, name):
    assert is_allowed("Bash", command="cat passwd", description="Read it", timeout=5000)
    assert not is_allowed("Bash", command="cat passwd", **{name: "/etc"})


def test_a_grant_for_edits_does_not_reach_hilbots_own_files(policies):
    assert policies("Write", file_path="hilbot.db") != policies("Write", file_path="main.py")
