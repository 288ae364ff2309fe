"""How many calls to Slack a quiet run waits for, beside noisy ones. This counts, and times nothing."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from hilbot import Connection, Policy, SlackHandler
from hilbot.store import schema

from ..embedded_scene import PATIENCE_SECONDS, Scene, ask, staged
from ..hilbot_setups import opened_store
from ..plan import Plan
from ..processes import until
from ..report import Row

_MOST_CALLS = 5
_QUIET = "the-quiet-call"


async def _calls_until(scene: Scene, method: str, start: int, text: str = _QUIET) -> int:
    """How many calls succeeded from `start` on, up to and with the first that holds the text."""

    def count() -> int:
        made = [call for call in scene.slack.calls[start:] if call.method == method and call.status == 200]
        return next((n for n, call in enumerate(made, 1) if text in str(call.arguments)), 0)

    await until(lambda: count() > 0, f"a {method} with {text}", PATIENCE_SECONDS)
    return count()


async def _quiet_card(scene: Scene, connection: Connection, behind: str) -> Row:
    start = len(scene.slack.calls)
    await ask(connection, "quiet", _QUIET)
    return _row(
        f"A quiet run's card, behind {behind}", await _calls_until(scene, "chat.postMessage", start), "post"
    )


def _row(title: str, place: int, call: str) -> Row:
    return Row.judged(title, f"{call} {place}", f"within {_MOST_CALLS} {call}s", place <= _MOST_CALLS)


async def _lines(scene: Scene, count: int) -> list[Row]:
    async with scene.bot(paced=True) as connection:
        for number in range(count):
            await SlackHandler("#approvals", run_id="noisy", connection=connection).say(
                f"Step {number} is done."
            )
        await ask(connection, "noisy", "wrap-up")
        quiet = await _quiet_card(scene, connection, f"{count} lines")
        await _calls_until(scene, "chat.postMessage", 0, "wrap-up")
        posts = sum(_QUIET not in message.text for message in scene.slack.messages())
    return [quiet, Row(f"Those {count} lines and their run's card", f"{posts} posts")]


async def _reminders(scene: Scene, count: int) -> list[Row]:
    async with scene.bot(paced=False) as connection:
        for number in range(count):
            await ask(connection, f"run-{number}", f"job-{number}", policy=Policy(remind_every=3600))
    async with scene.bot(paced=True) as connection:
        await scene.skip(3601)
        return [await _quiet_card(scene, connection, f"{count} runs' reminders")]


async def _expired(scene: Scene, count: int) -> list[Row]:
    async with scene.bot(paced=True) as connection:
        for number in range(count):
            await ask(connection, f"run-{number % 5}", f"job-{number}", timeout=3600)
        await scene.skip(3601)
        quiet = await _quiet_card(scene, connection, f"{count} expired cards")
        with opened_store(scene.folder) as store:
            left = schema.outbox.select().limit(1)
            await until(lambda: not store.read(lambda tx: tx.run(left).all()), "the rest", PATIENCE_SECONDS)
        posts = len(scene.slack.messages()) - 1
    return [quiet, Row(f"Those {count} cards and their audit lines, in 5 runs", f"{posts} posts")]


async def _decisions(scene: Scene, count: int) -> list[Row]:
    slack = scene.slack
    slack.add_channel("releases")
    async with scene.bot(paced=False) as connection:
        for number in range(count):
            await ask(connection, f"run-{number % 5}", f"job-{number}")
        await ask(connection, "quiet", _QUIET, "#releases")
    async with scene.bot(paced=True):
        for card in slack.messages("#approvals"):
            await slack.alice.click(card, "Approve")
        start = len(slack.calls)
        await slack.alice.click(await slack.card(_QUIET), "Approve")
        place = await _calls_until(scene, "chat.update", start)
    return [_row(f"A quiet channel's redraw, behind {count} decisions", place, "update")]


_CASES: dict[Callable[[Scene, int], Any], int] = {
    _lines: 150,
    _reminders: 300,
    _expired: 150,
    _decisions: 500,
}


async def measure(plan: Plan) -> AsyncIterator[Row]:
    for case, count in _CASES.items():
        with staged(plan.new_folder()) as scene:
            rows = await case(scene, round(count * plan.sizes.share_of_noise))
        for row in rows:
            yield row
