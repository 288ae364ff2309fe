"""Mistakes in the file, its warnings, and the starter files."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from hilbot import SetupError
from hilbot.core.rulings import choose
from hilbot.policy_file import load_policy_file, read_policy_file
from tests.core.test_rules import call_of

STARTERS = Path(__file__).parents[2] / "examples" / "policies"
ALLOW = '[[allow]]\nname = "x"\naction = "pay"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[allow]]\nwhen = "true"', "allow 1: an allow must name what it allows"),
        ('[[deny]]\nmessage = "No."', "deny 1: this would deny every call"),
        ("[[allow]]\naction = []", "action must be text in quotes"),
        ('[[deny]]\nchannel = ["#a"]', "channel must be one name"),
        ('[[deny]]\nasker = "bot-*"', "asker takes no pattern"),
        ('[[deny]]\naction = "a\u200b"', "action must be one name"),
        (ALLOW + ALLOW, 'allow 2 "x": its name is taken'),
        (ALLOW.replace('"x"', f'"{"x" * 81}"'), "name must be at most 80"),
        (ALLOW + "quorum = 2", "unknown key 'quorum'"),
        (ALLOW + 'commands = ["ls"]', "Did you mean command"),
        (ALLOW + "when = true", "when must be one text"),
        (ALLOW + 'when = "amount < 5"', "allow 1 \"x\": when .* undeclared reference to 'amount'"),
        (ALLOW + 'when = "args.a < 5 and args.b"', "when is not a valid condition"),
        (ALLOW + 'when = "1 + 1"', "not true or false"),
        *((ALLOW + f'command = "{text}"', "command must be the first words") for text in ("git *", "a && b")),
        *(
            (ALLOW + f'command = "{text}"', "command must be the first words")
            for text in ("a, b", "rm –rf", "'")
        ),
        (ALLOW + 'when = "args.a < 5"\nmatch = [{args = {a = 5}}]', "match 1: the example .* does not match"),
        (
            ALLOW + 'when = "args.a < 5"\nnot_match = [{args = {a = 4}}]',
            "not_match 1: the example .* matches",
        ),
        (ALLOW + 'when = "args.amuont < 5"\nmatch = {args = {amount = 4}}', "cannot be checked.*amuont"),
        (ALLOW + "match = [{amount = 4}]", "match 1: unknown key 'amount'"),
        (ALLOW + "match = [4]", "Write an example as"),
        (ALLOW + "match = [{args = 4}]", "Write an example as"),
        ('[[deny]]\naction = "a*"\nmatch = [{}]', "name the example's action"),
    ],
)
def test_a_mistake_names_its_place_and_its_fix(text, words):
    with pytest.raises(SetupError, match=words):
        read_policy_file(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ALLOW + '[[deny]]\naction = "p*"', 'allow 1 "x" can never win: deny 1'),
        (ALLOW + 'when = "args.a < 5"\n[[policy]]\naction = "pay"', "can never win: policy 1"),
        (
            ALLOW + 'command = ["git push", "ls"]\n[[deny]]\ncommand = "git"',
            "can never win for pay git push:",
        ),
        (ALLOW + 'command = "sudo ls"', "'sudo ls' can never be allowed"),
        ('[[policy]]\naction = "pay"\n[[deny]]\naction = "*"', "policy 1 can never win"),
        (ALLOW + '[[policy]]\nchannel = "#a"', None),
        (ALLOW + '[[deny]]\naction = "pay"\nwhen = "args.a > 5"', None),
        (ALLOW + '[[deny]]\naction = "pay"\nasker = "bot"', None),
        (ALLOW + 'command = "git"\n[[deny]]\ncommand = "git push"', None),
    ],
)
def test_a_rule_that_can_never_win_is_warned_of(text, words):
    warnings = read_policy_file(text).warnings

    assert [words in warning for warning in warnings] == [True] if words else not warnings


def test_the_extra_is_needed_only_by_when():
    program = f"""
import sys
sys.modules.update(cel_expr_python=None)
from hilbot import SetupError
from hilbot.core.kinds import Approval
from hilbot.core.calls import Call
from hilbot.policy_file import read_policy_file

call = Call(Approval(action="pay", arguments={{"command": "ls"}}))
print(read_policy_file({ALLOW!r}).rulebook.match(call).allow.name)
for line in ('when = "true"', 'command = "ls"'):
    try:
        read_policy_file({ALLOW!r} + line)
    except SetupError as error:
        print(str(error).split()[-1])
"""
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout

    assert said.split() == ["x", "'.[rules]'"]


def refund(expected, *amounts):
    return [("refunds", call_of("refund", order="A1", amount=a, currency="EUR"), expected) for a in amounts]


@pytest.mark.parametrize(
    ("starter", "call", "expected"),
    [
        *refund("approved", 1, 50, Decimal("49.99")),
        *refund("who decides", 51, 1000),
        *refund("large", 1001, "5"),
        *refund("rejected", 0, -3),
    ],
    ids=lambda value: str(getattr(value, "arguments", value))[:50],
)
def test_the_starter_files(starter, call, expected):
    file = load_policy_file(STARTERS / f"{starter}.toml")
    matches = file.rulebook.match(call)
    ruling = choose(matches)

    assert not file.warnings
    assert (ruling.outcome if ruling else next((r.name for r in matches.policies), "asked")).startswith(
        expected
    )


LONG = "x" * 6000


@pytest.mark.parametrize(
    "line",
    [
        f'when = "{"(" * 3000}true{")" * 3000}"',
        f'when = "{LONG}"',
        f"when = \"now.getHours('{LONG}') > 1\"",
        f"when = “{LONG}”",
        f"{LONG} = 1",
        f'effect = "{LONG}"',
        f'command = "{LONG};"',
        f'asker = "{LONG},"',
        f'not_match = ["{LONG}"]',
        f'[[policy]]\ngrant_for = "{LONG}"',
        f'[audit]\nkeep = "{LONG}"',
        *(
            '[[budget]]\nname = "b"\n' + rest.replace("LONG", f'"{LONG}"')
            for rest in (
                'limit = LONG\nwindow = "1h"',
                "limit = 1\nwindow = LONG",
                'limit = 1\nwindow = "1h"\nsum = LONG',
                'limit = 1\nwindow = "1h"\nper = LONG',
            )
        ),
    ],
    ids=lambda line: line.replace(LONG, "x")[-30:],
)
def test_an_error_repeats_only_the_start_of_a_long_value(line):
    with pytest.raises(SetupError, match="…") as refused:
        read_policy_file(f'[[allow]]\naction = "a"\n{line}')

    assert len(str(refused.value)) < 800
