"""A request as it is stored. Cards are drawn from this and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from ..effects import Effect
from .effects import Finding
from .files import FileInfo
from .kinds import Content
from .kinds.approval import Approval
from .kinds.supervision import Supervision
from .people import Who
from .policy import Policy
from .protocol import RequestState
from .repeats import Repeat
from .results import CommandEntry, Ending, Use

LOCAL_ASKER = "local"  # Who asks, when the bot runs in the agent's own process.
SAMPLE_PREFIX = "sample."  # On the ids of the live check's samples. No real id has a dot.
NO_CARD = 0  # The number of a request that was decided as it opened.


def quorum_of(policies: Sequence[Policy], content: Content) -> int:
    return max(policy.quorum for policy in policies) if content.takes_votes else 1


CardState = Literal["open", "closed", "wait"]  # "wait" has no Approve button yet.


@dataclass(frozen=True)
class CardMark:
    """What a card in Slack says that it shows."""

    request_id: str
    revision: int
    version: int
    state: CardState


class Vote(BaseModel):
    by: Who
    choice: str | None = None
    note: str | None = None


class HeldReply(BaseModel):
    """A typed reply that decides nothing until its writer says what it meant."""

    id: str
    by: str
    words: str


class Edit(BaseModel):
    by: Who | None
    patch: dict[str, JsonValue]


class FirstCard(BaseModel):
    """A review's first card, once a retry has replaced it. It is the only one that the channel shows."""

    output: str
    ts: str | None


class SharedCard(BaseModel):
    """Kept by the first of the calls that share a card."""

    request_ids: list[str]  # Of the others.
    ts: str | None = None


class Card(BaseModel):
    """Where a request is in Slack, and how much of it people can read there."""

    ts: str | None = None
    permalink: str | None = None
    # These two are on Slack's clock, as they are compared with the times of replies.
    first_shown: float | None = None
    revision_shown: float | None = None  # Null until this revision can be read in full.

    attached_revision: int = 0  # The revision whose full text is in the thread as a file.
    shown_attachments: list[int] = Field(default_factory=list)  # Positions in the request's `attachments`.
    # Which of those files each message shows, by its `ts`.
    file_messages: dict[str, str] = Field(default_factory=dict)
    lost_revision: int = 0  # The revision whose full text has left the thread, until it is back.
    outdated_version: int = 0  # Cards up to this version were drawn before a file left the thread.

    first: FirstCard | None = None
    gathers: bool = False  # It is held back a moment, so that other calls can join it.
    batch_id: str | None = None  # While it is a row on a shared card, the id of that card's first call.
    shared: SharedCard | None = None


class Origin(BaseModel):
    """The run's own thread, for a request whose card is in a policy's `ask_in`."""

    channel: str
    channel_name: str | None = None
    thread_id: str
    link: str | None = None  # To the line there that announces the card.


