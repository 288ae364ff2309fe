"""The report's requests and records. There may be millions, and templates are too slow for that.

Only `_html` and `_joined` make markup, from a literal and values that they escape.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import LiteralString

from markupsafe import Markup, escape
from pydantic import JsonValue

from ...core.audit import AuditEvent
from ...core.masking import visible
from ...core.wording import counted
from .. import listing, words
from ..history import History, acted_at
from ..records import Directory, Record, readable

_LONGEST_SUBJECT = 120
_LONGEST_COMMON = 40
_SPECIAL = re.compile(r"[^ !#-%(-;=?-~]")  # All but printable ASCII that means nothing in HTML.
_NOT_PLAIN = re.compile(r"[^\n\t -~]")
_WEB_LINK = re.compile(r"https?://[!-~]+")
_TONES = {
    **dict.fromkeys(("approve", "edit", "allow", "input", "continue"), "good"),
    **dict.fromkeys(("approved", "answered", "succeeded"), "good"),
    **dict.fromkeys(("reject", "deny", "stop", "stopped", "rejected", "failed", "unreadable"), "bad"),
    **dict.fromkeys(("refused", "timeout", "timed_out", "withdrawn", "escalated", "voided"), "warn"),
    **dict.fromkeys(("unknown", "never_ran"), "warn"),
    **dict.fromkeys(("open", "running"), "asked"),
}


class Html(str):
    """Text that is escaped already. It is quicker to make than `Markup`."""

    __slots__ = ()

    def __html__(self) -> str:
        return self


def as_markup(value: object) -> Markup:
    """For the page's template."""
    return value if isinstance(value, Markup) else Markup(_escaped(value))


def _escaped(value: object) -> str:
    """Every value on the page passes through here, so none can hide a character."""
    if type(value) is Html:
        return value
    text = str(value)
    return _NOT_PLAIN.sub(_marked, escape(text)) if _SPECIAL.search(text) else text


def _marked(found: re.Match[str]) -> str:
    shown = visible(found[0])
    return shown if shown == found[0] else f"<mark>{shown}</mark>"


def _html(literal: LiteralString, *values: object) -> Html:
    return Html(literal % tuple([each if type(each) in _SAFE else _escaped(each) for each in values]))


# For short parts that most requests have in common, such as headlines.
_common = lru_cache(maxsize=1024, typed=True)(_html)


def _joined(parts: Iterable[object]) -> Html:
    return Html("".join([part if type(part) is Html else _escaped(part) for part in parts]))


def _if(value: object, literal: LiteralString) -> Html:
    """The literal with the value in it, or nothing if there is no value."""
    return _html(literal, value) if value else _NOTHING


_NOTHING = Html()
_SAFE = frozenset({Html, int})


# Values.


def _text(value: JsonValue) -> Html:
    if isinstance(value, str):
        return _html('<div class="text">%s</div>', value)
    if isinstance(value, dict):
        rows = [_html("<tr><th>%s<td>%s", name, _code(item)) for name, item in value.items()]
        return _html('<table class="values">%s</table>', _joined(rows))
    if isinstance(value, list):
        items = (item if isinstance(item, str) else words.literal(item) for item in value)
        return _joined(_html('<span class="item">%s</span> ', item) for item in items)
    return _code(value)


def _code(value: JsonValue) -> Html:
    if isinstance(value, str) and "\n" in value:
        return _html('<div class="text lines">%s</div>', value)
    return _html("<code>%s</code>", words.literal(value))


def _facts(facts: Iterable[words.Fact]) -> Iterator[Html]:
    for label, value in facts:
        if label == "Fields" and isinstance(value, list):
            yield _fact(label, _joined(_text(words.form_field(field)) for field in value))
        elif value is True:
            yield _common("<dt>%s<dd>yes\n", label)
        elif isinstance(value, str) and len(value) <= _LONGEST_COMMON:
            yield _common('<dt>%s<dd><div class="text">%s</div>\n', label, value)
        else:
            yield _fact(label, _text(value))


