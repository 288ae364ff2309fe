"""A value that reaches the hub only as text about it satisfies no condition."""

from enum import Enum, StrEnum
from pathlib import PurePath

import pytest

from hilbot.agent.snapshot import Snapshot
from hilbot.core.calls import Call
from hilbot.core.conditions import Condition, Doubt
from hilbot.core.rulings import choose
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


@pytest.mark.parametrize(
    "when",
    [
        "args.job.env != 'prod'",
        "!args.job.env.startsWith('prod')",
        "args.job.steps.all(step, step.env != 'prod')",
        "!('prod' in args.job.by_env)",
    ],
)
@pytest.mark.parametrize("env", [StrEnum("Env", ["PROD"]).PROD, b"prod", object(), "staging"])
def test_nor_can_one_further_down_though_its_neighbours_can_be_read(when, env):
    job = {"env": env, "steps": [{"env": env}], "by_env": {env: 1}, "size": 3}
    call = Call(Snapshot({"job": job}).approval("deploy", None, False).for_storage())

    result = Condition(when).test(call)

    assert result is True if env == "staging" else isinstance(result, Doubt)
    assert Condition("args.job.size == 3").test(call) is True
