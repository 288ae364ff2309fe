import io
import json
import re
from pathlib import Path

import pytest

from hilbot import HilbotError
from hilbot.audit.export import jsonl
from hilbot.audit.records import Broken
from tests.audit.making import append, event, rehash, sql
from tests.harness import hilbot

VERSION_1 = Path(__file__).with_name("version_1.jsonl")


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def kept(text):
    return [line["seq"] for line in map(json.loads, text.splitlines()) if line["line"] == "record"]


def disguised(text, seq):
    """Put a digest in a record's place, as a filter would, and fix the counts."""
    lines = [json.loads(line) for line in text.splitlines()]
    for place, line in enumerate(lines):
        if (line["line"], line.get("seq")) == ("record", seq):
            lines[place] = {"line": "omitted", "seq": seq, "digests": [line["digest"]], "hash": line["hash"]}
    lines[-1].update(records=lines[-1]["records"] - 1, omitted=lines[-1]["omitted"] + 1)
    return "".join(compact(line) + "\n" for line in lines)


async def test_an_export_of_version_1_verifies_with_no_database_or_settings():
    unusable = {"HILBOT_DATABASE_URL": "nonsense", "SLACK_API_URL": "nonsense"}

    code, out, err = await hilbot("audit", "verify", "-", stdin=VERSION_1.read_bytes(), **unusable)

    assert (code, err) == (0, "")
    assert "It is filtered (run deploy): 4 in full, 3 left out." in out


def test_the_manual_s_recipe_checks_an_export_without_hilbot(stored, audit, saved):
    manual = (Path(__file__).parents[2] / "docs/audit-format.md").read_text()
    recipe = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], recipe)
    text = audit("export", "--run", "deploy").out

    assert recipe["check"](saved(text)) == json.loads(audit("checkpoint").out)["hash"]
    with pytest.raises(AssertionError):
        recipe["check"](saved(text.replace('"amount":300', '"amount":3')))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [1, 2, 3, 4, 5, 6, 7]),
        (["--run", "refund"], [2, 4, 6]),
        (["--person", "alice"], [3, 6]),
        (["--since", "2026-03-03", "--until", "2026-03-05"], [3, 4, 5]),
        (["--run", "nothing"], []),
    ],
)
def test_an_export_verifies_whatever_its_filter(
    stored_anywhere, audit, saved, monkeypatch, options, expected
):
    monkeypatch.setattr(jsonl, "_MOST_DIGESTS", 2)
    text, anchor = audit("export", *options).out, saved(audit("checkpoint").out, "anchor")

    code, out, _ = audit("verify", saved(text), "--checkpoint", anchor, "--database")

    assert kept(text) == expected
    assert text.count('"amount"') == len(expected)
    assert code == 0
    assert ("It is filtered" in out) == bool(options)


def test_an_empty_record_exports_and_verifies(empty, audit, saved):
    assert audit("verify", saved(audit("export").out)).out.startswith("OK: there are no records.")


def test_no_byte_can_change_but_those_said_to_be_outside_the_hash():
    whole = VERSION_1.read_bytes()
    outside = re.finditer(rb'"exported_at":"([^"]*)|"permalink":"([^"]*)', whole)
    free = {place for found in outside for place in range(*found.span(found.lastindex))}

    for place in set(range(len(whole))) - free:
        changed = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        with pytest.raises((Broken, HilbotError)):
            list(jsonl.Export(io.BytesIO(changed), "it").links())


def test_a_file_cut_anywhere_is_noticed(audit, saved):
    whole = VERSION_1.read_text()
    line_ends = [found.end() for found in re.finditer("\n", whole)][:-1]

    for size in [*line_ends, *range(20, len(whole) - 1, 211), len(whole) - 2]:
        assert audit("verify", saved(whole[:size])).code == 1, size


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda lines: lines.pop(3), "Record 3 is missing"),
        (lambda lines: lines.pop(7), "Record 7 is missing"),
        (lambda lines: lines.pop(0), "The header"),
        (lambda lines: lines.insert(4, lines[3]), "Record 3 was inserted"),
        (lambda lines: lines.insert(2, lines.pop(3)), "Record 2 is missing"),
        (lambda lines: lines.append(lines[3]), "Line 10 was added"),
    ],
)
def test_moved_lines_are_named(stored, audit, saved, change, finding):
    lines = audit("export").out.splitlines()
    change(lines)

    code, out, _ = audit("verify", saved("\n".join(lines)))

    assert code == 1
    assert finding in out


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"amount":300', '"amount":3'),
        ('"amount":300', '"amount":300.0'),
        ('"amount":300', '"amount":3,"amount":300'),
        ('"permalink":null', '"person":"Mallory","permalink":null'),
        ('"permalink":null', '"permalink":"x","person":"Mallory"'),
        ('"via":null}}', '"via":null},"event":{}}'),
    ],
)
def test_nothing_readable_can_differ_from_what_was_hashed(stored, audit, saved, old, new):
    lines = audit("export").out.splitlines()
    lines[3] = lines[3].replace(old, new)

    code, out, _ = audit("verify", saved("\n".join(lines)))

    assert (code, out[:28]) == (1, "FAILED: Record 3 was changed")


