"""The HTML report: one file, with a summary, and each run's requests or its timeline."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from ...core.audit import AuditEvent
from ...core.masking import visible
from .. import accounts, listing, wording
from ..dates import readable
from ..filter_options import erasure_warning
from ..history import History, acted_at
from ..ledger import Ledger, Part
from ..record import Record
from ..stored_chain import StoredChain
from .summary import MOST_EXAMPLES, Summary

_MOST_IN_OVERVIEW = 1000  # A longer table is no overview. The CSV is the place for it.
_NOT_PLAIN = re.compile(r"[^\n\t -~]")
_WEB_LINK = re.compile(r"https?://[!-~]+")
_TONES = {
    **dict.fromkeys(("approve", "edit", "allow", "input", "continue"), "good"),
    **dict.fromkeys(("approved", "answered", "succeeded"), "good"),
    **dict.fromkeys(("reject", "deny", "stop", "stopped", "rejected", "failed", "unreadable"), "bad"),
    **dict.fromkeys(("refused", "timeout", "timed_out", "withdrawn", "escalated", "voided"), "warn"),
    **dict.fromkeys(("unknown", "never_ran"), "warn"),
    "open": "asked",
}


@dataclass(frozen=True)
class Entry:
    """A record in a timeline."""

    record: Record
    event: AuditEvent
    starts_day: bool
    shown_in: int | None  # The record above that shows the same, so that it is not printed twice.

    @property
    def tone(self) -> str:
        event = self.event
        is_no_vote = self.record.context.is_void or event.data.get("votes") == 0
        if (
            is_no_vote or self.record.is_erased or event.type == "HIL_REPORTED"
        ):  # Its kind is the agent's word.
            return "plain"
        return "asked" if event.type == "HIL_REQUEST" else _tone(event.kind)


def write(stored: StoredChain, ledger: Ledger) -> Iterator[str]:
    summary = Summary(ledger.database)
    for part in ledger.choose():
        if isinstance(part, History):
            summary.add(part)
    run_count, named_runs, first_at, last_at = ledger.database.execute(
        "SELECT count(DISTINCT run), count(DISTINCT CASE WHEN run NOT LIKE ? THEN run END), "
        "min(at), max(at) FROM chosen",
        ('%, ""]',),  # A token's record has an asker, and no run.
    ).fetchone()
    by_request = ledger.query.by == "request"
    sections = ((run, _entries(ledger.parts_of(run))) for run in ledger.runs())
    environment = _environment()
    environment.globals.update(directory=ledger.directory, by_request=by_request)
    page = environment.get_template("report.html.jinja").stream(
        stored=stored,
        wanted=ledger.query,
        warnings=filter(None, [ledger.matcher.warning, erasure_warning(stored.store, ledger.query)]),
        summary=summary,
        most_examples=MOST_EXAMPLES,
        count=ledger.count,
        run_count=run_count,
        named_runs=named_runs,
        first_at=first_at,
        last_at=last_at,
        overview=ledger.histories() if by_request and 1 < summary.requests <= _MOST_IN_OVERVIEW else None,
        contents=ledger.runs(),
        sections=ledger.progress.track(sections, run_count, description="Writing runs"),
    )
    page.enable_buffering(100)
    yield from page


def _entries(parts: Iterable[Part]) -> Iterator[History | Entry]:
    day, printed = "", None
    for part in parts:
        if isinstance(part, History):
            day = ""
            yield part
        elif (event := part.event) is not None:
            if event.type == "HIL_DECISION" and event.kind != "refused" and not event.shown:
                # Large content is in an earlier record, which a filter may have left out.
                event = event.model_copy(update={"shown": part.context.shown})
            shown_in = printed.seq if printed and _shows_the_same(printed, event) else None
            if event.shown and shown_in is None:
                printed = event
            yield Entry(part, event, event.at[:10] != day, shown_in)
            day = event.at[:10]


def _tone(name: str | None) -> str:
    return _TONES.get(name or "", "plain")


def _web_link(link: str | None) -> str | None:
    return link if _WEB_LINK.fullmatch(link or "") else None


def _shows_the_same(one: AuditEvent, other: AuditEvent) -> bool:
    # By revision too, as Python takes an argument edited from 1 to true for the same.
    return (one.request_id, one.revision, one.shown) == (other.request_id, other.revision, other.shown)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, accounts=accounts, listing=listing, readable=readable)
    environment.globals.update(tone=_tone, web_link=_web_link, entries_of=_entries, acted_at=acted_at)
    environment.tests["request"] = lambda part: isinstance(part, History)
    return environment


def _as_text(value: object) -> object:
    """Every value on the page passes through here, so none can hide a character."""
    if isinstance(value, Markup | int):
        return value
    text = str(value)
    if text.isascii() and text.isprintable():
        return text
    return Markup(_NOT_PLAIN.sub(_marked, escape(text)))


def _marked(found: re.Match[str]) -> str:
    shown = visible(found[0])
    return shown if shown == found[0] else f"<mark>{shown}</mark>"