def _fact(label: str, value: str) -> Html:
    return _html("<dt>%s<dd>%s\n", label, value)


def _origin(event: AuditEvent, policies: list[dict[str, JsonValue]], names: Directory) -> Iterator[Html]:
    for number, rules in enumerate(policies):
        yield _fact("And also" if number else "Who decides", words.policy(rules, names.labeller(event)))
    if event.requester:
        yield _fact("Requester", names.label(event.requester, event))
    yield _common("<dt>Channel<dd>%s\n", names.label(event.channel, event))


def _link(link: str | None, label: str) -> Html:
    if not (link and _WEB_LINK.fullmatch(link)):
        return _NOTHING
    return _html('<span class="dot"> · </span><a class="slack" href="%s">%s</a>', link, label)


def _note(text: str) -> Html:
    return _if(text, '<div class="text note">%s</div>')


# Records.


def timeline(
    records: Iterable[Record], names: Directory, *, in_request: bool = False
) -> Iterator[tuple[Record, Html]]:
    """Of one request's records. What they show is printed once, and a day's date at its first record."""
    day, printed = "", None
    for record in records:
        if (event := record.event) is None:
            continue
        shown, above = event.shown, None
        if event.type == "HIL_DECISION" and event.kind != "refused" and not shown:
            shown = record.context.shown  # Large content is in an earlier record, which may be left out.
        # By revision too, as Python takes an argument edited from 1 to true for the same.
        if printed and printed[1:] == (event.request_id, event.revision, shown):
            shown, above = None, printed[0]
        elif shown:
            printed = event.seq, event.request_id, event.revision, shown
        if record.is_erased:
            body = [_html("<h3>%s</h3>\n", listing.outcome(record))]
        else:
            body = _record_body(record, event, shown, names, in_request=in_request)
        entry = _html(
            '<li id="record-%s" class="%s">\n<time>%s%s</time>\n<div class="entry">\n%s%s</div>',
            event.seq,
            _tone_of(record, event),
            event.at[11:19],
            _common(" <small>%s</small>", event.at[:10]) if event.at[:10] != day else _NOTHING,
            _joined(body) if body[1:] else body[0],
            _source(record, event, above),
        )
        day = event.at[:10]
        yield record, entry


def _tone_of(record: Record, event: AuditEvent) -> str:
    is_no_vote = record.context.is_void or event.data.get("votes") == 0
    if is_no_vote or record.is_erased or event.type == "HIL_REPORTED":  # Its kind is the agent's word.
        return "plain"
    return "asked" if event.type == "HIL_REQUEST" else _TONES.get(event.kind, "plain")


def _record_body(
    record: Record,
    event: AuditEvent,
    shown: dict[str, JsonValue] | None,
    names: Directory,
    *,
    in_request: bool,
) -> list[Html]:
    headline = words.headline(event)
    if record.context.is_void:
        headline = _html("<s>%s</s> Voided", headline)
    if not in_request and (action := (event.shown or record.context.shown or {}).get("action")):
        headline = _html('%s <code class="item">%s</code>', headline, action)
    if who := event.person:
        headline = _html(
            '%s <span class="who">· <bdi>%s</bdi> <code>%s</code></span>', headline, who.name, who.id
        )
    body = [(_html if type(headline) is Html else _common)("<h3>%s</h3>\n", headline)]
    if record.is_altered:
        body.append(_html('<p class="verdict bad">This record was changed after it was written.</p>'))
    details = [*_facts(words.outcome_facts(event))]
    if deadline := words.deadline(event):
        details.append(_fact("Deadline", readable(deadline)))
    if details:
        body.append(_html("<dl>%s</dl>\n", _joined(details)))
    if not in_request:
        body.append(_if(listing.sequel(record), "<p>%s.</p>"))
    if shown:
        facts = [
            *_facts(words.shown_facts(shown)),
            *(() if in_request else _origin(event, event.policies, names)),
        ]
        title = "Shown, after this edit" if event.kind == "edit" else "Shown"
        body.append(_html('<div class="shown">\n<h4>%s</h4>\n<dl>%s</dl>\n</div>\n', title, _joined(facts)))
    return body


