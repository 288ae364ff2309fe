"""Audit events, as the lines that record them in a thread."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue

from ...core.admin_events import HEADLINES, is_admin_event
from ...core.audit import PERSON_FACTS, AuditEvent
from ...core.batches import numbered
from ...core.erasure import erased_by
from ...core.grants import ENDINGS, End
from ...core.masking import mask
from ...core.wording import CALL_WORDS, counted, literal
from ..wire_text import escape
from .arguments import arguments_text, changes_text
from .blocks import (
    Block,
    Drawn,
    Fitted,
    TextFile,
    box,
    context,
    fit,
    fit_masked,
    leaf,
    one_line,
    paragraph,
    plain,
    rich_text,
    safe,
    size,
)
from .controls import revoke_button

# What stands in Slack for something that was erased.

ERASED = "Erased on request."
CARD_MARK = "erased-card:"


def draw_erased(block_id: str | None, label: str = "") -> Block:
    """Rich text, since Slack may refuse to replace that with anything else."""
    block = rich_text(paragraph(leaf(f"{label} · {ERASED}" if label else ERASED, "italic")))
    return block | {"block_id": block_id} if block_id else block


SHORT_HASH = 12

_CHANGES = "Changes"  # These come masked, and masking them as text would hide what was revealed.
_BUDGET = 1400
_PREVIEW = 200
_MARK = re.compile(r"audit:([0-9]{1,18}):([0-9a-f]+)")
_EFFECTS = {
    "stopped": " The agent is refused from its next call on, and approvals that it has not claimed are void. "
    "A call that is running is not interrupted.",
    "granted": " In this run, calls that match go through unasked, and each is recorded.",
    "resumed": " That stop is lifted.",
    "told": " It waits until the agent asks for notes, which some never do. This thread will say when.",
}


@dataclass(frozen=True)
class _Account:
    """A sentence in the bot's own words, and other people's words under their labels."""

    sentence: str
    details: dict[str, JsonValue] = field(default_factory=dict)


def draw_audit_line(
    event: AuditEvent, hash: str, *, ended: End | None = None, asked_in: str | None = None
) -> Drawn:
    """`ended` is for a grant that is no longer in force. `asked_in` is for a card in another channel."""
    if erased_by(event):  # It was erased while its line waited in the outbox.
        return Drawn(ERASED, [draw_erased_line(event.seq, hash)])
    account = _with_files(_account(event), event)
    details = _draw_details(event, account)
    kind, about = one_line(event.kind, 40), _about(event) + (f" in {asked_in}" if asked_in else "")
    lines = paragraph(
        leaf(event.type, "bold"), " ", leaf(kind, "code"), about, f"\n{account.sentence}".rstrip()
    )
    footer = f"Audit record {event.seq} · {hash[:SHORT_HASH]}"
    if event.run_id:
        footer += f" · run {one_line(event.run_id, 60)}"
    if details.cut:
        attached = f"attached in {asked_in}" if asked_in else "attached"
        footer += f" · Too long for this line: the full text is {attached}, as {_filename(event)}."
    first_detail = next(iter(_texts(account).values()), "")
    gist = one_line(f"{account.sentence} {first_detail}", 120)
    return Drawn(
        escape(f"{event.type} {kind}{about}: {gist} (record {event.seq}, {hash[:SHORT_HASH]})"),
        [
            {**rich_text(lines + details.elements), "block_id": mark_of(event, hash)},
            *_controls(event, ended),
            {**context(plain(footer)), "block_id": f"audit-footer:{event.seq}"},
        ],
    )


def mark_of(event: AuditEvent, hash: str) -> str:
    return f"audit:{event.seq}:{hash}"


def draw_details(event: AuditEvent) -> list[Block]:
    """People's words in the event, without its heading."""
    details = _draw_details(event, _account(event))
    rest = paragraph(leaf(f"The full text is attached, as {_filename(event)}.", "italic"))
    return details.elements + (rest if details.cut else [])


def draw_erased_line(seq: int, hash: str) -> Block:
    return draw_erased(f"audit:{seq}:{hash}", f"Audit record {seq} · {hash[:SHORT_HASH]}")


def line_attachment(event: AuditEvent) -> TextFile | None:
    """The whole of a value or result that is too long for the line."""
    account = _with_files(_account(event), event)
    if not _draw_details(event, account).cut:
        return None
    parts = (
        f"{label}:\n{text if label == _CHANGES else safe(text)}" for label, text in _texts(account).items()
    )
    return TextFile(_filename(event), "\n\n".join(parts))


