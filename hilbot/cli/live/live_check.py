"""The live check from start to end. Its bot has a temporary database, so no real record is touched."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Coroutine, Sequence
from pathlib import Path

from pydantic import SecretStr

from ...agent.connection.connection import connect_with
from ...core.errors import HilbotError, SetupError
from ...core.masking import mask_text, visible
from ...core.wire import new_id
from ...settings import Settings, reveal
from ...slack.client.api import SlackApi, SlackFailure
from ...slack.client.identity import Identity
from ...slack.directory.people import People
from ...slack.directory.workspace import SlackWorkspace
from ..access import count_other_sockets, slack_api
from .findings import Finding, Report
from .gallery import Gallery, validate_samples
from .samples import Samples, draw_samples
from .threads import RecordingClient, Threads, recording_warnings
from .tour import AFTER_STEPS, STEPS, Tour

CHECKS = ("Set-up", *STEPS, *AFTER_STEPS, "Cards", "Log", "Blocks", "Posts", "Erasure", "Size", "Clean-up")

_SECOND_APP = (
    "make a second app with `hilbot manifest --name hilbot-dev`, and run this with that app's two tokens"
)
_APP_IN_USE = (
    "Another process has a socket open for this Slack app. It would take this check's clicks, and this check "
    "would take its users'. Stop it for a few minutes (its open requests are kept, but a click made "
    f"meanwhile must be made again), or {_SECOND_APP}. "
    "Slack can count a dead process's socket for a while, so if none is running, try again later."
)
_SIGNED_HTTP = (
    "This app sends its events to your server by signed HTTP, so none would come here. To check the "
    f"workspace, {_SECOND_APP}."
)
_NO_TOKENS = f"The check runs a bot of its own, and cannot go through HILBOT_URL. To run it, {_SECOND_APP}."
_DELETING = (
    "Deleting the check's messages, which takes up to a minute. "
    "A second Ctrl-C ends that too, and leaves the rest for you to delete."
)
_MOST_WARNINGS = 5
_SHOWING = ("chat.postMessage", "chat.update", "chat.postEphemeral", "views.")
_HARMLESS = ("hash_conflict", "not_found", "message_not_found")  # A person closed or deleted it first.


async def check_live(settings: Settings, report: Report, tell: Callable[[str], None], wait: float) -> None:
    """Reports each of `CHECKS` once, even if it is cancelled. `tell` gives the person instructions."""
    pending = list(CHECKS)

    def report_once(finding: Finding) -> None:
        pending.remove(finding.check)
        report(finding._replace(text=without_secrets(finding.text, settings)))

    try:
        await _run(settings, report_once, tell, wait)
    except HilbotError as error:
        report_once(Finding("FAIL", pending[0], str(error)))
    finally:
        for check in list(pending):
            report_once(Finding("skip", check, "not tried"))


def without_secrets(text: str, settings: Settings) -> str:
    for _, value in settings:
        if isinstance(value, SecretStr) and (secret := value.get_secret_value()):
            text = text.replace(secret, "[hidden]")
    return visible(mask_text(text))


async def _run(settings: Settings, report: Report, tell: Callable[[str], None], wait: float) -> None:
    if settings.hilbot_url and not settings.slack_bot_token:
        raise SetupError(_NO_TOKENS)
    if settings.hilbot_channel is None:
        raise SetupError("Name a channel to post in, with --channel or HILBOT_CHANNEL.")
    async with slack_api(settings) as (api, identity):
        identity.check_scopes()
        channel = (await SlackWorkspace(api, People(api, identity)).channel(settings.hilbot_channel)).id
        await _require_sole_use(api, settings)
        report(
            Finding(
                "ok", "Set-up", "the tokens and the channel work, and nothing else takes this app's events"
            )
        )

        run_id, samples = f"doctor-{new_id()[-8:]}", draw_samples(channel)
        recording = RecordingClient(api.client)
        gallery = Gallery(api, channel, run_id, paced=settings.hilbot_pacing)
        threads = Threads(api, identity, channel, run_id, recording, gallery.posts)

        async def post_and_ask(place: str) -> None:
            try:
                await gallery.open()
            except SlackFailure as failure:
                return report(Finding("FAIL", "Posts", str(failure.for_caller(place))))
            unattended = (
                asyncio.create_task(_validate(api, samples)),
                asyncio.create_task(_post(gallery, samples, identity)),
            )
            try:
                tell(f"Go to {place} in Slack. Ctrl-C ends the check, and deletes its messages.")
                with tempfile.TemporaryDirectory(prefix="hilbot-") as folder, recording_warnings() as logged:
                    async with connect_with(_apart(settings, Path(folder)), recording) as connection:
                        await Tour(connection, run_id, samples, recording, threads, tell).run(report, wait)
                tell("That was all that needs you. The rest takes up to a minute.")
                report(_refusals(recording))
                report(_logged(logged))
                await asyncio.gather(*unattended)
            finally:
                await _collect(unattended, report)

        await _then_clean_up(post_and_ask(settings.hilbot_channel), threads, report, tell)


async def _then_clean_up(
    work: Coroutine[None, None, None], threads: Threads, report: Report, tell: Callable[[str], None]
) -> None:
    """A first cancellation ends only the work, even if the clean-up has begun. A second ends that too."""
    working = asyncio.create_task(work)
    cleaning = asyncio.create_task(threads.clean_up(report, after=working))
    try:
        await asyncio.shield(cleaning)
    except asyncio.CancelledError:
        working.cancel()
        try:
            tell(_DELETING)
        finally:  # The terminal may have been closed.
            await cleaning
        raise
    working.result()


def _apart(settings: Settings, folder: Path) -> Settings:
    """The operator's file stays out too, as its webhooks and audit channel would get made-up decisions."""
    own = {"hilbot_database_url": SecretStr(f"sqlite:///{folder}/live.db"), "hilbot_config": Path(os.devnull)}
    return settings.model_copy(update={**own, "hilbot_url": None, "hilbot_broadcast": True})


