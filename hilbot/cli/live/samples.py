"""One of each message, modal and Home that hilbot can show."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from ...agent.forms import ModelForm
from ...core.actions import Terms
from ...core.audit import GENESIS, AuditEvent, stamp_of
from ...core.batches import Batch
from ...core.grants import Grant
from ...core.kinds import Approval, Content, Form, Question, Supervision
from ...core.people import Who
from ...core.policy import Policy
from ...core.request import LOCAL_ASKER, SAMPLE_PREFIX, Card, HeldReply, Request
from ...core.results import Ending
from ...core.tallies import Tally
from ...core.wire import new_id
from ...slack.render.audit_channel import draw_summary, draw_withheld
from ...slack.render.audit_lines import draw_audit_groups, draw_audit_line
from ...slack.render.batches import draw_batch, draw_batch_modal
from ...slack.render.blocks import Block, Drawn, TextFile
from ...slack.render.cards import draw_card
from ...slack.render.controls import CONTROLS, read_click
from ...slack.render.exact_text import draw_exact_modal, draw_exact_prose
from ...slack.render.home import Page, draw_card_modal, draw_help, draw_home, draw_pointer, draw_waiting
from ...slack.render.merged import as_remark, as_reminder, draw_merged, draw_unseen_card
from ...slack.render.messages import (
    draw_confirmation,
    draw_full_text,
    draw_plain,
    draw_receipt,
    draw_remark,
    draw_reminder,
    draw_stop_offer,
)
from ...slack.render.modals import draw_modal, draw_notice_modal
from ...slack.render.tallies import draw_list, draw_tally

# The made-up things that the live check asks about. Nothing acts on the answers.

GRANTABLE = Policy(grant_for=600)
EDIT: dict[str, Any] = {
    "path": "sample.toml",
    "old_string": "[cache]\nseconds = 60\nsize = 100",
    "new_string": "[cache]\nseconds = 300\nsize = 100",
}
CREDITS: list[dict[str, Any]] = [{"order": f"A-{number}", "amount": 5 * number} for number in (1, 2, 3)]
DRAFT = "## A sample\n- It has **bold** text,\n- `code`,\n- and a table.\n\n| a | b |\n|---|---|\n| 1 | 2 |"


class SampleForm(BaseModel):
    """One field for each sort of input, all filled in already."""

    text: str = "Grüße, 你好 <b> & 👋"
    count: int = Field(default=3, ge=1)
    day: date = date(2030, 1, 31)
    urgent: bool = False
    region: Literal["eu", "us"] = "eu"
    teams: list[Literal["web", "data"]] = ["web"]


def writer(task: str) -> str:
    return f"{DRAFT}\n\nIt was written again."


# One of each message, modal and Home that hilbot can show, drawn by the renderers that the bot uses.

_NOBODY = Who(id="U0SAMPLE", name="A sample person")
_RUN = "sample"


@dataclass(frozen=True)
class Samples:
    """Each is by a name for the report. None of them is stored, so their buttons decide nothing."""

    requests: dict[str, Request]
    messages: dict[str, Drawn]
    views: dict[str, Block]

    def dialogs_on(self, name: str) -> list[str]:
        """The labels of the buttons that open a modal, on the card of one of `requests`."""
        return [CONTROLS[verb].label for verb in _modal_verbs(self.requests[name])]


def draw_samples(channel: str) -> Samples:
    requests = dict(_requests(channel))
    calls = [Approval(action="credit", arguments=arguments) for arguments in CREDITS]
    batch = Batch(
        [_request(call, channel, number=n, card=Card(batch_id="sample")) for n, call in enumerate(calls, 1)]
    )
    approval = requests["approval"]
    grant = Grant.given(new_id(), approval, Terms(600), _NOBODY, time.time(), rules="")
    page = Page([*requests.values()], 100, number=1, grants=[grant])
    messages = {f"{name} card": draw_card(request) for name, request in requests.items()}
    messages["shared card"] = draw_batch(batch)
    messages |= _other_messages(requests, page)
    views = {
        f"{CONTROLS[verb].label} modal": draw_modal(verb, request, None)
        for request in requests.values()
        for verb in _modal_verbs(request)
    }
    views |= {
        "shared card's modal": draw_batch_modal(batch, None),
        "Show all modal": draw_exact_modal(draw_exact_prose([("The output", DRAFT)])),
        "card in a modal": draw_card_modal(approval),
        "notice modal": draw_notice_modal("A sample notice."),
        "Home": draw_home(page, time.time()),
    }
    return Samples(requests, messages, views)


def _requests(channel: str) -> Iterator[tuple[str, Request]]:
    now, careful = time.time(), Policy(quorum=2, confirm=True)
    edit = Approval(action="edit_file", arguments=EDIT, reason="A *sample* reason.", editable=True)
    long = Approval(action="write_file", arguments={"path": "a.py", "content": "print('<a & b>')\n" * 900})
    records: dict[str, Any] = {"rows": CREDITS}
    review = Supervision(output=f"{DRAFT}\n\nA new line.", agents=["writer", "editor"], store_keys=["plan"])
    described: dict[str, tuple[Content, dict[str, Any]]] = {
        "choice": (Question(prompt=DRAFT, choices=["go", "stop"]), {"deadline": now + 600}),
        "menu": (Question(prompt="Which?", choices=[f"choice {n}" for n in range(100)]), {}),
        "question": (Question(prompt="What is it called?"), {}),
        "yes or no": (Question(prompt="Go on?", yes_no=True), {}),
        "approval": (edit, {"policies": [GRANTABLE]}),
        "quorum": (Approval(action="import_rows", arguments=records), {"policies": [careful]}),
        "longest": (long, {"card": Card(attached_revision=1)}),
        "decided": (edit, {"ending": Ending(outcome="approved", at=now, by=[_NOBODY], comment="A note.")}),
        "form": (Form(prompt="A sample form.", fields=ModelForm(SampleForm).fields()), {}),
        "review": (review, {"revision": 2, "earlier_outputs": [DRAFT]}),
    }
    for number, (name, (content, state)) in enumerate(described.items(), 1):
        yield name, _request(content, channel, number=number, **state)


def _request(content: Content, channel: str, **state: Any) -> Request:
    place = {"asker": LOCAL_ASKER, "run_id": _RUN, "channel": channel, "thread_id": _RUN}
    return Request(id=SAMPLE_PREFIX + new_id(), content=content, opened_at=time.time(), **place | state)


def _modal_verbs(request: Request) -> list[str]:
    """Read from the card itself, so that a new button's modal is among the samples at once."""
    rows = (block["elements"] for block in draw_card(request).blocks if block["type"] == "actions")
    clicks = filter(None, (read_click(element) for row in rows for element in row))
    return [click.verb for click in clicks if CONTROLS[click.verb].modal]


