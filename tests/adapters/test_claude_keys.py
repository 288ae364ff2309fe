import asyncio

from hilbot import SlackHandler
from hilbot.adapters.claude.permission import decide
from tests.harness import audit


async def test_the_stored_key_of_a_call_says_nothing_of_its_password(slack):
    for run, password in [("first", "hunter2"), ("second", "hunter3")]:
        human, call = SlackHandler("#approvals", run_id=run), {"command": f"mysql -p{password}"}
        deciding = asyncio.create_task(
            decide(human, "Bash", call, tool_use_id="t1", reason=None, editable=False)
        )
        await slack.alice.click(await slack.card(f"run {run}"), "Approve")
        assert (await deciding).input == call

    first, second = (event.data["key"] for event in audit("HIL_REQUEST"))
    assert first == second is not None
