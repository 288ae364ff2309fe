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

    # Slack's Web API.
    directory: float = 30.0  # How long a look-up is kept.
    read_pace: tuple[float, int] = (2.0, 10)
    # A redraw may look the person up and list their channels, which Slack allows 50 times a minute. This
    # leaves room for clicks, and is well within the 100 of views.publish.
    home_pace: tuple[float, int] = (2.0, 5)

    # HTTP.
    first_request: float = 10.0  # For a connection with no token to send a request.
    webhook_call: float = 15.0


timings = Timings()