def read_audit_marks(blocks: Sequence[Mapping[str, Any]] | None) -> list[tuple[int, str]]:
    """The number and full hash of each audit line in a message."""
    marks = (_MARK.fullmatch(str(block.get("block_id"))) for block in blocks or ())
    return [(int(mark[1]), mark[2]) for mark in marks if mark]


def _controls(event: AuditEvent, ended: End | None) -> list[Block]:
    if not (is_admin_event(event) and event.kind == "granted"):
        return []
    if ended:
        state = paragraph(leaf("This grant has ended.", "bold"), f" {ENDINGS[ended]}")
        return [rich_text(state) | {"block_id": f"audit-controls:{event.seq}"}]
    revoke = revoke_button(str(event.data["given_with"]))
    return [{"type": "actions", "block_id": f"audit-controls:{event.seq}", "elements": [revoke]}]


def _filename(event: AuditEvent) -> str:
    return f"audit-{event.seq}.txt"


def named_person(event: AuditEvent) -> str:
    is_nobodys = event.kind in ("timeout", "withdrawn") or event.data.get("timed_out")
    if event.person and not is_nobodys:
        return f" · {one_line(event.person.name, 60)} ({one_line(event.person.id, 30)})"
    return ""


def _about(event: AuditEvent) -> str:
    about = named_person(event)
    return about if event.card is None else f"{about} · card #{event.card}"


def _with_files(account: _Account, event: AuditEvent) -> _Account:
    sent, lost = event.data.get("attachments"), event.data.get("files_not_passed_on")
    files = {"Files": sent, "Files not passed on": lost}
    named = {
        label: ", ".join(str(file.get("name") if isinstance(file, dict) else file) for file in each)
        for label, each in files.items()
        if isinstance(each, list)
    }
    return _Account(account.sentence, {**account.details, **named})


def _account(event: AuditEvent) -> _Account:
    data = event.data
    command = {"Command": data.get("command"), "Result": data.get("result")}
    action = one_line(str((event.shown or {}).get("action") or data.get("action") or "the call"), 80)
    if event.type == "HIL_REPORTED":
        sentence = "The agent reported this. hilbot did not witness it."
        return _Account(sentence, {"Agent": data.get("agent_name"), **command})
    if is_admin_event(event):
        told = (name for name in data if name not in (*PERSON_FACTS, "names"))
        labelled = {name.replace("_", " ").capitalize(): data[name] for name in told}
        labelled.pop("Given with", None)  # A request's id, for the button. People know it by its card.
        return _Account(f"{HEADLINES.get(event.kind, 'Recorded')}.{_EFFECTS.get(event.kind, '')}", labelled)
    if event.type == "HIL_EXECUTION":
        sentence = f"{CALL_WORDS[event.kind].sentence}." if event.kind in CALL_WORDS else ""
        return _Account(sentence, {"Detail": data.get("detail")})
    match event.kind:
        case "opened" if event.type == "HIL_REQUEST":
            return _Account(
                f"The agent asks about {action} there, as a policy requires. The decision comes here too."
            )
        case "input":
            return _Account(vote_tally(data).strip(), {"Answer": data.get("value")})
        case "approve":
            return _Account(f"Approved {action}.{vote_tally(data)}", {"Comment": data.get("comment")})
        case "reject":
            return _Account(f"Rejected {action}.", {"Comment": data.get("comment")})
        case "deny":
            shown = (event.shown or {}).get("arguments")
            details = {
                "Rule": data.get("rule"),
                "The agent was told": data.get("comment"),
                "Arguments": shown
                if event.shown
                else f"Too long for this line. See audit record {event.seq - 1}.",
            }
            return _Account(f"A rule denied {action}. Repeats are counted in the run's tally.", details)
        case "edit":
            before, after = data.get("before"), data.get("after")
            changes = ""
            if isinstance(before, dict) and isinstance(after, dict):
                revealed = (event.shown or {}).get("revealed")
                changes = changes_text(
                    before, after, [*map(str, revealed)] if isinstance(revealed, list) else []
                )
            if data.get("votes") == 0:
                return _Account(f"Edited {action}. As edited, it still needs approval.", {_CHANGES: changes})
            return _Account(f"Edited and approved {action}.{vote_tally(data)}", {_CHANGES: changes})
        case "refused":
            return _Account(
                "Refused, so nothing changed.", {"Tried": data.get("attempt"), "Why": data.get("reason")}
            )
        case "timeout":
            return _Account(
                "Nobody decided in time.", {"Default": data.get("default"), "Why": data.get("reason")}
            )
        case "withdrawn":
            return _Account("The request was withdrawn.", {"Why": data.get("reason")})
        case "unknown" | "empty":  # The result is help, which its writer has had in private.
            del command["Result"]
    notes = ["Nobody answered in time, so the default was taken."] if data.get("timed_out") else []
    notes += {"failed": ["It failed."], "unknown": ["It may have run."]}.get(str(data.get("status")), [])
    return _Account(" ".join(notes), command)


