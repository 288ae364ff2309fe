"""Rows that were waiting in a released outbox go on waiting as long, and are then sent."""

import pytest

from hilbot.store import outbox
from tests.harness import opened_store
from tests.store.released.history import sql
from tests.store.test_released import FOLDER, on_each, restored  # noqa: F401


@on_each(sorted(FOLDER.glob("controls-12.*")))
@pytest.mark.usefixtures("restored")
def test_waits_move_from_the_rate_limits_to_their_rows():
    for kind, bucket in [("card", "held:a"), ("batch", "held:hurried"), ("file", "share:file:F1")]:
        sql(
            "INSERT INTO hilbot_outbox (thread_id, kind, payload, bucket, rank, queued_at, channel) "
            f"VALUES ('t', '{kind}', '{{}}', '{bucket}', 7, 7, 'C1') RETURNING 1"
        )
    sql("INSERT INTO hilbot_paces VALUES ('held:a', 100), ('share:file:F1', 200) RETURNING 1")

    with opened_store() as store:
        store.migrate()

        def due(limit, now):
            return [item.kind for item in store.read(lambda tx: outbox.due_in_thread(tx, "t", limit, now))]

        assert (due("post:C1", 99), due("post:C1", 100)) == (["batch"], ["card", "batch"])
        assert (due(outbox.LOOKS, 199), due(outbox.LOOKS, 200)) == ([], ["file"])
        assert store.read(outbox.waiting_since) == 7
    assert not sql("SELECT bucket FROM hilbot_paces WHERE next_at <= 200")