def _source(record: Record, event: AuditEvent, above: int | None) -> Html:
    return _html(
        '<p class="source">Record %s · %s%s\n· <code>%s</code>%s</p>\n',
        event.seq,
        _kind(event.type, event.kind, event.card, event.via),
        _html(' · <a href="#record-%s">as shown in record %s</a>', above, above) if above else _NOTHING,
        record.hash[:12],
        _link(record.permalink, "Open in Slack"),
    )


@lru_cache(maxsize=1024)
def _kind(type: str, kind: str, card: int | None, via: str | None) -> Html:
    return _html("%s <bdi>%s</bdi>%s%s", type, kind, _if(card, " · card #%s"), _if(via, " · by %s"))


# Requests.


def overview_row(history: History) -> Html:
    is_by_someone = history.source or (history.controls and history.outcome == "withdrawn")
    is_refused = history.action and history.ending and not history.result
    return _html(
        '<tr><td class="what"><a href="#request-%s">%s</a>%s\n<div class="source">No. %s%s</div>\n'
        '<td>%s%s\n<td class="when">%s\n<td class="ran">%s%s',
        history.seq,
        listing.cut(words.request_subject(history), _LONGEST_SUBJECT + 1),
        _flags(history),
        history.seq,
        _if(history.events and (history.title or history.events[0].run_id), " · <bdi>%s</bdi>"),
        _ending(history),
        _if(is_by_someone and words.decided_by(history), " by <bdi>%s</bdi>"),
        _if(history.decided_at and readable(history.decided_at)[:-4], "<time>%s</time>"),
        _result(history),
        _if(is_refused and "Not approved", '<span class="quiet">%s</span>'),
    )


def request(history: History, names: Directory) -> Html:
    if history.action:
        name: str = _html('<code class="name">%s</code>', history.action)
    elif history.events:
        name = words.headline(history.opening) if history.opening else "A request whose opening is erased"
    else:
        name = words.request_subject(history)
    if history.events:
        body = _request_body(history, names)
    else:
        why = words.UNREADABLE if history.outcome == "unreadable" else words.erased_by(history)
        body = _html('<p class="quiet">%s</p>', why)
    return _html(
        '<li id="request-%s" class="request %s">\n'
        '<h3><span class="quiet">No. %s</span>\n%s\n%s %s%s</h3>\n%s',
        *(history.seq, _tone(history), history.seq, name),
        *(_ending(history), _result(history), _flags(history), body),
    )


def _tone(history: History) -> str:
    return "plain" if history.moved_to else _TONES.get(history.outcome, "plain")


def _ending(history: History) -> Html:
    return _common('<span class="badge %s">%s</span>', _tone(history), words.request_outcome(history))


def _result(history: History) -> Html:
    if moved := history.moved_to:
        return _html('<a href="#request-%s">See No. %s</a>', moved.seq, moved.seq)
    if result := history.result:
        return _common('<span class="badge %s">%s</span>', _TONES.get(result, "plain"), words.result(history))
    return _NOTHING


def _flags(history: History) -> Html:
    labels = (words.EXCEPTIONS[name] for name in history.exceptions if name != "unknown")
    return _joined(_html(' <span class="flag">%s</span>', label) for label in labels)


