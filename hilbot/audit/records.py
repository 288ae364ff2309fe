"""One audit record, as read from the database or from an export, and the chain that records must form."""

import hashlib
import json
import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator

from ..core.audit import GENESIS, AuditEvent, canonical, digest_of, link
from ..core.erasure import NO_SALT, blank, erased_by, is_erasure, remains
from ..core.errors import SetupError

CLOCK_SKEW_SECONDS = 60  # Allowed between this machine, the bot's and Slack.

_KNOWN_VERSION = 1
_SALT = re.compile(r"[0-9a-f]{32}")


def stamp(moment: datetime) -> str:
    """As in an event's `at`, so that times compare as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def now() -> str:
    return stamp(datetime.now(UTC))


def seconds(at: str) -> float:
    return datetime.fromisoformat(at).timestamp()


def _checked(text: str) -> str:
    if not text.endswith("+00:00") or stamp(datetime.fromisoformat(text)) != text:
        raise ValueError("is not a time in UTC to the microsecond")
    return text


Stamp = Annotated[str, AfterValidator(_checked)]


def readable(at: str) -> str:
    return f"{at[:10]} {at[11:19]} UTC"


class Context(NamedTuple):
    """What the rest of a record's request says about it."""

    shown: dict[str, Any] | None = None  # For a record that shows nothing itself.
    result: str | None = None  # Whether the call ran.
    is_void: bool = False  # A vote that an edit, or its maker's next vote, voided.
    moved_to: AuditEvent | None = None  # The opening of the card that asked again about the edited call.


@dataclass(slots=True)
class Record:
    seq: int
    body: str
    salt: str
    digest: str
    previous: str
    hash: str
    permalink: str | None
    event: AuditEvent | None  # None if the body cannot be read.
    is_omitted: bool = False  # From an export, by its filter.
    context: Context = Context()  # noqa: RUF009
    _is_altered: bool | None = field(default=None, init=False, compare=False)

    @property
    def is_erased(self) -> bool:
        """Whether it is blank. Only the chain can tell whether an erasure record accounts for that."""
        if self.salt != NO_SALT or (event := self.event) is None or (erasure := erased_by(event)) is None:
            return False
        return self.body == canonical(blank(event.seq, event.at, event.type, event.kind, erasure))

    @property
    def is_altered(self) -> bool:
        if self._is_altered is None:
            is_whole = _SALT.fullmatch(self.salt) and digest_of(self.salt, self.body) == self.digest
            self._is_altered = not is_whole and not self.is_erased
        return self._is_altered