async def _require_sole_use(api: SlackApi, settings: Settings) -> None:
    app_token = reveal(settings.slack_app_token)
    if app_token is None and settings.slack_signing_secret:
        raise SetupError(_SIGNED_HTTP)
    if await count_other_sockets(api, app_token):
        raise SetupError(_APP_IN_USE)


async def _validate(api: SlackApi, samples: Samples) -> list[Finding]:
    return [await validate_samples(api, samples)]


async def _post(gallery: Gallery, samples: Samples, identity: Identity) -> list[Finding]:
    return [
        await gallery.post_samples(samples),
        await gallery.erase_table(identity),
        await gallery.find_size_cap(),
    ]


async def _collect(tasks: Sequence[asyncio.Task[list[Finding]]], report: Report) -> None:
    """Report what has finished, and end the rest."""
    for task in tasks:
        task.cancel()
    for findings in await asyncio.gather(*tasks, return_exceptions=True):
        for finding in findings if isinstance(findings, list) else ():
            report(finding)


def _refusals(recording: RecordingClient) -> Finding:
    """The bot works around a refused card with a plainer one, so a step can pass in spite of it."""
    failures = (
        SlackFailure(call.method, error)
        for call in recording.refused()
        if call.method.startswith(_SHOWING) and (error := str(call.result.get("error"))) not in _HARMLESS
    )
    if refused := sorted(
        {str(each) for each in failures if not each.transient and each.error != "ratelimited"}
    ):
        return Finding("FAIL", "Cards", f"Slack refused some of what the bot drew: {'; '.join(refused)}")
    return Finding("ok", "Cards", "Slack refused none of the bot's posts, updates and modals")


def _logged(warnings: list[str]) -> Finding:
    """The bot makes up for some faults, such as events that are switched off, and only its log tells."""
    if distinct := list(dict.fromkeys(warnings)):
        return Finding("warn", "Log", " | ".join(distinct[:_MOST_WARNINGS]))
    return Finding("ok", "Log", "the bot gave no warning")
