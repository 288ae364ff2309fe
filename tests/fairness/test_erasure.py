"""Erasure takes one part of a merged message, and leaves the others."""

import pytest

from hilbot import Policy
from hilbot.slack.render.audit_lines import read_audit_marks
from tests.audit.conftest import audit as command  # noqa: F401
from tests.audit.erasing import beside, bots_messages_holding, tables_holding
from tests.fairness.noise import ask, run
from tests.harness import kinds


@pytest.fixture
def cli(command, timings):  # noqa: F811
    timings.collecting = 0
    return beside(command)


async def test_each_part_of_a_merged_message_is_erased_by_itself(slack, limits, connection, clock, cli):
    root = await slack.alice.post("#approvals", "Let us begin.")
    one, two = (run(connection, name, thread_ts=root.ts) for name in ("one", "two"))
    policy, hidden = Policy(remind_every=600), {"notes": "word " * 100, "to": "Zoe"}  # No summary shows her.
    await ask(one, "reminded-gone", arguments=hidden, policy=policy)
    await ask(one, "reminded-kept", policy=policy)
    await limits.drained()
    limits.close()
    for text in ("said-kept", "said-gone to Zoe", "said-also-kept"):
        await one.say(text)
    await two.say("other-run")
    await ask(one, "expired-gone", arguments=hidden, timeout=60)
    await ask(one, "expired-kept", timeout=60)
    clock.skipped += 601
    await slack.until(lambda: len(kinds()) == kinds("HIL_NOTE").count("reminded") == 2)
    (merged,) = await limits.drain()
    marks = read_audit_marks(merged.blocks)
    await one.withdraw("reminded-gone")
    await limits.drained()
    kept = ["reminded-kept", "said-kept", "said-also-kept", "expired-kept", "HIL_DECISION timeout"]
    assert all(text in merged.text for text in [*kept, "reminded-gone", "said-gone", "expired-gone"])

    assert (await cli("erase", "--containing", "zoe", "--reason", "Asked", "--yes")).code == 0

    assert not bots_messages_holding(slack, "Zoe") and not tables_holding("Zoe")
    assert not bots_messages_holding(slack, "-gone")
    assert all(text in merged.text for text in [*kept, "other-run"])

    assert (await cli("erase", "--run", "two", "--reason", "Asked", "--yes")).code == 0

    assert "other-run" not in merged.text and all(text in merged.text for text in kept)
    assert read_audit_marks(merged.blocks) == marks and len(marks) == 2