class Directory:
    """A name that any record gives serves the others too, such as those that 0.1.0 wrote with ids alone."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def learn(self, event: AuditEvent) -> None:
        if isinstance(names := event.data.get("names"), dict):
            self._names.update((slack_id, str(name)) for slack_id, name in names.items())
        if event.person:
            self._names[event.person.id] = str(event.data.get("full_name") or event.person.name)

    def name(self, slack_id: str | None, opening: AuditEvent | None = None) -> str | None:
        """As it was called when the request opened, or else as it was last called."""
        then = opening and opening.data.get("names")
        name = then.get(slack_id or "") if isinstance(then, dict) else None
        return str(name) if name else self._names.get(slack_id or "")

    def label(self, slack_id: str, opening: AuditEvent | None = None) -> str:
        """The id stays beside the name, since anyone can take any name."""
        name = self.name(slack_id, opening)
        return f"{name} ({slack_id})" if name and name != slack_id else slack_id

    def labeller(self, opening: AuditEvent) -> Callable[[str], str]:
        return partial(self.label, opening=opening)


class Broken(Exception):
    """A finding: the record is not as it was written. The message names the first place."""


class Link(NamedTuple):
    """A checked place in the chain. It has no event if a filter left that out."""

    seq: int
    hash: str
    event: AuditEvent | None = None


class Chain:
    """Takes records in order, and raises `Broken` at the first that does not fit."""

    def __init__(self) -> None:
        self.seq, self.hash = 0, GENESIS
        self.erased = 0
        self.unaccounted: dict[int, _Blanks] = {}  # By the erasure record that is still to come.
        self._has_omitted = False

    def add(self, record: Record) -> None:
        seq = record.seq
        self._expect(seq)
        if record.is_altered:
            raise Broken(f"Record {seq} was changed: its content does not match its digest.")
        if link(record.previous, record.digest) != record.hash:
            raise Broken(f"Record {seq} was changed: its hash does not match its digest and the hash before.")
        if record.event is None or record.event.version != _KNOWN_VERSION:
            _refuse_newer(record)
            raise Broken(f"Record {seq} was replaced: its content is not an audit event.")
        self._expect(record.event.seq)
        if record.previous != self.hash:
            raise Broken(
                f"Record {self.seq} is not the one that record {seq} follows. One of them was replaced."
                if self.seq
                else "Record 1 is not the start of the chain. It was replaced."
            )
        self.seq, self.hash = seq, record.hash
        if seq in self.unaccounted:
            self.account(seq, record.event, are_all=not self._has_omitted)
        if record.is_erased:
            self.unaccounted.setdefault(erased_by(record.event) or 0, _Blanks()).add(record.event)
            self.erased += 1

    def account(self, seq: int, erasure: AuditEvent | None, *, are_all: bool = False) -> None:
        if fault := self.unaccounted.pop(seq).fault(erasure, are_all=are_all):
            raise Broken(fault)

    def finish(self) -> None:
        """There are no more records, so none can account for a blank one."""
        for seq in list(self.unaccounted):
            self.account(seq, None)

    def add_omitted(self, seq: int, digest: str) -> None:
        self._expect(seq)
        self.seq, self.hash = seq, link(self.hash, digest)
        self._has_omitted = True

    def _expect(self, seq: int) -> None:
        if seq > self.seq + 1:
            raise Broken(f"Record {self.seq + 1} is missing: record {seq} is in its place.")
        if seq <= self.seq:
            raise Broken(f"Record {seq} was inserted or repeated: record {self.seq + 1} should come next.")


def _refuse_newer(record: Record) -> None:
    try:
        is_newer = json.loads(record.body)["version"] > _KNOWN_VERSION
    except (ValueError, TypeError, KeyError, RecursionError):
        return
    if is_newer:
        raise SetupError(
            f"Record {record.seq} is from a newer hilbot, so it was not checked. Upgrade hilbot."
        )


class _Blanks:
    """The blank records that name one erasure record."""

    def __init__(self) -> None:
        self._bounds = array("q")  # The first and last of each stretch.
        self._hash = hashlib.sha256()

    def add(self, event: AuditEvent) -> None:
        if self._bounds and self._bounds[-1] == event.seq - 1:
            self._bounds[-1] = event.seq
        else:
            self._bounds.extend((event.seq, event.seq))
        self._hash.update(remains(event.seq, event.at, event.type, event.kind))

    @property
    def first(self) -> int:
        return self._bounds[0]

    def fault(self, erasure: AuditEvent | None, *, are_all: bool) -> str | None:
        """`are_all` is false if a filter may have left some out."""
        listed = _ranges(erasure)
        for seq in self._seqs():
            while listed and listed[-1].stop <= seq:
                listed.pop()
            if not listed or seq not in listed[-1]:
                return f"Record {seq} was blanked, and no erasure record accounts for it."
        assert erasure is not None
        is_whole = are_all or sum(map(len, _ranges(erasure))) == sum(1 for _ in self._seqs())
        if is_whole and self._hash.hexdigest() != erasure.data.get("sha256"):
            return f"Record {self.first} or another that record {erasure.seq} erased was changed afterwards."
        return None

    def _seqs(self) -> Iterator[int]:
        for first, last in zip(self._bounds[::2], self._bounds[1::2], strict=True):
            yield from range(first, last + 1)


def _ranges(erasure: AuditEvent | None) -> list[range]:
    """Highest first."""
    pairs = erasure.data["records"] if erasure and is_erasure(erasure) else None
    found = []
    for pair in pairs if isinstance(pairs, list) else ():
        match pair:
            case [int(first), int(last)]:
                found.append(range(first, last + 1))
    return found[::-1]
