import json

import pytest

from hilbot.audit.stored import StoredChain
from tests.audit.making import append, event, rehash, sql
from tests.harness import opened_store

CHANGE_4 = "UPDATE hilbot_audit SET rest = replace(rest, '400', '401') WHERE seq = 4"
COLUMNS = "at, type, kind, run_id, person_id, action, asker, rest, salt, digest, previous, hash"


def copy_of(seq, to):
    row = f"SELECT {to}, {COLUMNS} FROM hilbot_audit WHERE seq = {seq}"
    return f"INSERT INTO hilbot_audit (seq, {COLUMNS}) {row}"


def shift(first, by):
    return [
        f"UPDATE hilbot_audit SET seq = seq + 100 WHERE seq >= {first}",
        f"UPDATE hilbot_audit SET seq = seq - 100 + {by} WHERE seq > 100",
    ]


def test_an_untouched_chain_verifies_and_says_what_it_cannot_show(stored_anywhere, audit):
    code, out, err = audit("verify")

    assert (code, err) == (0, "")
    assert "OK: the chain of 7 records is whole" in out
    assert "cannot show a cut tail" in out


def test_a_change_to_any_column_names_its_record(stored_anywhere, audit):
    for column in COLUMNS.split(", "):
        sql(
            "CREATE TABLE good AS SELECT * FROM hilbot_audit WHERE seq = 4",
            f"UPDATE hilbot_audit SET {column} = {column} || '0' WHERE seq = 4",
        )
        code, out, _ = audit("verify")
        assert (code, out[:28]) == (1, "FAILED: Record 4 was changed"), column

        sql(f"UPDATE hilbot_audit SET {column} = (SELECT {column} FROM good) WHERE seq = 4")
        sql("DROP TABLE good")
        assert audit("verify").code == 0


@pytest.mark.parametrize(
    ("statements", "finding"),
    [
        (["DELETE FROM hilbot_audit WHERE seq = 1"], "Record 1 is missing"),
        (["DELETE FROM hilbot_audit WHERE seq IN (4, 5)"], "Record 4 is missing"),
        (["DELETE FROM hilbot_audit WHERE seq = 4", *shift(5, -1)], "Record 4 is missing"),
        ([*shift(5, 1), copy_of(4, to=5)], "Record 4 was inserted or repeated"),
        ([copy_of(3, to=0)], "Record 0 was inserted"),
        ([copy_of(3, to=8)], "Record 3 was inserted or repeated"),
        (["UPDATE hilbot_audit SET person_id = NULL WHERE seq = 3"], "Record 3 was changed: its `person_id`"),
        (["UPDATE hilbot_audit SET salt = NULL WHERE seq = 3"], "Record 3 was changed"),
        (["UPDATE hilbot_audit SET asker = NULL WHERE seq = 3"], "Record 3 was changed"),
        (
            ["UPDATE hilbot_audit SET request_id = 'x' WHERE seq = 3"],
            "Record 3 was changed: its `request_id`",
        ),
        ([CHANGE_4, "DELETE FROM hilbot_audit WHERE seq = 6"], "Record 4 was changed"),
    ],
)
def test_the_first_bad_record_is_named(stored_anywhere, audit, statements, finding):
    sql(*statements)

    code, out, _ = audit("verify")

    assert code == 1
    assert finding in out


@pytest.mark.parametrize("body", ["x'7b7d'", "CAST(x'ff7b' AS TEXT)", "''", "'[]'", "rest || char(10)"])
def test_a_body_that_is_not_an_event_is_a_finding_and_no_crash(stored, audit, saved, body):
    sql(f"UPDATE hilbot_audit SET rest = {body} WHERE seq = 2")

    assert audit("verify")[:2] == (
        1,
        "FAILED: Record 2 was changed: its content does not match its digest.\n",
    )
    assert len(audit("list").out.splitlines()) == 8
    assert [audit("export", "--format", format).code for format in ("jsonl", "csv", "html")] == [1, 1, 1]
    assert "Record 2 was changed" in audit("verify", saved(audit("export").out)).out


