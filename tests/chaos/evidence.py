"""What the checker judges: plain records from the people, the agents, the sandbox and the database."""

from dataclasses import dataclass, field
from functools import cached_property

OPERATOR = "operator"  # In place of a person's id.

# After this long with no sign that an action counted, a person tries again.
PATIENCE_SECONDS = 60


@dataclass
class Row:
    """A call on a shared card."""

    number: int
    label: str
    waits: bool = False


@dataclass
class Terms:
    """What a person chose for a grant. They always leave `invoice` free, and all else pinned."""

    seconds: int
    uses: int | None


@dataclass
class Act:
    """A click, dialog or typed reply, as the person and the sandbox saw it.

    A press on a shared card is one of these for each row that it was meant for.
    """

    person: str
    request: str
    wish: str
    typed: bool
    began: float
    guest: bool = False
    acknowledged: float | None = None
    notices: list[str] = field(default_factory=list)
    row: Row | None = None  # All that the person knew of `request`, which is looked up at the end.
    terms: Terms | None = None
    entered: str | dict | None = None  # A note, or the arguments that an edit changed.
    revision: int = 1  # The latest that the person can have seen.


@dataclass
class Delivery:
    """One arrival at a webhook's endpoint."""

    feed: str
    id: str
    at: float
    signed: bool
    taken: bool  # Whether it was answered with 2xx.
    facts: dict


@dataclass
class Erasure:
    """What an operator asked to have erased, and what the command last said."""

    run: str
    jobs: list[int]
    began: float
    code: int | None = None
    output: str = ""

    @property
    def is_finished(self) -> bool:
        """Exit code 1 is also for requests that have to stay, which another try would not change."""
        troubles = ("Slack was not", "Could not", "Traceback")
        return self.code in (0, 1) and not any(words in self.output for words in troubles)


@dataclass
class CardMark:
    request: str
    revision: int  # 0 on a shared card, whose `request` is its first call.
    version: int


@dataclass
class Post:
    """One of the bot's messages, as the sandbox shows it at the end."""

    thread: str
    text: str
    buttons: list[str] = field(default_factory=list)
    card: CardMark | None = None
    records: list[tuple[int, str]] = field(default_factory=list)  # The number and hash of each audit line.
    rows: list[Row] = field(default_factory=list)
    at: float = 0


@dataclass
class Evidence:
    jobs: list
    acts: list[Act]
    journal: list[dict]
    posts: list[Post]
    requests: dict[str, dict]
    events: list[dict]
    outbox: int
    verifications: dict[str, tuple[int, str]]  # Each command's exit code and output.
    mishaps: list[str]  # Crashes, tracebacks and stalls.
    injected: dict[str, int]
    steering: list[Act] = field(default_factory=list)  # What was done to a run, by one of its requests.
    deliveries: list[Delivery] = field(default_factory=list)
    erasures: list[Erasure] = field(default_factory=list)
    traces: dict[int, list[str]] = field(default_factory=dict)  # Where each erased job is still named.
    asked_again: dict[str, str] = field(default_factory=dict)  # What each erased request's key now gives.
    guarded_runs: set[str] = field(default_factory=set)  # Those that know who decided their erased requests.
    rejections: set[str] = field(default_factory=set)  # The requests that keep grants from their calls.
    fault_log: list[tuple[float, str]] = field(default_factory=list)
    skipped: list[int] = field(default_factory=list)  # Jobs that were not begun in the time allowed.

    def request_in(self, row: Row) -> str:
        """The id of the request that a row shows, or "" if there is none."""
        return self._by_row.get((row.number, row.label), "")

    @cached_property
    def _by_row(self) -> dict[tuple, str]:
        return {
            (request["number"], request["content"].get("arguments", {}).get("invoice")): name
            for name, request in self.requests.items()
        }


def turns_away(notice: str) -> bool:
    """Whether this is a refusal or an apology, after which the person knows to try again."""
    return "was refused" in notice or "nothing was decided" in notice.lower()
