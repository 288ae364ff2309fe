"""The starter file for coding agents allows only the options that it lists."""

import pytest

from benchmarks.coding_job import STARTER_FILE
from hilbot.core.kinds.approval import Approval
from hilbot.core.policy.call import Call
from hilbot.core.policy.choice import choose
from hilbot.policy_file import load_policy_file


@pytest.fixture(scope="module")
def is_allowed():
    rulebook = load_policy_file(STARTER_FILE).rulebook

    def judge(action, **arguments):
        ruling = choose(rulebook.match(Call(Approval(action=action, arguments=arguments))))
        return ruling is not None and ruling.outcome == "approved"

    return judge


@pytest.mark.parametrize(
    "line",
    [
        *("git diff main...HEAD", "go test -run TestX ./...", 'git commit -m "Add /health route"'),
        *("rg -n 'def ' -g '*.py' | head -5", 'pytest -k "a and not b" --tb=short', "make lint; make test"),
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


@pytest.mark.parametrize(
    "path",
    [
        "/home/me/.pgpass",
        "/Users/me/.config/gh/hosts.yml",
        "/app/../etc/shadow",
        "//etc/shadow",
        "/a/tls.key",
    ],
)
def test_secrets_are_asked_however_their_path_is_spelled(is_allowed, path):
    assert not is_allowed("Read", file_path=path)
