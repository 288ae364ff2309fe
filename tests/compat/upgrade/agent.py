"""An agent that waits on requests of every kind, and prints what came of them as one line of JSON.

The release runs this file as a script, so it imports only public names. Each call has a run, and so a
thread, of its own. With `--keys`, every call has a key.
"""

import asyncio
import json
import sys

from pydantic import BaseModel, SecretStr

from hilbot import ApprovalUsed, Policy, SlackHandler, Supervisor, require_approval

SECRET = "hunter2-never-shown"


class Trip(BaseModel):
    city: str
    nights: int = 2


def human(run):
    return SlackHandler("#approvals", run_id=run, requester="UCAROL")


async def question(key):
    return (await human("question").ask("Release name?", key=key)).value


async def choices(key):
    return (await human("choices").ask("Region?", ["eu", "us"], key=key, timeout=3600)).value


async def rejection(key):
    decision = await human("rejection").approve("purge", {"days": 30}, reason="Disk is full", key=key)
    return [decision.outcome, decision.comment]


async def quorum(key):
    policy = Policy(["@oncall"], quorum=2)
    return (await human("quorum").approve("deploy", {"password": SECRET}, key=key, policy=policy)).by


async def guarded(key):
    @require_approval(human("guarded"), key=key, editable=True)
    async def resize(size: int, api_key: str, pin: SecretStr):
        return [size, api_key, pin.get_secret_value()]

    try:
        return await resize(1, SECRET, SecretStr(SECRET))
    except ApprovalUsed:
        return "used"


async def form(key):
    return (await human("form").form("Trip details", Trip, key=key)).value.model_dump()


async def supervision(key):
    supervisor = Supervisor(agents={"writer": lambda task: "Second draft"}, handler=human("supervision"))
    return await supervisor.supervise("First draft", key=key)


async def main():
    calls = [question, choices, rejection, quorum, guarded, form, supervision]
    results = await asyncio.gather(*(call("step" if "--keys" in sys.argv else None) for call in calls))
    print(json.dumps({call.__name__: result for call, result in zip(calls, results, strict=True)}))


if __name__ == "__main__":
    asyncio.run(main())
