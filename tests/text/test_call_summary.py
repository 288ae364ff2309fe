import pytest

from hilbot.core.kinds.approval import Approval
from hilbot.slack.render.cards import draw_card, summary
from tests.text.samples import TOKEN, request


@pytest.mark.parametrize(
    ("action", "arguments", "line"),
    [
        ("Bash", {"description": "Tidy up", "command": "rm -rf build"}, "Bash: rm -rf build"),
        ("Bash", {"command": "echo hi\nrm -rf /"}, "Bash: echo hi ↵ rm -rf /"),
        (
            "shell",
            {"command": ["bash", "-lc", "cd /srv/app; rm -rf build dist node_modules; git clean -fdx"]},
            "shell: bash -lc 'cd /srv/app; rm -rf build dist node_modules; git clean -fdx'",
        ),
        (
            "apply",
            {"patch": "--- a/x.py\n+++ b/x.py\n@@\n-a\n--- a/y\n+++ /dev/null\n@@\n-b\n"},
            "apply: x.py, y",
        ),
        (
            "apply",
            {"input": "*** Begin Patch\n*** Delete File: a b\n", "dry": False},
            "apply: a b · dry: false",
        ),
        ("Bash", {"command": "--- a\n+++ b\nrm -rf ~"}, "Bash: --- a ↵ +++ b ↵ rm -rf ~"),
        (
            "refund",
            {"order": "A-17", "amount": 250, "currency": "EUR"},
            "refund · amount: 250 EUR · order: A-17",
        ),
        ("drop", {"table": "logs_*"}, "drop · table: logs_*"),
        (
            "scale",
            {"app": "web", "replicas": 0, "force": False},
            "scale · app: web · replicas: 0 · force: false",
        ),
        ("Edit", {"old_string": "a", "new_string": "b", "file_path": "a.py"}, "Edit: a.py"),
        ("Write", {"content": "x\n" * 9000, "path": "a.py"}, "Write: a.py · content: 9,000 lines"),
        ("pay", {"rows": [{"to": "a"}] * 55_000}, "pay · rows: 55,000 items"),
        ("login", {"user": "bob", "password": "hunter2", "note": TOKEN}, "login · user: bob"),
        ("move", {"from": "a", "to": "b", "amount": 5}, "move · amount: 5 · from: a · to: b"),
        ("move", {"to": "a", "from": "b", "amount": 5}, "move · amount: 5 · from: b · to: a"),
        ("move", {"to": "a · amount: 1"}, 'move · to: "a · amount: 1"'),
        ("mail", {"emailBody": "Hi", "toAddress": "a@b.co"}, "mail · toAddress: a@b.co · emailBody: Hi"),
        ("mail", {"to": [f"p{n}@b.co" for n in range(40)]}, 'mail · to: "p0@b.co" and 39 more'),
    ],
)
def test_a_summary_says_what_would_run(action, arguments, line):
    asked = request(Approval(action=action, arguments=arguments, reason="Folder: /srv/app"))

    assert summary(asked, 200) == line
    assert draw_card(asked).text == f"Approval #1: {line}"


def test_a_summary_follows_an_edit():
    asked = request(Approval(action="refund", arguments={"amount": 250}), patch={"amount": 20})

    assert summary(asked, 200) == "refund · amount: 20"


@pytest.mark.parametrize(
    "others",
    [{"subject": "s " * 50, "body": "b " * 500}, {f"x{n}": "y" * 20 for n in range(40)}, {"sql": "x " * 500}],
)
def test_no_other_argument_crowds_out_who_and_how_much(others):
    asked = request(Approval(action="send", arguments={**others, "to": "ann@b.co", "total": 900}))

    assert " · total: 900 · to: ann@b.co" in summary(asked, 140)


def test_a_long_path_keeps_both_ends():
    path = "/srv/app/" + "folder/" * 30 + "main.py"

    line = summary(request(Approval(action="Edit", arguments={"file_path": path})), 80)

    assert line.startswith("Edit: /srv/app/") and line.endswith("/main.py") and line.count("…") == 1
    assert len(line) <= 80


def test_who_and_how_much_come_first_inside_an_object():
    payment = {"note": "word " * 40, "recipient": "bob", "amount": 12}

    line = summary(request(Approval(action="pay", arguments={"payment": payment})), 140)

    assert line.startswith('pay · payment: {"amount": 12, "recipient": "bob", "note"')
