from contextlib import closing

from sqlalchemy import insert

from hilbot.store import schema, threads
from hilbot.store.store import Store


def test_looking_for_a_thread_to_read_back_does_not_go_through_the_open_requests(tmp_path):
    def fill(tx):
        for number in range(300):
            name = threads.add(tx, "C1", f"{number}.1").id
            names = dict.fromkeys(["id", "asker", "run_id", "thread_id"], name)
            tx.run(insert(schema.requests), number=1, change=0, state="{}", **names)
        threads.change(tx, name, gap=1.0)
        return name

    def look(tx):
        tx.connection.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
        return threads.busiest_with_gap(tx).id

    steps = []
    with closing(Store(f"sqlite:///{tmp_path / 'hilbot.db'}")) as store:
        store.migrate()
        with_gap = store.write(fill)

        assert store.read(look) == with_gap and len(steps) < 300
