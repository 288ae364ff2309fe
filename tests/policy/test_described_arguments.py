"""A value that reaches the hub only as text about it satisfies no condition."""

from enum import Enum, StrEnum
from pathlib import PurePath

import pytest

from hilbot.agent.approval.snapshot import Snapshot
from hilbot.core.policy.call import Call
from hilbot.core.policy.choice import choose
from hilbot.policy_file import read_policy_file

RULES = read_policy_file("""[[allow]]
name = "not in production"
action = "deploy"
when = "args.env != 'prod'"
""").rulebook


@pytest.mark.parametrize(
    ("env", "allowed"),
    [
        (Enum("Env", {"PROD": "prod"}).PROD, False),
        (StrEnum("Env", ["PROD"]).PROD, False),
        (b"prod", False),
        (object(), False),
        ("staging", True),
        (PurePath("staging"), True),
    ],
)
def test_only_a_plain_value_can_differ_from_prod(env, allowed):
    approval = Snapshot({"env": env, "unread": b"bytes"}).approval("deploy", None, False)

    assert (choose(RULES.match(Call(approval.for_storage())), None) is not None) == allowed