class Request(BaseModel):
    """What is asked, and what was decided. Defaults are not stored, so changing one takes a migration.

    Empty lists and dicts come from factories, as pydantic would make a deep copy of each for every request.
    """

    id: str
    asker: str
    run_id: str
    title: str | None = None
    requester: str | None = None
    personal: bool = False  # It came with the requester's personal token.
    key: str | None = None
    fingerprint: str = ""
    real_digest: str | None = None  # Stands for the fingerprint before masking, if that differs.
    # The real forms of masked values that the agent may get back.
    sealed: dict[str, str] = Field(default_factory=dict)
    leases: list[str] = Field(default_factory=list)

    channel: str
    channel_name: str | None = None
    thread_id: str
    origin: Origin | None = None
    number: int  # The card's number in its thread.
    content: Content
    is_masked: bool = False  # Its content was masked before it was stored. Up to 0.2.0, not all of it was.
    attachments: list[FileInfo] = Field(default_factory=list)  # The agent's.
    accepts_files: bool = False
    warning: str | None = None  # The bot's own caution, such as "this may already have run".
    # The caller's and the operator's, with names turned into ids. A person must satisfy every one.
    policies: list[Policy] = Field(default_factory=[Policy()].copy)
    # Of the operator's, which come first in `policies`.
    policy_names: list[str] = Field(default_factory=list)
    deputies: list[str] = Field(default_factory=list)  # Those whom an operator has added to `policies`.
    repeat: Repeat | None = None  # That people rejected this call earlier in the run.
    doubt: str | None = None  # That a `deny` rule could not be checked.
    # What a coding agent's call does that no rule allows.
    uncovered: list[Finding] = Field(default_factory=list)
    # The effects that one press would allow for a while.
    grantable: list[Effect] = Field(default_factory=list)
    over_budget: str | None = None  # Why a budget kept a rule or a grant from allowing it.
    rules: str | None = None  # A hash of the operator's file that it opened under.

    revision: int = 1  # Grows when what is being decided changes: an edit, or a supervisor's new output.
    version: int = 1  # Grows with any change.
    opened_at: float
    opened_seq: int = 0  # The audit record of its opening.
    recorded_revision: int = 0  # Of large content, the latest that the audit chain holds.
    timeout: float | None = None
    deadline: float | None = None
    reminded_at: float | None = None
    escalated: list[int] = Field(default_factory=list)  # Positions in `policies`.

    votes: list[Vote] = Field(default_factory=list)
    held: list[HeldReply] = Field(default_factory=list)
    patch: dict[str, JsonValue] = Field(default_factory=dict)
    edits: list[Edit] = Field(default_factory=list)
    refused: list[str] = Field(default_factory=list)  # People whose first refusal has been posted.
    commands: list[CommandEntry] = Field(default_factory=list)
    # The files that came with each person's vote, by their id.
    received: dict[str, list[FileInfo]] = Field(default_factory=dict)
    # The starts of the last few that retries replaced, oldest first.
    earlier_outputs: list[str] = Field(default_factory=list)
    ending: Ending | None = None
    takes_notes: bool = False  # Its ending is still to be given the run's notes.
    # With no card, the policies that one would have had. They say who may stop.
    would_ask: list[Policy] = Field(default_factory=list)
    use: Use | None = None
    retried_as: str | None = None  # The request that took its key, to ask about the same call again.
    claim_grace: float | None = None  # Seconds in which a live agent claims an approval, if it ever does.
    unclaimed: bool = False  # That time has passed.
    not_accepted: str | None = None  # Why the agent's model refused a form's submission.
    secrets_removed: bool = False  # The agent is done with this form, so its key replays nothing.
    closed: float | None = None  # On Slack's clock, as it is compared with the times of replies.

    card: Card = Field(default_factory=Card)

    @property
    def is_open(self) -> bool:
        return self.ending is None

    @property
    def is_unused(self) -> bool:
        """Whether it is an approval that nobody has claimed."""
        return self.ending is not None and self.ending.outcome == "approved" and self.use is None

    def is_claimed_by(self, token: str | None) -> bool:
        return self.use is not None and self.use.token == token

    @property
    def awaits_claim(self) -> bool:
        """Whether its call is also known not to have run. Without a promised claim, nobody can know."""
        return self.is_unused and self.claim_grace is not None

    @property
    def run_channel(self) -> str:
        """The channel that the agent chose. Rules and a token's limits go by it, wherever the card is."""
        return (self.origin or self).channel

    @property
    def has_card(self) -> bool:
        return self.number != NO_CARD

    @property
    def awaits_attachments(self) -> bool:
        """Whether it cannot be approved yet, as Slack has yet to show one of the agent's files."""
        return self.content.must_be_read_in_full and len(self.card.shown_attachments) < len(self.attachments)

    @property
    def awaits_lost_text(self) -> bool:
        """Whether it cannot be approved for now, even by a button that is still on somebody's screen."""
        return self.content.must_be_read_in_full and self.card.lost_revision == self.revision

    def was_shown_by(self, at: float) -> bool:
        """Whether a reply that was typed then could have been written with this revision in view."""
        return self.card.revision_shown is not None and self.card.revision_shown < at

    @property
    def quorum(self) -> int:
        return quorum_of(self.policies, self.content)

    @property
    def has_split_vote(self) -> bool:
        return len({vote.choice for vote in self.votes}) > 1

    @property
    def confirm(self) -> bool:
        return any(policy.confirm for policy in self.policies)

    @property
    def arguments(self) -> dict[str, JsonValue]:
        """An approval's arguments as they now stand, so after any edit."""
        return {**self.content.arguments, **self.patch} if isinstance(self.content, Approval) else {}

    @property
    def waiting_commands(self) -> list[CommandEntry]:
        return [command for command in self.commands if command.status != "done"]

    def edit(self, by: Who, patch: dict[str, JsonValue]) -> None:
        self.edits = [*self.edits, Edit(by=by, patch=patch)]
        self.patch = {**self.patch, **patch}

    def state(self) -> RequestState:
        deciders = self.ending.by if self.ending else []
        return RequestState(
            id=self.id,
            kind=self.content.kind,
            run_id=self.run_id,
            key=self.key,
            version=self.version,
            permalink=self.card.permalink,
            decision=self.ending,
            patch=self.patch,
            use=self.use,
            advice=self.repeat.advice if self.repeat else None,
            output=self.content.output if isinstance(self.content, Supervision) else None,
            commands=self.commands,
            secrets_removed=self.secrets_removed,
            attachments=[file for who in deciders for file in self.received.get(who.id, ())],
        )
