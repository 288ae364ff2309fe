"""The tables as they are today. Change them only together with a migration."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    event,
    text,
)

metadata = MetaData()


@event.listens_for(metadata, "before_create")
def _make_indexes_partial(_: MetaData, connection: Connection, **__: object) -> None:
    """`postgresql_where` would load that dialect, which is 2 MiB, into every bot on SQLite."""
    for table in metadata.tables.values():
        for index in table.indexes:
            if where := index.info.get("where"):
                index.dialect_options[connection.dialect.name]["where"] = text(where)


# SQLite numbers rows by itself only for a plain INTEGER key.
Serial = BigInteger().with_variant(Integer, "sqlite")

# Named values about the database itself. `slack_app` is the Slack app that it belongs to,
# and `last_gap` names the latest time that events may have been missed.
facts = Table(
    "hilbot_facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

threads = Table(
    "hilbot_threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("ts", Text),  # Null until the root is posted, and replaced if the root is deleted.
    Column("cards", Integer, nullable=False),
    Column("cursor", Text),  # Replies up to here have been read back.
    Column("gap", Double),  # Set when events may have been missed.
    Column("active_at", Double, nullable=False),
    Column("claim", Text),  # The sender that holds the thread, until `busy_until`.
    Column("busy_until", Double, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("broken", Boolean, nullable=False),  # Slack refuses posts until someone fixes the channel.
    Column("read_failed_at", Double),  # Set while its last read-back has failed.
    Column("last_gap", Text),  # The latest gap that it was marked for, or that came before it began.
    Index("hilbot_threads_by_ts", "channel", "ts"),
    Index("hilbot_threads_by_gap", "gap"),
    Index("hilbot_threads_by_busy", "busy_until"),
)

runs = Table(
    "hilbot_runs",
    metadata,
    Column("asker", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("title", Text),
    Column("requester", Text),
    Column("started_at", Double),
    Column("deciders", Text),  # Of its erased requests, as JSON. They still say who may steer it.
    Column("by_policy", Boolean),  # A policy's `ask_in` chose this channel, and the agent did not.
    Index("hilbot_runs_by_thread", "thread_id"),
)

# `state` is the whole request as JSON. The other columns repeat parts of it for look-ups.
requests = Table(
    "hilbot_requests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asker", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("key", Text),
    Column("thread_id", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("closed", Double),
    Column("due_at", Double),
    Column("lease", Text),  # Set while the request is open and depends on its asker being alive.
    Column("change", BigInteger, nullable=False),  # Rises in commit order, so waiters can keep a cursor.
    Column("state", Text, nullable=False),
    Column("opened_at", Double),
    Column("deadline", Double),
    Column("unused", Boolean),  # True for an approval that awaits its claim, and otherwise null.
    Column("audience", Text),  # Whom it waits for, as JSON. Set while it is open and its card is in Slack.
    Index("hilbot_requests_by_key", "asker", "run_id", "key", unique=True),
    Index("hilbot_requests_by_thread", "thread_id", "number", unique=True),
    Index("hilbot_requests_by_closed", "closed", "asker"),
    Index("hilbot_requests_by_age", "closed", "opened_at", info={"where": "closed IS NULL"}),
    Index("hilbot_requests_by_unused", "unused", info={"where": "unused IS NOT NULL"}),
    Index("hilbot_requests_by_due", "due_at", info={"where": "due_at IS NOT NULL"}),
    Index("hilbot_requests_by_lease", "lease", info={"where": "lease IS NOT NULL"}),
    Index("hilbot_requests_by_change", "change"),
)

# The content of large requests, which their `state` then lacks.
contents = Table(
    "hilbot_contents",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("content", Text, nullable=False),
)

# Slack calls that are still to be made.
outbox = Table(
    "hilbot_outbox",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("request_id", Text),
    Column("payload", Text, nullable=False),
    Column("bucket", Text, nullable=False),  # The rate limit that it spends.
    Column("tag", Text),  # Given at the first attempt. Rows that go out as one message share it.
    Column("tried_at", Double),  # Set while an attempt may have reached Slack.
    Column("queued_at", Double, nullable=False),
    Column("not_before", Double, nullable=False, server_default="0"),
    # By these three and the thread, `turns` shares out the rate limit.
    Column("channel", Text, nullable=False, server_default="-"),
    Column("asker", Text, nullable=False, server_default="-"),
    Column("lane", Integer, nullable=False, server_default="0"),
    Index("hilbot_outbox_by_thread", "thread_id", "id"),
    Index("hilbot_outbox_by_turn", "bucket", "channel", "asker", "lane", "thread_id"),
    Index("hilbot_outbox_by_lane", "bucket", "lane", "queued_at"),
    Index("hilbot_outbox_quiet", "bucket", "asker", "queued_at", info={"where": "lane = 2"}),
    Index("hilbot_outbox_by_not_before", "not_before"),
    Index("hilbot_outbox_by_tag", "tag"),
    sqlite_autoincrement=True,
)

# Whose turn it last was in each rate limit, as JSON. Losing a row loses only a place in a round.
turns = Table(
    "hilbot_turns",
    metadata,
    Column("name", Text, primary_key=True),
    Column("state", Text, nullable=False),
)

# The bot's own messages, so that a second one with the same tag is known to be a duplicate.
posts = Table(
    "hilbot_posts",
    metadata,
    Column("tag", Text, primary_key=True),
    Column("thread_id", Text, nullable=False),
    Column("ts", Text, nullable=False),
)

# The messages in Slack that have been handled, so that a repeat does nothing. `source` is the channel.
inbox = Table(
    "hilbot_inbox",
    metadata,
    Column("source", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("request_id", Text),
)

# `audit_rows` says how a record is laid out in its row.
audit = Table(
    "hilbot_audit",
    metadata,
    Column("seq", Serial, primary_key=True, autoincrement=False),
    Column("at", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("person_id", Text),
    Column("request_id", Text),
    Column("action", Text),
    Column("asker", Text),
    Column("salt", LargeBinary),  # Null once the record is erased.
    Column("digest", LargeBinary, nullable=False),
    Column("previous", LargeBinary, nullable=False),
    Column("hash", LargeBinary, nullable=False),
    # Where its line is in Slack. These come later, so they are outside the hash.
    Column("thread_ts", Text),
    Column("message_ts", Text),
    Column("permalink", Text),
    Column("rest", Text, nullable=False),  # Last, so that SQLite need not read through it for another column.
    Index("hilbot_audit_by_run", "run_id", "seq"),
    Index("hilbot_audit_by_request", "request_id", info={"where": "request_id IS NOT NULL"}),
    Index("hilbot_audit_by_action", "action", "seq", info={"where": "action IS NOT NULL"}),
    Index("hilbot_audit_by_asker", "asker", "seq", info={"where": "asker IS NOT NULL"}),
    Index("hilbot_audit_erased", "seq", info={"where": "salt IS NULL"}),
)

leases = Table(
    "hilbot_leases",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)

tokens = Table(
    "hilbot_tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asker", Text, nullable=False),
    Column("hash", Text, nullable=False),
    Column("channels", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
    Column("person", Text),  # The member for whom a personal token acts.
    Index("hilbot_tokens_by_hash", "hash", unique=True),
)

# When each rate limit next allows a call, shared by all processes.
paces = Table(
    "hilbot_paces",
    metadata,
    Column("bucket", Text, primary_key=True),
    Column("next_at", Double, nullable=False),
)

# The latest stop of each scope, in which "" stands for all. Once lifted, it still voids approvals.
stops = Table(
    "hilbot_stops",
    metadata,
    Column("asker", Text, primary_key=True),
    Column("run_id", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),  # Its audit record.
    Column("state", Text, nullable=False),
    Column("unfinished", Boolean),  # True while it has open requests left to end, and otherwise null.
    Index("hilbot_stops_unfinished", "unfinished"),
)

# What people have told a run.
notes = Table(
    "hilbot_notes",
    metadata,
    Column("seq", BigInteger, primary_key=True, autoincrement=False),  # Its audit record.
    Column("asker", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("text", Text, nullable=False),  # As a JSON string, since PostgreSQL's text cannot hold NUL.
    Column("given_to", Text),  # The id of the check or the request that carried it.
    Index("hilbot_notes_by_run", "asker", "run_id"),
)

# Counts of the calls that were decided with no card. `state` is the whole tally as JSON.
tallies = Table(
    "hilbot_tallies",
    metadata,
    Column("id", Text, primary_key=True),
    Column("state", Text, nullable=False),
)

# Calls with no card that the tally's thread has yet to list as they now stand.
unlisted = Table(
    "hilbot_unlisted",
    metadata,
    Column("request_id", Text, primary_key=True),
    Column("tally_id", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("hilbot_unlisted_by_tally", "tally_id", "at"),
)

# The bytes of attached files. All else refers to them by hash, so they can be erased by run.
files = Table(
    "hilbot_files",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("asker", Text, primary_key=True),
    Column("sha256", Text, primary_key=True),
    Column("stored_at", Double, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# The requests that people rejected, until they approve the same call. `call` is a hash of it and its run.
rejections = Table(
    "hilbot_rejections",
    metadata,
    Column("call", Text, primary_key=True),
    Column("request_id", Text, primary_key=True),
    Column("at", Double, nullable=False),
)

# How far each webhook and audit channel has followed the audit chain.
cursors = Table(
    "hilbot_cursors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),  # Records up to here have been queued or passed over.
)

webhooks = Table(
    "hilbot_webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("claim", Text),  # The sender that holds it, until `busy_until`.
    Column("busy_until", Double, nullable=False),
    Column("last_error", Text),  # Null while it takes its messages.
    Column("dropped", Integer, nullable=False),
)

webhook_outbox = Table(
    "hilbot_webhook_outbox",
    metadata,
    Column("webhook", Text, primary_key=True),
    Column("seq", BigInteger, primary_key=True),
    Column("payload", Text),  # Null if the message is the audit record itself.
    Column("queued_at", Double, nullable=False),
    Column("next_at", Double, nullable=False),
    Column("failures", Integer, nullable=False),
    Index("hilbot_webhook_outbox_by_due", "webhook", "next_at", "seq"),
)

# What people have allowed for a while. `state` is the whole grant as JSON.
grants = Table(
    "hilbot_grants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("request_id", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("due_at", Double),  # When it expires. Null once it has ended.
    Column("state", Text, nullable=False),
    Index("hilbot_grants_by_request", "request_id"),
    Index("hilbot_grants_by_run", "run_id", "asker"),
    Index("hilbot_grants_by_due", "due_at"),
)

# What rules and grants have taken from budgets. The first three columns are hashes.
charges = Table(
    "hilbot_charges",
    metadata,
    Column("request", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("budget", Text, nullable=False),
    Column("amount", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("hilbot_charges_by_key", "key", "at"),
    Index("hilbot_charges_by_budget", "budget", "at"),
)

# The sum of each key's charges, if it is not 0.
budget_totals = Table(
    "hilbot_budget_totals",
    metadata,
    Column("key", Text, primary_key=True),
    Column("total", Text, nullable=False),
)

# Hashes of the keys and ids of erased requests, so that none of them releases a call again.
erased_names = Table(
    "hilbot_erased_names",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("pruned", Boolean, nullable=False),  # By age, which leaves its card in Slack.
)

# The ids that agents gave their lines, so that a retried call posts nothing new.
agent_posts = Table(
    "hilbot_agent_posts",
    metadata,
    Column("asker", Text, primary_key=True),
    Column("id", Text, primary_key=True),
)

# The files that have been queued to go with a message, so that drawing it again does not queue them again.
queued_files = Table("hilbot_queued_files", metadata, Column("name", Text, primary_key=True))

# The roots that threads have moved away from. An erasure must still find what stays under them.
left_roots = Table(
    "hilbot_left_roots",
    metadata,
    Column("thread_id", Text, primary_key=True),
    Column("ts", Text, primary_key=True),
)

# No approval holds of what an asker asked up to audit record `seq`.
cut_offs = Table(
    "hilbot_cut_offs",
    metadata,
    Column("asker", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
)

# The page of App Home that each person last asked for, and when.
home_viewers = Table(
    "hilbot_home_viewers",
    metadata,
    Column("person_id", Text, primary_key=True),
    Column("page", Integer, nullable=False),
    Column("at", Double, nullable=False),
)

# The servers that share the database, so that each can tell if another has different rules.
servers = Table(
    "hilbot_servers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("process", Text, nullable=False),
    Column("rules", Text, nullable=False),
    Column("until", Double, nullable=False),
)