def vote_tally(data: Mapping[str, JsonValue]) -> str:
    votes, quorum = data.get("votes"), data.get("quorum")
    if not isinstance(quorum, int) or quorum < 2:
        return ""
    count = len(votes) if isinstance(votes, list) else votes
    return f" That makes {count} of {quorum}" + (", which decides it." if data.get("final") else ".")


def _texts(account: _Account) -> dict[str, str]:
    texts = {}
    for label, value in account.details.items():
        if isinstance(value, dict):
            texts[label] = arguments_text(value)
        elif value is not None:
            texts[label] = value if isinstance(value, str) else literal(mask(value))
    return {label: text for label, text in texts.items() if text.strip()}


def _draw_details(event: AuditEvent, account: _Account) -> Fitted:
    texts = _texts(account)
    is_new_output = (event.type, event.kind) == ("HIL_DECISION", "retry")
    if is_new_output and event.data.get("status") not in ("failed", "unknown") and "Result" in texts:
        texts["Result"] = one_line(texts["Result"], _PREVIEW)  # The next card shows all of it.
    drawn: dict[str, Fitted] = {}
    room = _BUDGET
    for label in sorted(texts, key=lambda label: len(texts[label])):  # The longest gets what the rest leave.
        drawn[label] = _draw_detail(label, texts[label], room // (len(texts) - len(drawn)))
        room -= size(drawn[label].elements)
    return sum((drawn[label] for label in texts), Fitted([]))


def _draw_detail(label: str, text: str, budget: int) -> Fitted:
    # Always code or a box, so that these words cannot be read as another audit line.
    fitted = fit_masked if label == _CHANGES else fit
    if len(text) <= 60 and "\n" not in text:
        return fitted(text, budget, lambda shown: paragraph(f"{label}: ", leaf(shown, "code")))
    return fitted(text, budget, lambda shown: paragraph(f"{label}:") + box(shown))


# Like audit events of a shared card, as one message. Each keeps its own mark, for `audit verify --slack`.

Line = tuple[AuditEvent, str]  # With its hash.

_SENTENCES = {
    "approve": "Approved {}.",
    "reject": "Rejected {}.",
    "refused": "Refused for {}, so nothing changed.",
    "timeout": "Nobody decided {} in time.",
    "withdrawn": "Withdrew {}.",
    **{kind: words.of_several for kind, words in CALL_WORDS.items() if words.of_several},
}


def by_kind(groups: Sequence[Sequence[Line]]) -> list[list[Line]]:
    """A group was made by one press, or has the same data. So the first of each kind speaks for the rest."""
    parts: dict[tuple[int, str], list[Line]] = {}
    for number, group in enumerate(groups):
        for line in group:
            parts.setdefault((number, line[0].kind), []).append(line)
    return list(parts.values())


def draw_audit_groups(groups: Sequence[Sequence[Line]], *, bare: bool = False) -> Drawn:
    """`bare` leaves out people's words, for when Slack refuses the message."""
    texts: list[str] = []
    blocks: list[Block] = []
    for group in by_kind(groups):
        first = group[0][0]
        about = f"{named_person(first)} · {numbered(event.card or 0 for event, _ in group)}"
        sentence = _SENTENCES.get(first.kind, "{}.").format(counted(len(group), "call"))
        heading = paragraph(leaf(first.type, "bold"), " ", leaf(first.kind, "code"), about, f"\n{sentence}")
        blocks.append(rich_text(heading + ([] if bare else draw_details(first))))
        blocks += [_draw_record(*line) for line in group]
        texts.append(f"{first.type} {first.kind}{about}: {sentence}")
    last, last_hash = groups[-1][-1]
    return Drawn(escape("\n".join(texts) + f" (up to record {last.seq}, {last_hash[:SHORT_HASH]})"), blocks)


def _draw_record(event: AuditEvent, hash: str) -> Block:
    action = one_line(str((event.shown or {}).get("action") or ""), 24)
    call = f"#{event.card} {action}".strip()
    text = f"{call} · record {event.seq} · {hash[:SHORT_HASH]}"
    if votes := vote_tally(event.data):
        text += f".{votes}"
    return {**context(plain(text)), "block_id": mark_of(event, hash)}
