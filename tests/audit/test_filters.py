import csv
import io
from datetime import UTC, datetime

import pytest

from hilbot import InvalidRequest
from hilbot.audit.query import read_period
from tests.audit.making import append, event

PRESENT = datetime(2026, 3, 10, 15, 30, tzinfo=UTC)
FILTERS = [
    (["--run", "deploy"], [1, 3, 5, 7]),
    (["--run", "deploy", "--run", "refund", "--kind", "reject"], [4]),
    (["--run", "' OR 1=1 --"], []),
    (["--kind", "Approve", "--person", "bob"], [5]),
    (["--kind", "hil_request", "--kind", "timeout"], [1, 2, 7]),
    (["--since", "2026-03-06"], [6, 7]),
    (["--until", "2026-03-02"], [1, 2]),
    (["--since", "3 March 2026", "--until", "2026-03-03"], [3]),
    (["--since", "2026-03-06 13:00+02:00"], [6, 7]),
    (["--since", "2026-03-06 13:00"], [7]),
    (["--person", "UALICE"], [3, 6]),
]


def listed(result):
    assert result.code == 0
    return [int(line.split("\t")[0]) for line in result.out.splitlines()[1:]]


def test_list_and_export_choose_the_same_records(stored_anywhere, audit):
    for options, expected in FILTERS:
        rows = csv.DictReader(io.StringIO(audit("export", "--format", "csv", *options).out))

        assert listed(audit("list", *options)) == [int(row["seq"]) for row in rows] == expected, options


def test_a_row_says_who_decided_what_and_when(stored, audit):
    assert audit("list", "--kind", "reject").out.splitlines()[1].split("\t") == [
        *("4", "2026-03-04 12:00:00 UTC", "refund", "HIL_DECISION", "reject", "bob (UBOB)"),
        *('pay(amount=400, to="Zoë")', "Rejected", ""),
    ]


@pytest.mark.parametrize("typed", ["ualice", "<@UALICE>", "@alice", "ADAMS", "alice.adams", "Alice  Adams"])
def test_a_person_can_be_named_as_people_type_it(stored, audit, typed):
    assert listed(audit("list", "--person", typed)) == [3, 6]


def test_any_name_that_a_person_has_had_finds_all_their_records(stored_anywhere, audit):
    append(event(person={"id": "UBOB", "name": "Róbert"}))

    assert (
        listed(audit("list", "--person", "robert")) == listed(audit("list", "--person", "bob")) == [4, 5, 8]
    )


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["--person", "alice"], "could be 'Alice Adams' (UALICE) or 'Alice Baker' (UBAKER)"),
        (["--person", "bobb"], "Did you mean 'bob' (UBOB)?"),
        (["--run", ""], "--run is empty"),
        (["--since", "03/04/2026"], "not a clear date"),
        (["--since", "2026-03-05", "--until", "2026-03-04"], "Swap them"),
    ],
)
def test_an_unclear_filter_is_an_error(stored, audit, options, error):
    append(event(person={"id": "UBAKER", "name": "Alice Baker"}))

    code, out, err = audit("list", *options)

    assert (code, out) == (2, "")
    assert error in err


def test_a_kind_that_never_occurs_lists_those_that_do(stored, audit):
    code, out, err = audit("list", "--kind", "approved")

    assert (code, out) == (0, "")
    assert "approve, opened, reject, timeout" in err


@pytest.mark.parametrize(
    ("typed", "start", "end"),
    [
        ("2026", "2026-01-01", "2027-01-01"),
        ("2025-12", "2025-12-01", "2026-01-01"),
        ("Feb 2026", "2026-02-01", "2026-03-01"),
        ("2026-3-4", "2026-03-04", "2026-03-05"),
        ("March 4, 2026", "2026-03-04", "2026-03-05"),
        ("Yesterday", "2026-03-09", "2026-03-10"),
        ("today 9:05", "2026-03-10 09:05", "2026-03-10 09:06"),
        ("2026-03-04 12:00:07 UTC", "2026-03-04 12:00:07", "2026-03-04 12:00:08"),
        ("2026-03-04T01:00+09:00", "2026-03-03 16:00", "2026-03-03 16:01"),
        ("2026-03-04 01:00 -0500", "2026-03-04 06:00", "2026-03-04 06:01"),
        ("2026-03-04T12:00:00.000001+00:00", "2026-03-04 12:00:00.000001", "2026-03-04 12:00:00.000002"),
        ("7d", "2026-03-03 15:30", "2026-03-03 15:30"),
        ("2 hours ago", "2026-03-10 13:30", "2026-03-10 13:30"),
    ],
)
def test_a_date_stands_for_all_of_what_it_names(typed, start, end):
    expected = [datetime.fromisoformat(text).replace(tzinfo=UTC) for text in (start, end)]

    assert [*map(datetime.fromisoformat, read_period(typed, "--since", PRESENT))] == expected


@pytest.mark.parametrize(
    "typed", ["", "7", "2026-02-30", "2026-03-04 25:00", "2026-03-04 1:00 PST", "9999999w"]
)
def test_other_text_is_not_guessed_at(typed):
    with pytest.raises(InvalidRequest, match="--since is"):
        read_period(typed, "--since", PRESENT)
