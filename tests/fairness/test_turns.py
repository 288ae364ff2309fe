"""The order in which threads get their turns, on SQLite and on PostgreSQL."""

import sqlite3
import time
from collections import Counter

import pytest

from hilbot.core.protocol import Run
from hilbot.store import outbox, rate_limits, runs, threads, turns
from hilbot.store.outbox import Item
from tests.harness import opened_store


class Queue:
    def __init__(self, tx):
        self.tx = tx

    def add(self, run, *kinds, asker="agent", channel="C1"):
        thread, _ = runs.thread_of(self.tx, asker, Run(id=run), channel)
        named = {"run": run, "asker": asker, "channel": channel}
        outbox.add(self.tx, thread.id, channel, *(Item(kind, payload=named) for kind in kinds))
        return thread.id

    def send(self, count, of="run", meanwhile=lambda number: None):
        """Make this many calls, of one row each, and say whose they were."""
        sent = []
        for number in range(count):
            meanwhile(number)
            turn = turns.next_turn(self.tx, now := time.time())
            item = outbox.due_in_thread(self.tx, turn.thread_id, turn.limit, now)[0]
            outbox.remove(self.tx, [item])
            turns.use(self.tx, turn, now)
            sent.append((item.payload | {"kind": f"{item.payload['run']} {item.kind}"})[of])
        return sent


@pytest.fixture
def scene(database_url):
    """Runs a function with a queue, in one transaction."""
    with opened_store(database_url) as store:
        store.migrate()
        yield lambda play: store.write(lambda tx: play(Queue(tx)))


def test_a_quiet_runs_card_goes_within_five_posts_whatever_waits(scene):
    def play(queue):
        for number in range(15):
            queue.add("other", "card", "card", "line", asker=f"other-{number}")
        queue.send(6)
        for number in range(15):
            queue.add(f"talks-{number}", *["remark"] * 12, "card")
            queue.add(f"asks-{number}", "card", "card", "card")
            queue.add(f"reminds-{number}", "chase")
        for number in range(6):  # It comes at each point of the round.
            queue.add(f"quiet-{number}", "tally", "remark", "card")
            assert f"quiet-{number} card" in queue.send(5, "kind")

    scene(play)


def test_an_asker_who_keeps_starting_runs_holds_up_no_other_and_starves_nothing(scene):
    def play(queue):
        def flood(number):
            for each in range(3):
                queue.add(f"flood-{time.time()}-{number}-{each}", "card", asker="flood")

        queue.add("old", "line", asker="flood")
        queue.add("first", "card", asker="flood")
        sent = queue.send(8, meanwhile=flood)
        queue.add("quiet", "card")
        assert "quiet" in queue.send(5, meanwhile=flood)
        assert {"old", "first"} <= set(sent)

    scene(play)


def test_a_backlog_is_shared_among_channels_then_askers_then_runs(scene):
    def play(queue):
        for number in range(10):
            queue.add(f"many-{number}", *["redraw"] * 10, asker="many")
        queue.add("single", *["redraw"] * 40, asker="single")
        queue.add("elsewhere", *["redraw"] * 60, channel="C2")
        queue.send(6)  # After which none of it is new.
        return Counter(queue.send(40))

    assert scene(play) == {"elsewhere": 20, "single": 10} | {f"many-{number}": 1 for number in range(10)}


def test_a_quiet_channels_redraw_goes_within_five_updates_while_many_others_are_busy(scene):
    def play(queue):
        def clicks(number):
            for channel in range(8):
                queue.add(f"busy-{number}", "redraw", channel=f"C{channel}")

        queue.send(3, meanwhile=clicks)
        queue.add("quiet", "redraw", channel="C9")
        assert "quiet" in queue.send(5, meanwhile=clicks)

    scene(play)


def test_failed_calls_do_not_use_up_a_new_cards_chance(scene):
    def play(queue):
        for number in range(10):
            queue.add(f"burst-{number}", "card")
        queue.add("quiet", "card")
        for _ in range(20):
            turns.use(queue.tx, turn := turns.next_turn(queue.tx, time.time()), time.time())
            turns.give_back(queue.tx, turn.limit)
        assert queue.send(1) == ["quiet"]

    scene(play)


def test_held_threads_and_used_up_limits_are_passed_over(scene):
    def play(queue):
        tx, later = queue.tx, time.time() + 60
        for number in range(20):
            threads.change(tx, queue.add(f"held-{number}", "card", "line"), busy_until=later)
        queue.add("limited", "card", channel="C0")
        rate_limits.pause(tx, "post:C0", later + 1)
        queue.add("free", "line")
        assert queue.send(1) == ["free"]
        assert turns.next_turn(tx, time.time()) is None
        assert outbox.next_chance(tx, time.time()) == later

    scene(play)


@pytest.mark.parametrize("others", [0, 10])
def test_a_delayed_post_is_passed_until_it_is_due(scene, others):
    def play(queue):
        tx, later = queue.tx, time.time() + 60
        outbox.add(tx, thread_id := queue.add("run"), "C1", Item("card", not_before=later))
        queue.add("run", "remark")
        queue.add("other", *["line"] * others)
        assert "run remark" in queue.send(1 + others, "kind")
        assert turns.next_turn(tx, time.time()) is None
        assert outbox.next_chance(tx, time.time()) == later
        assert turns.next_turn(tx, later).thread_id == thread_id

    scene(play)


def test_a_turn_costs_no_more_with_twenty_times_the_rows(tmp_path):
    """Counted in steps of SQLite's virtual machine, which no other load changes."""

    def steps(tx):
        counted, driver = [], tx.connection.connection.driver_connection
        assert isinstance(driver, sqlite3.Connection)
        driver.set_progress_handler(lambda: counted.append(1), 100)
        Queue(tx).send(12)
        outbox.next_chance(tx, time.time())
        outbox.has_post_in_flight(tx, "C1")
        driver.set_progress_handler(None, 0)
        return len(counted)

    def fill(tx, count):
        tx.connection.exec_driver_sql(
            f"WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) "
            "INSERT INTO hilbot_outbox (thread_id, kind, payload, bucket, queued_at, channel, asker, lane) "
            "SELECT thread_id, kind, payload, bucket, queued_at, channel, asker, lane FROM n, hilbot_outbox"
        )

    with opened_store(f"sqlite:///{tmp_path / 'hilbot.db'}") as store:
        store.migrate()
        for channel in ("C0", "C1"):
            store.write(
                lambda tx, c=channel: Queue(tx).add("run", "card", "card", "line", "redraw", channel=c)
            )
        store.write(lambda tx: rate_limits.pause(tx, "post:C0", time.time() + 3600))
        store.write(lambda tx: fill(tx, 199))
        few = store.write(steps)
        store.write(lambda tx: fill(tx, 19))
        assert store.write(steps) < 1.5 * few