def test_a_copy_through_windows_still_verifies(audit, saved):
    assert audit("verify", saved("\ufeff" + VERSION_1.read_text().replace("\n", "\r\n") + "\r\n")).code == 0


@pytest.mark.parametrize("options", [[], ["--since", "2026-03-02"]])
def test_a_removal_cannot_pass_for_no_filter_or_one_by_date(stored, audit, saved, options):
    code, out, _ = audit("verify", saved(disguised(audit("export", *options).out, 4)))

    assert (code, out[:28]) == (1, "FAILED: Record 4 was removed")


def test_a_made_up_filter_must_fit_the_records_that_remain(stored, audit, saved):
    text = disguised(audit("export").out, 4).replace('"runs":[]', '"runs":["deploy"]')

    assert "Record 2 does not match the filter" in audit("verify", saved(text)).out


def test_the_database_shows_a_removal_that_passes_for_a_filter(stored, audit, saved):
    path = saved(disguised(audit("export", "--run", "refund").out, 4))

    assert "cannot prove that those left out miss the filter" in audit("verify", path).out
    code, out, _ = audit("verify", path, "--database")
    assert (code, out[:28]) == (1, "FAILED: Record 4 was removed")


def test_a_clock_that_stepped_back_is_not_taken_for_a_removal(stored, audit, saved):
    append(event(at="2026-03-01T00:00:00.000000+00:00"), event(at="2026-03-09T00:00:00.000000+00:00"))

    text = audit("export", "--since", "2026-03-07").out

    assert kept(text) == [7, 8, 9]
    assert audit("verify", saved(text)).code == 0


def test_a_changed_column_hides_nothing_from_an_export(stored, audit):
    sql("UPDATE hilbot_audit SET run_id = 'other' WHERE seq = 4")

    code, out, err = audit("export", "--run", "refund")

    assert (code, kept(out)) == (1, [2, 4, 6])
    assert "Record 4 was changed" in err


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE hilbot_audit SET rest = replace(rest, 'pay', 'other') WHERE seq = 4",
        "DELETE FROM hilbot_audit WHERE seq = 4",
    ],
)
def test_a_filter_does_not_launder_a_broken_chain(stored, audit, saved, statement):
    sql(statement)

    code, out, _ = audit("verify", saved(audit("export", "--kind", "timeout").out))

    assert (code, out[:16]) == (1, "FAILED: Record 4")


def test_an_old_export_shows_a_later_rewrite_of_the_database(stored, audit, saved):
    path = saved(audit("export").out)
    sql("UPDATE hilbot_audit SET rest = replace(rest, '400', '401') WHERE seq = 4")
    rehash()

    assert "Record 4 differs" in audit("verify", path, "--database").out


def test_an_export_with_a_neatly_cut_tail_fails_a_checkpoint_and_the_database(stored, audit, saved):
    anchor = saved(audit("checkpoint").out, "anchor")
    sql(
        "CREATE TABLE tail AS SELECT * FROM hilbot_audit WHERE seq = 7",
        "DELETE FROM hilbot_audit WHERE seq = 7",
    )
    path = saved(audit("export").out)
    sql("INSERT INTO hilbot_audit SELECT * FROM tail")

    assert "Record 7 is missing" in audit("verify", path, "--checkpoint", anchor).out
    assert "Record 7 is missing" in audit("verify", path, "--database").out


def test_a_checkpoint_newer_than_the_export_is_neither_a_finding_nor_a_pass(stored, audit, saved):
    path = saved(audit("export").out)
    append(event())

    code, _, err = audit("verify", path, "--checkpoint", saved(audit("checkpoint").out, "anchor"))

    assert code == 2
    assert "cannot be compared" in err


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("", "is empty"),
        ('"seq","at"\n', "not a JSONL export"),
        ('{\0"\0l\0', "UTF-16"),
        ('{"line":"header","format":"hilbot-audit","version":4,"more":1}', "Upgrade hilbot"),
    ],
)
def test_the_wrong_file_is_an_error(audit, saved, content, error):
    code, _, err = audit("verify", saved(content))

    assert code == 2
    assert error in err