def _request_body(history: History, names: Directory) -> Html:
    first, records = history.events[0], history.records
    is_altered = any(record.is_altered for record in records)
    warning = "A record of this request is not as it was written, so do not rely on what follows."
    asked = readable(first.at) + (f", on card #{first.card}" if first.card else ", with no card")
    if deadline := words.deadline(first):
        asked += f". Deadline {readable(deadline)}"
    if history.source == "person" and (seconds := history.seconds_to_decide) is not None:
        asked += f". Decided in {words.duration(seconds)}"
    return _html(
        '%s<dl>\n%s</dl>\n<dl class="source">\n<dt>Asked<dd>%s%s\n%s</dl>\n'
        '<details%s><summary class="source">%s: %s</summary>\n<ol class="timeline">\n%s</ol>\n</details>\n',
        _if(is_altered and warning, '<p class="verdict bad">%s</p>'),
        _joined(_request_facts(history)),
        asked,
        _link(history.link, "Slack"),
        _joined(_origin(first, (history.ending or first).policies, names)),
        " open" if is_altered else "",
        counted(len(records), "record"),
        ", ".join(str(record.seq) for record in records),
        _joined(entry for _, entry in timeline(records, names, in_request=True)),
    )


def _request_facts(history: History) -> Iterator[Html]:
    last, moved = history.ending, history.moved_to
    if history.edits:
        is_approved = history.outcome == "approved" and not moved
        yield _fact("As approved" if is_approved else "As edited", _text(history.arguments))
    yield from _facts(words.content(history))
    for number, edit in enumerate(history.edits):
        yield _NOTHING if number else _fact("Edits", "")
        yield _html(
            '<div class="act"><code>%s</code><br>by %s</div>', words.changes(edit), _act(history, edit)
        )
    for number, event in enumerate(history.commands):
        yield _NOTHING if number else _fact("Commands", "")
        command, status = event.data.get("command"), event.data.get("status")
        remark = "" if status == "succeeded" else f" ({status})"
        yield _html('<div class="act"><code>%s</code>%s<br>%s</div>', command, remark, _act(history, event))
    if moved:
        yield _fact("Asked again", _html('<a href="#request-%s">%s</a>', moved.seq, words.ran(history)))
    elif history.source:
        yield from _votes(history, f"{words.title(history.outcome)} by", history.deciders)
    elif last:
        ended = _html("<time>%s</time>\n%s", readable(last.at), _note(words.remark(last)))
        yield _fact(words.title(history.outcome), ended)
    if last and (answer := words.answer(history)):
        yield _fact("Answer", _text(last.data.get("value", answer)))
    if history.result and not moved:
        ran = _html(
            '<strong>%s.</strong> <span class="text">%s</span>', words.result(history), words.ran(history)
        )
        yield _fact("Did it run?", ran)
    if history.votes or history.void_votes or history.refusals:
        voided = "Voided by an edit" if history.edits else "Votes replaced"
        yield from _votes(history, "Other votes" if last else "Votes so far", history.other_votes)
        yield from _votes(history, voided, history.void_votes, "void")
        yield from _votes(history, "Refused", history.refusals)
    for event in history.controls:
        yield _fact(f"{words.title(event.kind)} by", _act(history, event))
        yield _NOTHING if event.kind == "cancelled" else _note(words.control(event))
    if seq := history.repeats:
        yield _fact("Repeats", _html('<a href="#request-%s">No. %s</a>, which was rejected', seq, seq))


def _votes(history: History, label: str, events: list[AuditEvent], style: str = "") -> Iterator[Html]:
    if events:
        yield _common("<dt>%s<dd>\n", label)
    for event in events:
        has_own_answer = "value" in event.data and event is not history.ending
        yield _html(
            '<div class="act %s">%s\n%s%s%s</div>\n',
            style,
            _act(history, event),
            _text(event.data["value"]) if has_own_answer else _NOTHING,
            _html("<div>Tried: %s</div>", event.data.get("attempt")) if event.kind == "refused" else _NOTHING,
            _note(words.remark(event)),
        )


def _act(history: History, event: AuditEvent) -> Html:
    return _html(
        '<strong><bdi>%s</bdi></strong>%s<span class="quiet"> · <time>%s</time>%s</span>',
        words.decider(event),
        _if(event.data.get("full_name"), ", <bdi>%s</bdi>"),
        readable(acted_at(event)),
        _if(words.how(history, event), ", %s"),
    )