@pytest.mark.parametrize("value", ["7", "'text'", "x''", "x'ff'", "CAST(x'ff' AS TEXT)"])
def test_a_value_of_another_type_is_a_finding_and_stops_no_writer(stored, audit, value):
    for column in COLUMNS.split(", "):
        sql("CREATE TABLE good AS SELECT * FROM hilbot_audit", f"UPDATE hilbot_audit SET {column} = {value}")
        append(event())

        assert audit("verify").out.startswith("FAILED: Record 1 was changed"), column
        sql("DELETE FROM hilbot_audit", "INSERT INTO hilbot_audit SELECT * FROM good", "DROP TABLE good")


def test_a_column_cannot_be_changed_by_moving_its_value_into_the_rest(stored, audit):
    sql("""UPDATE hilbot_audit SET rest = '"agent"' || rest, asker = 'other' WHERE seq = 4""")

    assert "Record 4 was changed: its `asker` column" in audit("verify").out


def test_a_record_with_its_own_hashes_redone_no_longer_fits_the_next(stored, audit):
    sql(CHANGE_4)
    rehash(4, 4)

    assert "Record 4 is not the one that record 5 follows" in audit("verify").out


def test_a_second_row_of_one_number_cannot_hide_between_pages(stored, audit):
    sql(
        "CREATE TABLE loose AS SELECT * FROM hilbot_audit",
        "DROP TABLE hilbot_audit",
        "ALTER TABLE loose RENAME TO hilbot_audit",
        copy_of(3, to=3),
    )

    assert audit("verify")[:2] == (
        1,
        "FAILED: The table has 8 rows for 7 records. Two rows share a number.\n",
    )


def test_a_newer_kind_of_record_asks_for_an_upgrade(stored, audit):
    append(event(version=2))

    code, _, err = audit("verify")

    assert code == 2
    assert "Record 8 is from a newer hilbot" in err


def test_records_written_meanwhile_are_no_fault(stored_anywhere):
    with opened_store() as store:
        links = StoredChain(store).links()
        next(links)
        append(event())

        assert [link.seq for link in links] == [2, 3, 4, 5, 6, 7]


def test_a_missing_database_is_an_error_and_not_a_clean_record(empty, audit, monkeypatch, tmp_path):
    assert audit("verify").out.startswith("OK: there are no records.")
    monkeypatch.setenv("HILBOT_DATABASE_URL", f"sqlite:///{tmp_path / 'other.db'}")

    code, out, err = audit("verify")

    assert (code, out) == (2, "")
    assert "There is no hilbot database" in err


def test_a_checkpoint_still_holds_once_the_chain_has_grown(stored_anywhere, audit, saved):
    line = audit("checkpoint").out
    append(event())

    code, out, _ = audit("verify", "--checkpoint", saved(line))

    assert list(json.loads(line)) == ["format", "version", "at", "seq", "hash"]
    assert code == 0
    assert "confirms it up to record 7" in out


def test_a_checkpoint_catches_a_cut_tail(stored_anywhere, audit, saved):
    anchor = saved(audit("checkpoint").out)
    sql("DELETE FROM hilbot_audit WHERE seq > 5")

    assert audit("verify").code == 0
    code, out, _ = audit("verify", "--checkpoint", anchor)
    assert code == 1
    assert "Record 6 is missing" in out


def test_several_checkpoints_narrow_down_a_full_rewrite(stored, audit, saved):
    lines = audit("checkpoint").out
    append(event(data={"comment": "yes"}), event())
    lines += audit("checkpoint").out
    sql("UPDATE hilbot_audit SET rest = replace(rest, 'yes', 'no') WHERE seq = 8")
    rehash()

    assert audit("verify").code == 0
    code, out, _ = audit("verify", "--checkpoint", saved(lines))
    assert code == 1
    assert "Record 9 or an earlier one, from 8 on, was rewritten" in out


def test_a_broken_chain_gets_no_checkpoint(stored, audit):
    sql(CHANGE_4)

    code, out, err = audit("checkpoint")

    assert (code, out) == (1, "")
    assert "Record 4 was changed" in err


@pytest.mark.parametrize("content", ["", "\n", "7 abc", '{"seq": 7}'])
def test_a_file_without_checkpoints_is_an_error(stored, audit, saved, content):
    code, _, err = audit("verify", "--checkpoint", saved(content))

    assert code == 2
    assert "hilbot audit checkpoint" in err
