"""How many posts a quiet run's card waits for, behind a noisy run's cards. This counts, and times nothing.

The server has its default pacing, and the sandbox allows 1 post a second after a burst of 3. Both runs have
one asker and one channel. Posts are counted from just before the quiet run's call, up to and with its card.
"""

from collections.abc import AsyncIterator
from contextlib import suppress

from hilbot import Pending, SlackHandler, connect
from hilbot.store import tokens

from ..hilbot_setups import opened_store, served_on
from ..plan import Plan
from ..report import Row
from ..timed_sandbox import TimedSandbox

_BACKLOG, _MOST_POSTS = 150, 5
_QUIET = "the-quiet-call"


async def measure(plan: Plan) -> AsyncIterator[Row]:
    folder = plan.new_folder()
    with TimedSandbox() as slack:
        slack.faults.pace(1, burst=3)
        async with served_on(slack, folder, paced=True) as hilbot:
            with opened_store(folder) as store:
                _, token = store.write(lambda tx: tokens.create(tx, asker="busy", channels=[]))
            async with connect(url=hilbot.url, token=token) as connection:

                async def ask(run: str, action: str) -> None:
                    human = SlackHandler("#approvals", run_id=run, connection=connection, wait=False)
                    with suppress(Pending):
                        await human.approve(action, key=action)

                for number in range(_BACKLOG):
                    await ask("noisy", f"job-{number}")
                start, waiting = len(slack.calls), _BACKLOG - len(slack.messages())
                await ask("quiet", _QUIET)
                await slack.card(_QUIET, timeout=_BACKLOG * 2)
        posts = [c for c in slack.calls[start:] if c.method == "chat.postMessage" and c.status == 200]
    place = next(number for number, post in enumerate(posts, 1) if _QUIET in str(post.arguments))
    yield Row.judged(
        f"A quiet run's card, behind another run's {_BACKLOG}",
        f"post {place}, with {waiting} waiting",
        f"within {_MOST_POSTS} posts",
        place <= _MOST_POSTS,
    )
