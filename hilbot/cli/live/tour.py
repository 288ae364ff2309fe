"""The checks that need a person. Each is a real request, to a real bot with a database of its own."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ... import Attachment, Connection, RunStopped, SlackHandler, SupervisionStopped, Supervisor
from ...core.errors import HilbotError
from ...core.replies import is_talk
from ...slack.client.api import SlackFailure
from ...slack.render.controls import CONTROLS
from .findings import Finding, Report, Verdict
from .samples import CREDITS, DRAFT, EDIT, GRANTABLE, SampleForm, Samples, writer
from .threads import RecordingClient, Threads

Outcome = tuple[Verdict, str]

STEPS = ("Click", "Broadcast", "Reply", "Approval", "Form", "Review", "Batch", "Home", "PDF", "Table")
AFTER_STEPS = ("//", "Upload", "Modals")

IN_CHANNEL, IN_THREAD = "They show in the channel", "Only in the thread"
_NO_CLICK = (
    "If you did click, check that Interactivity and Socket Mode are on in the app's settings, "
    "and that no other hilbot has started."
)
_NO_LATER_CLICK = "Earlier clicks did. If you finished this step, check that no other hilbot has started."
_NO_REPLY = (
    "A reply counts only in the card's thread. If yours is there, "
    "check Event Subscriptions in the app's settings against `hilbot manifest`."
)
_NO_HOME = (
    "Home was never shown. If you opened it, check that Event Subscriptions are on in the app's settings, "
    "and list app_home_opened."
)
_HELD = "If you did reply, the bot has told you in the thread why that decided nothing."
_ADVICE = {"Click": _NO_CLICK, "Reply": _NO_REPLY, "PDF": _HELD, "Table": _HELD}


class Tour:
    def __init__(
        self,
        connection: Connection,
        run_id: str,
        samples: Samples,
        recording: RecordingClient,
        threads: Threads,
        tell: Callable[[str], None],
    ) -> None:
        self._human = SlackHandler(run_id=run_id, title="hilbot doctor --live", connection=connection)
        self._samples, self._recording, self._threads, self._tell = samples, recording, threads, tell
        self._number = 0
        self._replied_at: str | None = None

    async def run(self, report: Report, wait: float) -> None:
        """It ends early if nobody comes, or if two steps in a row get no answer."""
        steps: tuple[Callable[[], Awaitable[Outcome]], ...] = (
            *(self._click, self._broadcast, self._reply, self._approval),
            *(self._form, self._review, self._batch, self._home, self._pdf, self._table),
        )
        last_was_missed = True
        for self._number, (name, step) in enumerate(zip(STEPS, steps, strict=True), 1):
            try:
                async with asyncio.timeout(wait):
                    verdict, text = await step()
                    await self._human.check()
            except TimeoutError:
                report(Finding("FAIL", name, f"Nothing came in {wait:g} s. {self._advice(name)}"))
                if last_was_missed:
                    return
                last_was_missed = True
            except HilbotError as error:
                why = "The run was stopped." if isinstance(error, RunStopped) else str(error)
                return report(Finding("FAIL", name, why))
            else:
                report(Finding(verdict, name, text))
                last_was_missed = False
        report(self._modals())
        if self._replied_at is not None:
            with suppress(SlackFailure):  # They are then reported as skipped.
                await self._read_thread(report)

    def _advice(self, step: str) -> str:
        if step == "Home" and not self._recording.accepted("views.publish"):
            return _NO_HOME
        return _ADVICE.get(step, _NO_LATER_CLICK)

    def _instruct(self, words: str, dialogs_on: str | None = None, but: str = "") -> str:
        """Says it in the terminal, and returns it for the card."""
        others = (
            [label for label in self._samples.dialogs_on(dialogs_on) if label != but] if dialogs_on else []
        )
        if others:
            words = f"Open and cancel {' and '.join(f'**{label}**' for label in others)}. {words}"
        words = f"Step {self._number} of {len(STEPS)}. {words}"
        self._tell(words.replace("**", ""))
        return words

    async def _click(self) -> Outcome:
        prompt = self._instruct(
            "In the channel, click **Start**. The other steps come in that card's thread."
        )
        await self._human.get_input(prompt, ["Start"])
        return "ok", "a click reached the bot, and was stored"

    async def _broadcast(self) -> Outcome:
        # Slack does not say where a click was made, so only the person can tell.
        prompt = self._instruct(
            "Look at the new card in the channel, outside the thread. Are its buttons there?"
        )
        if await self._human.get_input(prompt, [IN_CHANNEL, IN_THREAD]) == IN_CHANNEL:
            return "ok", "a reply that is also sent to the channel has its buttons there"
        return "warn", "A run's later cards have no buttons in the channel. Approvers must open the thread."

    async def _reply(self) -> Outcome:
        prompt = self._instruct(
            "Reply `// hello` in the thread. Slack may refuse it. Either way, then reply `done`.", "question"
        )
        decision = await self._human.ask(prompt, attachments=[Attachment("sample.txt", DRAFT)])
        self._replied_at = decision.permalink
        if not decision.by:
            return "FAIL", f"The question ended as {decision.outcome}."
        if is_talk(answer := str(decision.value)):
            return "FAIL", "The reply that began with // was taken for the answer. Use `aside:` for talk."
        if answer.startswith("/") or "hello" in answer.lower():
            return "warn", "The first reply had no //. If you typed it, Slack alters it: use `aside:`."
        if not await self._has_typed_reply():
            return "warn", "The answer is not among the thread's replies, so typing one was not tried."
        return "ok", "a typed answer reached the bot"

    async def _has_typed_reply(self) -> bool:
        """The card's Answer button gives an answer too, and shows nothing about replies."""
        try:
            replies = self._threads.by_people(await self._threads.replies_beside(self._replied_at))
        except SlackFailure as failure:
            raise failure.for_caller() from None
        return any(not is_talk(reply.get("text") or "") for reply in replies)

    async def _approval(self) -> Outcome:
        reason = self._instruct("Click **Edit**, change `path`, and approve.", "approval", but="Edit")
        decision = await self._human.approve(
            "edit_file", EDIT, reason=reason, editable=True, policy=GRANTABLE
        )
        arguments = decision.arguments or {}
        if not decision.approved or arguments.get("path") == EDIT["path"]:
            return "warn", "The card was decided with no edit of `path`, so editing was not tried."
        if {**arguments, "path": EDIT["path"]} != EDIT:
            return "FAIL", "More than `path` came back changed. Unless you changed it, Slack alters text."
        return "ok", "an edit came back, with the other arguments as they were"

    async def _form(self) -> Outcome:
        prompt = self._instruct("Click **Fill in**, and submit it as it is.", "form", but="Fill in")
        if (value := (await self._human.form(prompt, SampleForm)).value) is None:
            return "FAIL", "The form ended with no answer."
        if changed := [name for name, sent in SampleForm() if getattr(value, name) != sent]:
            return "warn", f"These came back changed: {', '.join(changed)}. If not by you, Slack alters them."
        return "ok", "text, a number, a date, a switch and menus came back as they were sent"

    async def _review(self) -> Outcome:
        output = self._instruct("Open and close **Show all**, and click **Continue**.", "review")
        try:
            await Supervisor(agents=[writer], handler=self._human).supervise(f"{output}\n\n{DRAFT}")
        except SupervisionStopped:
            return "warn", "The review was stopped, so Continue was not tried."
        return "ok", "a review was continued"

    async def _batch(self) -> Outcome:
        reason = self._instruct("Click **Choose…**, tick one call, pick the first decision, and submit.")
        self._human.batch = True
        try:
            decisions = await asyncio.gather(
                *(self._human.approve("credit", each, reason=reason) for each in CREDITS)
            )
        finally:
            self._human.batch = False
        if len({decision.approved for decision in decisions}) == 1:
            return "warn", "All the calls were decided alike, so choosing was not tried."
        return "ok", "calls on a shared card were decided apart"

    async def _home(self) -> Outcome:
        prompt = self._instruct("In the app's **Home** tab, click **Open**, and then **Finish**.")
        earlier = self._recording.modal_titles()
        await self._human.get_input(prompt, ["Finish"])
        if not self._recording.accepted("views.publish"):
            return "warn", _NO_HOME
        if self._recording.modal_titles() == earlier:
            return "warn", "Home was shown, and no card was opened from it."
        return "ok", "Home was shown, and opened a card"

    async def _pdf(self) -> Outcome:
        decision = await self._human.ask(
            self._instruct("Reply in the thread with any small PDF, or with `skip`.")
        )
        if not decision.attachments:
            return "warn", "The answer had no file, so fetching one was not tried."
        if not any(b"%PDF-" in file.content[:1024] for file in decision.attachments):
            return "FAIL", "What the bot fetched is no PDF. If you sent one, Slack gave something else."
        return "ok", "a PDF reached the agent"

    async def _table(self) -> Outcome:
        prompt = self._instruct("Paste a few cells of a spreadsheet as a reply, or reply `skip`.")
        if not any(line.startswith("| ") for line in (await self._human.get_input(prompt)).splitlines()):
            return (
                "warn",
                "The answer had no table. If Slack showed yours as one, it did not reach the agent.",
            )
        return "ok", "a pasted table reached the agent"

    def _modals(self) -> Finding:
        labels = {control.modal.title: control.label for control in CONTROLS.values() if control.modal}
        labels[self._samples.views["Show all modal"]["title"]["text"]] = CONTROLS["show"].label
        opened = self._recording.modal_titles()
        if missed := [label for title, label in labels.items() if title not in opened]:
            return Finding("warn", "Modals", f"These were never opened: {', '.join(missed)}.")
        return Finding("ok", "Modals", f"Slack opened all {len(labels)} that cards have")

    async def _read_thread(self, report: Report) -> None:
        messages = await self._threads.replies_beside(self._replied_at)
        if any((message.get("text") or "").lstrip().startswith("//") for message in messages):
            report(Finding("ok", "//", "Slack sends a reply that starts with //"))
        else:
            advice = "If you typed it, Slack took it for a command. Tell approvers to use `aside:` for talk."
            report(Finding("warn", "//", f"No reply that starts with // is in the thread. {advice}"))
        if any(file.get("name") == "sample.txt" for each in messages for file in each.get("files", ())):
            report(Finding("ok", "Upload", "a file was shown in the thread"))
        else:
            report(Finding("warn", "Upload", "The file was not shown. Check the scope files:write."))
