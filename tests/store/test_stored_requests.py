"""How a request is stored, and how the rows of earlier releases are rewritten."""

import json

import pytest
from sqlalchemy import text

from hilbot.core.access import Audience
from hilbot.core.effects import Effects
from hilbot.core.kinds import Approval
from hilbot.core.policy import Policy
from hilbot.core.request import Card, Request, Vote
from hilbot.core.results import CommandEntry, Ending, Use
from hilbot.store import requests
from tests.core.scene import ANN, shown
from tests.harness import opened_store
from tests.store.released.history import sql
from tests.store.test_released import CONTROLS, DUMPS, on_each, restored  # noqa: F401

FORMAT_1 = [dump for dump in DUMPS if dump.name.startswith("format-1.")]


def migrated(read):
    with opened_store() as store:
        store.migrate()
        return store.read(read)


def test_defaults_are_not_stored(database_url):
    request = shown(Approval(action="drop"), Policy(quorum=2))
    with opened_store(database_url) as store:
        store.migrate()
        store.write(lambda tx: requests.add(tx, request))
        state = json.loads(store.read(lambda tx: tx.run(text("SELECT state FROM hilbot_requests")).scalar()))

        assert store.read(requests.all_open) == [request]
    assert state["policies"] == [{"quorum": 2}] and "votes" not in state
    assert state["content"] == {"kind": "approval", "action": "drop"}


def test_a_default_that_stored_rows_rely_on_changes_only_with_a_migration():
    models = Request, Card, Vote, Ending, Use, CommandEntry, Approval, Effects
    optional = {n: f for model in models for n, f in model.model_fields.items() if not f.is_required()}
    defaults = {name: field.get_default(call_default_factory=True) for name, field in optional.items()}

    assert {name: value for name, value in defaults.items() if value} == {
        "policies": [Policy()],
        "revision": 1,
        "version": 1,
        "card": Card(),
        "status": "queued",
        "kind": "approval",
    }
    assert Use(token="t").status == "claimed"
    assert {name: value for name, value in vars(Policy()).items() if value} == {"quorum": 1}


@on_each([*DUMPS, *CONTROLS])
def test_the_new_columns_say_what_the_requests_say(restored):  # noqa: F811
    before = {id: json.loads(state) for id, state in sql("SELECT id, state FROM hilbot_requests")}

    found = migrated(lambda tx: requests.among(tx, list(before)))

    assert {each.id: each.card.ts for each in found} == {id: old["card_ts"] for id, old in before.items()}
    assert set(map(tuple, sql("SELECT id, opened_at, deadline, unused FROM hilbot_requests"))) == {
        (each.id, each.opened_at, each.deadline, each.awaits_claim or None) for each in found
    }
    listed = {Audience.of(each) for each in found if each.is_open and each.card.first_shown}
    assert {queue.audience for queue in migrated(requests.queues)} == listed


@on_each(FORMAT_1)
@pytest.mark.parametrize(("revision", "credited"), [(2, ANN.who), (3, None)])
def test_an_edit_that_the_first_release_stored_is_credited_only_if_it_was_the_only_one(
    restored,  # noqa: F811
    revision,
    credited,
):
    [(request_id, state)] = sql("SELECT id, state FROM hilbot_requests ORDER BY id LIMIT 1")
    edited = json.loads(state) | {
        "patch": {"days": 2},
        "edited_by": ANN.who.model_dump(),
        "revision": revision,
    }
    sql(f"UPDATE hilbot_requests SET state = {literal(edited)} WHERE id = '{request_id}' RETURNING id")

    request = migrated(lambda tx: requests.get(tx, request_id))

    assert [(edit.by, edit.patch) for edit in request.edits] == [(credited, {"days": 2})]


@on_each(FORMAT_1)
def test_an_unsent_redraw_of_an_earlier_output_keeps_its_card(restored):  # noqa: F811
    [(state,)] = sql("SELECT state FROM hilbot_requests ORDER BY id LIMIT 1")
    payload = {"superseded": json.loads(state) | {"card_ts": "12.34"}}
    [(row_id,), *_] = sql(
        f"UPDATE hilbot_outbox SET kind = 'redraw', payload = {literal(payload)} RETURNING id"
    )

    stored = migrated(
        lambda tx: tx.run(text(f"SELECT payload FROM hilbot_outbox WHERE id = {row_id}")).scalar()
    )

    assert Request.model_validate(json.loads(stored)["superseded"]).card.ts == "12.34"


@on_each(FORMAT_1)
def test_what_was_kept_under_a_prefix_moves_to_its_own_table(restored):  # noqa: F811
    sql("INSERT INTO hilbot_facts VALUES ('cut_off:bot', '7'), ('home_viewer:U1', '[2, 5.5]') RETURNING name")
    rows = "('agent:bot', 'post-1'), ('file', 'line 999'), ('left by t1', '1.5')"
    sql(f"INSERT INTO hilbot_inbox (source, id) VALUES {rows} RETURNING id")

    migrated(requests.count_open)

    assert sql("SELECT * FROM hilbot_cut_offs") == [("bot", 7)]
    assert sql("SELECT * FROM hilbot_home_viewers") == [("U1", 2, 5.5)]
    assert sql("SELECT * FROM hilbot_left_roots") == [("t1", "1.5")]
    assert ("bot", "post-1") in sql("SELECT * FROM hilbot_agent_posts")
    assert ("line 999",) in sql("SELECT * FROM hilbot_queued_files")
    assert sql("SELECT * FROM hilbot_inbox WHERE source NOT LIKE 'C%'") == []


def literal(value):
    return "'" + json.dumps(value).replace("'", "''").replace(":", "\\:") + "'"
