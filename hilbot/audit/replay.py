"""Running a draft policy file over the record. It keeps in memory only open requests and budgets' windows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..core.audit import AuditEvent
from ..core.budgets import Ledger
from ..core.rules import Matches, Rulebook
from ..core.rulings import Ruling, choose
from . import words
from .history import call_in
from .records import Record

TYPES = ["HIL_REQUEST", "HIL_DECISION"]

_CLICKS = ("approve", "reject", "edit")


@dataclass(frozen=True)
class Disagreement:
    """A call that the draft would have allowed, and that a person rejected or edited."""

    rule: str
    call: str
    event: AuditEvent
    permalink: str | None


@dataclass
class _Open:
    ruling: Ruling | None
    call: str = ""  # In words, until it has been reported.


@dataclass
class Replay:
    rulebook: Rulebook
    calls: Counter[str] = field(default_factory=Counter)  # By what the draft does: allowed, denied or asked.
    by_rule: Counter[str] = field(default_factory=Counter)
    still_asked: Counter[str] = field(default_factory=Counter)  # By `words.kind_of_call`.
    by_budget: Counter[str] = field(default_factory=Counter)  # The calls that each sends to a person.
    clicks: int = 0
    clicks_saved: int = 0
    newly_asked: int = 0  # A rule decided them, and the draft would ask.
    approved_but_denied: int = 0
    findings: int = 0
    unreadable: int = 0
    _ledger: Ledger = field(default_factory=Ledger)
    _open: dict[str | None, _Open] = field(default_factory=dict)

    def run(self, records: Iterable[Record]) -> Iterator[Disagreement]:
        """The counts are complete once this is exhausted."""
        for record in records:
            if (event := record.event) is None:
                self.unreadable += 1
            elif event.type == "HIL_REQUEST":
                self._opened(event)
            elif (request := self._open.get(event.request_id)) is not None:
                yield from self._decided(request, event, record.permalink)

    def _opened(self, event: AuditEvent) -> None:
        shown: dict[str, Any] = event.shown or {}
        if shown.get("kind", "approval") != "approval":
            return
        if (call := call_in(event, shown)) is None:
            self.unreadable += 1
            return
        insists = bool(event.data.get("warning") or event.data.get("caller_insists"))
        matches = self.rulebook.match(call)
        ruling = choose(matches, needs_person=insists)
        if ruling is not None and ruling.outcome == "approved" and not self._spend(matches, call.at or 0):
            ruling = None
        is_allowed = ruling is not None and ruling.outcome == "approved"
        self.calls["allowed" if is_allowed else "denied" if ruling else "asked"] += 1
        if ruling is not None:
            self.by_rule[ruling.rule or ""] += 1
        else:
            self.still_asked[words.kind_of_call(call)] += 1
        summary = words.subject(event)[:500] if is_allowed and event.card is not None else ""
        self._open[event.request_id] = _Open(ruling, summary)

    def _spend(self, matches: Matches, at: float) -> bool:
        full = matches.uncounted[0] if matches.uncounted else self._ledger.spend(matches.charges, at)
        if full:
            self.by_budget[full.name] += 1
        return full is None

    def _decided(self, request: _Open, event: AuditEvent, permalink: str | None) -> Iterator[Disagreement]:
        ruling, is_final = request.ruling, bool(event.data.get("final"))
        if is_final or event.kind in ("timeout", "withdrawn"):
            del self._open[event.request_id]
        self.newly_asked += ruling is None and event.data.get("source") == "rule"
        if event.kind not in _CLICKS or event.person is None:
            return
        is_click = event.data.get("source") != "stop"  # A stop rejects each open card, and no rule saves it.
        self.clicks += is_click
        if ruling is None:
            return
        self.clicks_saved += is_click
        if ruling.outcome == "rejected":
            self.approved_but_denied += is_final and event.kind != "reject"
        elif event.kind != "approve" and request.call:
            self.findings += 1
            yield Disagreement(ruling.rule or "", request.call, event, permalink)
            request.call = ""
