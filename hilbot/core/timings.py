"""How long the bot waits and remembers. These are no settings: only tests change them."""

from dataclasses import dataclass


@dataclass(slots=True)
class Timings:
    """In seconds. A pace is the seconds between calls, and how many may come in a burst."""

    # Jobs. See `bot/scheduler.py`.
    idle: float = 5.0  # A job's longest sleep, in case a wake-up is lost.
    feed_poll: float = 2.0  # The same for waking agents.
    tick: float = 0.2  # Between looks at deadlines, and at webhooks.
    audit_channel: float = 1.0  # Decisions that come this close together share a message.
    revocation: float = 0.25  # Between looks for revoked tokens.
    prune_check: float = 60.0  # Also the wait after a start, which spares a short-lived agent the work.

    # Slack's sockets and events.
    lock_beat: float = 0.5
    lock_stalled: float = 3.0
    pong: float = 1.5  # A click on the next socket waits for it, and has 3 seconds in all.
    steady_socket: float = 5.0  # A socket that ends sooner counts as a failure to connect.
    echo: float = 5.0  # For the event of the bot's own post.
    echo_check: float = 1.0
    missing_events_poll: float = 5.0  # The least time between rounds of reading every thread back.
    recent_thread: float = 3600.0  # A thread that was active this lately is read back after a gap.

    # Slack's Web API.
    directory: float = 30.0  # How long a look-up is kept.
    file_share: float = 20.0  # After which a file counts as never shared.
    first_file_look: float = 2.0  # The event usually comes sooner, and costs no read.
    merging: float = 0.1  # Of processor time for one merged message. Clicks wait meanwhile.
    tally_pace: tuple[float, int] = (3.0, 3)  # For all together, so that they leave room for cards' updates.
    run_quiet: float = 40.0  # Without an automatic call, after which the run's thread lists them.
    run_listing: float = 300.0  # Between lists, for a run that never goes quiet.
    read_pace: tuple[float, int] = (2.0, 10)
    # A redraw may look the person up and list their channels, which Slack allows 50 times a minute. This
    # leaves room for clicks, and is well within the 100 of views.publish.
    home_pace: tuple[float, int] = (2.0, 5)

    # People and agents.
    lull: float = 600.0  # With no card or answer for this long, nobody is watching a coding agent's thread.
    reading: float = 1.0  # Nobody has read a card that is younger than this.
    just_decided: float = 5.0  # Slack may take a few seconds to deliver a second tap.
    following: float = 1.0  # Between the looks of `hilbot runs --follow`.
    collecting: float = 1.0  # Before an erasure, for a waiting agent to be given a fresh decision.

    # HTTP.
    first_request: float = 10.0  # For a connection with no token to send a request.
    crowded_first_request: float = 5.0  # Thousands of agents that connect together can be this slow.
    webhook_call: float = 15.0


timings = Timings()
