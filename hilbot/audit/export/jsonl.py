"""The JSONL export, written and read. docs/audit-format.md defines it, and version 1 can never change.
Version 2 differs only in that a record may be erased, which a reader of version 1 would take for a forgery.
Version 3 has a `query` in place of the `filter`.

A line is accepted only in the very form that is written here. So it can have no second key of the same
name, and no other spelling of a value, that a reader would see and the hash would not.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Annotated, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field

from ...core.audit import EventType
from ...core.errors import InvalidRequest, SetupError
from ...store.audit_read import read_event
from ..query import Query
from ..records import Broken, Chain, Link, Record, Stamp

_MOST_DIGESTS = 1000
_QUERY_AS_KIND = "query:"
_RECORD = re.compile(
    r'\{"line":"record","seq":(0|-?[1-9][0-9]{0,18}),'
    r'"salt":"(\w*)","digest":"(\w*)","previous":"(\w*)","hash":"(\w*)",'
    r'"permalink":(?:null|"(?:[ !#-\[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})*+"),"event":(.*)\}'
)
_NEWER = re.compile(r'\{"line":"header","format":"hilbot-audit","version":(?:[4-9]|[1-9][0-9]+),')

Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class _Line(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def text(self) -> str:
        return json.dumps(self.model_dump(warnings=False), separators=(",", ":"))


class Filter(_Line):
    """The parts of a query that the header of versions 1 and 2 has room for."""

    runs: list[str] = []
    people: list[str] = []
    kinds: list[str] = []
    since: Stamp | None = None
    before: Stamp | None = None


def is_plain(query: Query) -> bool:
    """Whether a `Filter` says all of it, so that each record by itself shows that it belongs."""
    return not (query.after or query.askers or query.needs_histories)


class Header(_Line):
    line: Literal["header"] = "header"
    format: Literal["hilbot-audit"] = "hilbot-audit"
    version: Literal[1, 2] = 1
    exported_at: Stamp
    filter: Filter
    last_seq: int
    last_hash: str

    @property
    def query(self) -> Query:
        """0.2.0 wrote any other query as one more kind, after every type."""
        *types, last = self.filter.kinds or [""]
        is_disguised = types == list(get_args(EventType)) and last.startswith(_QUERY_AS_KIND)
        if is_disguised and self.filter == Filter(kinds=self.filter.kinds):
            with suppress(ValueError):
                return Query.model_validate_json(last.removeprefix(_QUERY_AS_KIND))
        return Query(**self.filter.model_dump())

    @property
    def has_erasures(self) -> bool:
        return self.version == 2


class QueryHeader(_Line):
    line: Literal["header"] = "header"
    format: Literal["hilbot-audit"] = "hilbot-audit"
    version: Literal[3] = 3
    exported_at: Stamp
    query: Query
    has_erasures: bool
    last_seq: int
    last_hash: str


class _Omitted(_Line):
    line: Literal["omitted"] = "omitted"
    seq: int
    digests: list[Hash] = Field(min_length=1)
    hash: Hash


class _End(_Line):
    line: Literal["end"] = "end"
    records: int
    omitted: int


L = TypeVar("L", bound=_Line)


def write(header: Header | QueryHeader, records: Iterable[Record]) -> Iterator[str]:
    """`records` is the whole chain."""
    yield header.text() + "\n"
    counts = {True: 0, False: 0}
    digests: list[str] = []
    last_seq, last_hash = 0, ""

    def omitted() -> str:
        # Unchecked, so that the export of a broken chain is written as it is, and fails when it is verified.
        line = _Omitted.model_construct(seq=last_seq - len(digests) + 1, digests=digests, hash=last_hash)
        return line.text() + "\n"

    for record in records:
        is_kept = not record.is_omitted
        if digests and (is_kept or record.seq != last_seq + 1 or len(digests) == _MOST_DIGESTS):
            yield omitted()
            digests = []
        counts[is_kept] += 1
        last_seq, last_hash = record.seq, record.hash
        if is_kept:
            yield _record_line(record)
        else:
            digests.append(record.digest)
    if digests:
        yield omitted()
    yield _End(records=counts[True], omitted=counts[False]).text() + "\n"


def _record_line(record: Record) -> str:
    quote = json.dumps
    is_one_value = record.event is not None and record.body.isascii() and record.body.isprintable()
    event = record.body if is_one_value else quote(record.body)
    return (
        f'{{"line":"record","seq":{record.seq},"salt":{quote(record.salt)},"digest":{quote(record.digest)},'
        f'"previous":{quote(record.previous)},"hash":{quote(record.hash)},'
        f'"permalink":{quote(record.permalink)},"event":{event}}}\n'
    )


class Export:
    """A file being read. `links` checks it as it goes."""

    def __init__(self, file: Iterable[bytes], name: str) -> None:
        lines = (raw.decode(errors="replace").rstrip("\r\n") for raw in file)
        opening = list(islice(lines, 2))
        self.header = _read_header(opening, name)
        query = self.header.query
        self._filter = query if is_plain(query) else None
        self.kept = self.omitted = 0
        self._lines = enumerate(chain(opening[1:], lines), 2)
        self._chain = Chain()
        self._is_past_the_dates = False

    @property
    def erased(self) -> int:
        return self._chain.erased

    def links(self) -> Iterator[Link]:
        for number, text in self._lines:
            if found := _RECORD.fullmatch(text):
                yield self._add_record(found)
            elif omitted := _exactly(_Omitted, text):
                yield from self._add_omitted(omitted)
            elif end := _exactly(_End, text):
                self._finish(end)
                return
            elif text:
                seq = self._chain.seq
                place = f"Record {seq + 1}" if seq < self.header.last_seq else "The end line"
                raise Broken(f"{place} was changed or cut short: line {number} is not as hilbot writes it.")
        seq, last = self._chain.seq, self.header.last_seq
        what = f"Record {seq + 1} is missing" if seq < last else "The end line is missing"
        raise Broken(f"{what}: the file was cut short after record {seq} of {last}.")

    def _add_record(self, found: re.Match[str]) -> Link:
        seq, salt, digest, previous, hash, body = found.groups()
        event, wanted = read_event(body), self._filter
        is_proof = int(seq) in self._chain.unaccounted  # An erasure record, which no filter leaves out.
        self._chain.add(Record(int(seq), body, salt, digest, previous, hash, None, event))
        assert event is not None
        if self._is_past_the_dates and not is_proof:
            raise Broken(
                f"Record {event.seq - 1} was removed: a filter by date leaves no gap between records."
            )
        if wanted and not (is_proof or wanted.is_only_dates or wanted.matches(event)):
            raise Broken(f"Record {seq} does not match the filter that the file claims ({wanted}).")
        self.kept += 1
        return Link(event.seq, hash, event)

    def _add_omitted(self, line: _Omitted) -> Iterator[Link]:
        if self._filter and self._filter.keeps_all:
            raise Broken(f"Record {line.seq} was removed: it is left out, and the export has no filter.")
        links = []
        for seq, digest in enumerate(line.digests, line.seq):
            self._chain.add_omitted(seq, digest)
            links.append(Link(seq, self._chain.hash))
        if self._chain.hash != line.hash:
            raise Broken(
                f"Record {line.seq} or one up to {self._chain.seq} was changed: the digests that stand for "
                "them do not lead to their hash."
            )
        self._is_past_the_dates = self._filter is not None and self._filter.is_only_dates and self.kept > 0
        self.omitted += len(links)
        return iter(links)

    def _finish(self, end: _End) -> None:
        seq, last = self._chain.seq, self.header.last_seq
        if seq < last:
            raise Broken(f"Record {seq + 1} is missing: the header says that the chain runs to {last}.")
        if seq > last:
            raise Broken(f"Record {last + 1} was added: the header says that the chain ends at {last}.")
        if self._chain.hash != self.header.last_hash:
            raise Broken(f"Record {seq} or an earlier one was replaced: its hash is not the header's.")
        if (end.records, end.omitted) != (self.kept, self.omitted):
            raise Broken(
                f"Records were removed or added: the file has {self.kept} in full and {self.omitted} left "
                f"out, and its end line says {end.records} and {end.omitted}."
            )
        self._chain.finish()
        for number, text in self._lines:
            if text:
                raise Broken(f"Line {number} was added after record {seq} and the end of the export.")


def _read_header(opening: list[str], name: str) -> Header | QueryHeader:
    first = opening[0].removeprefix("\ufeff") if opening else ""
    if header := _exactly(Header, first) or _exactly(QueryHeader, first):
        return header
    if _NEWER.match(first):
        raise SetupError(f"{name} is from a newer hilbot, so it was not checked. Upgrade hilbot.")
    if any(text.startswith('{"line":"') for text in opening):
        raise Broken("The header, before record 1, is missing or was changed.")
    if "\0" in first:
        raise InvalidRequest(f"{name} is not UTF-8 text. If a shell saved it as UTF-16, convert it back.")
    raise InvalidRequest(
        f"{name} is {'not a JSONL export as hilbot writes it' if opening else 'empty'}. "
        "Make one with `hilbot audit export --format jsonl`, and do not reformat it."
    )


def _exactly(kind: type[L], text: str) -> L | None:
    try:
        line = kind.model_validate_json(text)
    except ValueError:
        return None
    return line if line.text() == text else None