def _other_messages(requests: dict[str, Request], page: Page) -> dict[str, Drawn]:
    now, approval = time.time(), requests["approval"]
    ruling = Ending(outcome="approved", at=now, source="rule", rule="a sample rule")
    allowed = approval.model_copy(update={"ending": ruling})
    tally = Tally(id=_RUN, channel=approval.channel, thread_id=_RUN, asker=LOCAL_ASKER, run_id=_RUN)
    tally.add(allowed)
    lines = [(_approved(approval, seq), GENESIS) for seq in (1, 2)]
    held = HeldReply(id=new_id(), by=_NOBODY.id, words="if the tests pass")
    expired = approval.model_copy(update={"ending": Ending(outcome="timed_out", at=now)})
    said = draw_remark("A *sample* remark.", LOCAL_ASKER, _RUN)
    parts = [as_remark(said, number, labelled=number == 1) for number in (1, 2)]
    parts += [as_reminder(draw_reminder(requests["choice"], "reminded", []), 3), draw_unseen_card(expired)]
    return {
        "audit line": draw_audit_line(*lines[0]),
        "shared card's audit lines": draw_audit_groups([lines]),
        "list of automatic calls": draw_list([allowed]),
        "receipt for a note": draw_receipt([1], returned=False),
        "pointer to a card": draw_pointer([approval]),
        "tally": draw_tally(tally, allowed),
        "audit channel's summary": draw_summary(
            {"automatic": {"allow rule C": {"sample": 3}}, "since": now}, ["C"]
        ),
        "private decision in the audit channel": draw_withheld(*lines[0]),
        "remark": draw_remark(DRAFT, LOCAL_ASKER, _RUN),
        "reminder": draw_reminder(requests["choice"], "reminded", []),
        "merged posts": draw_merged(parts),
        "file as text": draw_full_text(TextFile("sample.txt", DRAFT))[0],
        "notice": draw_plain("A `sample` notice."),
        "question about a reply": draw_confirmation(approval, held),
        "offer to stop a run": draw_stop_offer(approval.thread_id, "wait, stop!", None),
        "/hilbot list": draw_waiting(page),
        "/hilbot help": draw_help("/hilbot", understood=True),
    }


def _approved(request: Request, seq: int) -> AuditEvent:
    return AuditEvent(
        seq=seq,
        at=stamp_of(time.time()),
        type="HIL_DECISION",
        kind="approve",
        asker=LOCAL_ASKER,
        run_id=_RUN,
        channel=request.channel,
        card=seq,
        person=_NOBODY,
        via="button",
        shown={"action": "credit"},
        data={"comment": "A sample, which is in no record.", "final": True},
    )
