"""The chain around an erasure, and bad input. `week` has records 1, 3, 5 and 7 in the run `deploy`."""

import os
import sqlite3
from contextlib import closing

import pytest

from hilbot import SetupError
from hilbot.audit.stored import StoredChain
from hilbot.core.erasure import SearchText, Selection, blank
from hilbot.hub import erasure as eraser
from hilbot.policy_file import read_policy_file
from hilbot.store import vacuum
from hilbot.store.audit_rows import rest_of
from tests.audit.erasing import files_holding, tables_holding
from tests.audit.making import append, event, sql
from tests.harness import opened_store

ERASE = ("erase", "--run", "deploy", "--reason", "Asked", "--yes")


def blank_by_hand(seq, kind, erasure):
    at = f"2026-03-0{seq}T12:00:00.000000+00:00"
    rest = rest_of(blank(seq, at, "HIL_DECISION", kind, erasure)).replace(":", "\\:")
    columns = f"rest = '{rest}', kind = '{kind}', salt = NULL, run_id = ''"
    columns += ", person_id = NULL, action = NULL, asker = NULL"
    sql(f"UPDATE hilbot_audit SET {columns} WHERE seq = {seq}")


@pytest.mark.parametrize("erasure", [2, 4, 6, 8, 99])
def test_a_record_blanked_by_hand_is_caught_whichever_record_it_names(stored, audit, saved, erasure):
    audit(*ERASE)
    assert "the content of 4 records" in audit("verify").out
    blank_by_hand(4, "reject", erasure)

    for result in (audit("verify"), audit("verify", saved(audit("export").out))):
        assert result.code == 1 and "Record 4 was blanked" in result.out


def test_what_remains_of_an_erased_record_cannot_be_changed(stored, audit):
    audit(*ERASE)
    blank_by_hand(3, "reject", 8)
    assert "was changed afterwards" in audit("verify").out


@pytest.mark.parametrize("filter", [("--until", "2026-03-03"), ("--kind", "approve"), ("--run", "refund")])
def test_a_filtered_export_has_the_erasure_records_that_it_needs(stored, audit, saved, filter):
    audit(*ERASE)
    result = audit("verify", saved(audit("export", *filter).out), "--database")
    assert result.code == 0, result


def test_a_tampered_record_is_not_erased(stored, audit):
    sql("UPDATE hilbot_audit SET rest = replace(rest, '300', '301') WHERE seq = 3")
    assert "Record 3 was tampered with" in audit(*ERASE).out
    assert "Record 3 was changed" in audit("verify").out


def test_a_check_that_an_erasure_overtakes_finds_no_fault(stored, audit):
    with opened_store() as store:
        chain = StoredChain(store)
        audit(*ERASE)
        assert len(list(chain.links())) == 7 and chain.was_overtaken


def test_an_erasure_that_dies_in_any_transaction_verifies_and_is_finished(
    stored_anywhere, audit, monkeypatch
):
    append(*(event(request_id="r", data={"note": "Müller" if n == 0 else "Fallout"}) for n in range(9)))
    monkeypatch.setattr(eraser, "_MOST_PARTS", 1)
    blank_records, calls = eraser.blank_records, []

    def die_every_other_time(*arguments):
        blank_records(*arguments)
        calls.append(1)
        if len(calls) % 2 == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(eraser, "blank_records", die_every_other_time)
    tries = 1
    while "Erased" not in audit("erase", "--containing", "müller", "--reason", "Asked", "--yes").out:
        assert audit("verify").code == 0 and (tries := tries + 1) < 10
    assert tries == 5 and not tables_holding("Fallout") and not tables_holding("Müller")


@pytest.mark.parametrize("rebuilt_up_to", [0, 2**30])
def test_pages_that_an_earlier_release_freed_are_zeroed(stored, audit, monkeypatch, rebuilt_up_to):
    monkeypatch.setattr(vacuum, "_REBUILT_UP_TO", rebuilt_up_to)
    with closing(sqlite3.connect(os.environ["HILBOT_DATABASE_URL"][10:], isolation_level=None)) as old:
        old.execute("PRAGMA secure_delete=OFF")
        old.execute("INSERT INTO hilbot_facts VALUES ('old', ?)", ["." * 5000 + "Müller " * 400_000])
        old.execute("DELETE FROM hilbot_facts WHERE name = 'old'")
    assert files_holding("Müller")
    out = audit("erase", "--containing", "Müller", "--reason", "Asked", "--yes").out
    assert not files_holding("Müller") and ("VACUUM" in out) == (rebuilt_up_to == 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--reason", "x"], "Say what to erase"),
        (["--run", "a", "--containing", "abc", "--reason", "x"], "Say what to erase"),
        (["--run", "", "--reason", "x"], "Say what to erase"),
        (["--containing", " e ", "--reason", "x"], "so short"),
        (["--containing", "Zoë", "--reason", "ZOË asked"], "would keep it for good"),
        (["--run", "deploy", "--reason", " "], "is empty"),
    ],
)
def test_bad_input_erases_nothing(stored, audit, arguments, words):
    code, _, err = audit("erase", *arguments, "--yes")
    assert code == 2 and words in err and "Erased" not in audit("verify").out


def test_prune_needs_keep(stored, audit):
    assert 'keep = "400d"' in audit("prune").err


@pytest.mark.parametrize("line", ["keep = 400", 'keep = "400"', 'keep = "18m"', 'keep = "1y"', 'kep = "9d"'])
def test_a_doubtful_keep_is_refused(line):
    with pytest.raises(SetupError, match="keep"):
        read_policy_file(f"[audit]\n{line}")


@pytest.mark.parametrize(
    ("text", "stored", "is_found"),
    [
        ("zoë müller", '{"a":"ZO\\u00cb\\n M\\u00dcLLER"}', True),
        ("Zoë", '{"a":"Zoe\\u0308"}', True),
        ("Zoë", '{"a":"{\\"b\\": \\"Zo\\\\u00eb\\"}"}', True),
        ("Zoë", '{"a":"\\\\\\\\u005aoë"}', True),
        ("王芳", '{"a":[null,true,{"\\u738b\\u82b3":1}]}', True),
        ("a😀b", '{"a":"a\\ud83d\\ude00b"}', True),
        ("C:\\new", '{"a":"C:\\\\new"}', True),
        ("4711", '{"a":{"order":4711}}', True),
        ("4711", '{"seq":4711,"at":1766004711.5,"id":"4711' + "a" * 28 + '"}', False),
        ("4711" + "a" * 28, '{"id":"4711' + "a" * 28 + '"}', True),
        ("person", '{"person":null}', False),
        ("100%", '{"a":"1000"}', False),
        ("Zoë", "damaged Zoë", True),
    ],
)
def test_what_counts_as_holding_a_text(text, stored, is_found):
    assert Selection(text=SearchText(text)).takes("run", 0, stored) == is_found


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_is_searched_in_the_usual_encodings(encoding):
    assert Selection(text=SearchText("müller")).is_in_file("Dear Müller,".encode(encoding))
