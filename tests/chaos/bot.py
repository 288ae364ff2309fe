"""`hilbot serve`, without the waits that would slow a run and test nothing."""

import sys

from hilbot.cli import main
from hilbot.core.timings import timings
from hilbot.core.webhooks import Webhook
from hilbot.store.dialects import Sqlite
from tests.chaos.processes import announce_start
from tests.chaos.sabotage import GUARDS


def shorten_webhook_waits() -> None:
    pause = Webhook.pause

    def brief_pause(*arguments, **options) -> float | None:
        return (seconds := pause(*arguments, **options)) and min(seconds / 5, 2)

    Webhook.pause = brief_pause
    timings.webhook_call /= 5


def skip_waits_for_the_disk() -> None:
    """Processes are killed and the machine never is, so what was written is kept either way."""
    connect = Sqlite.connect

    def connect_unsynced(dialect: Sqlite):
        connection = connect(dialect)
        connection.exec_driver_sql("PRAGMA synchronous=OFF")
        return connection

    Sqlite.connect = connect_unsynced


def let_threads_go_quiet() -> None:
    """A gap has the last hour's threads read back, which would be all of a run's, again and again."""
    timings.recent_thread /= 120


def hurry_tallies() -> None:
    """Their redraws keep a pace even with pacing off, at which a full run's would take an hour."""
    seconds, burst = timings.tally_pace
    timings.tally_pace = seconds / 30, burst
    timings.run_quiet /= 40
    timings.run_listing /= 40


if __name__ == "__main__":
    announce_start()
    skip_waits_for_the_disk()
    let_threads_go_quiet()
    hurry_tallies()
    shorten_webhook_waits()
    if sys.argv[1] in GUARDS:
        for patch in GUARDS[sys.argv.pop(1)]():
            patch.start()
    main()
