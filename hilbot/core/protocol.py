"""What agents and the hub say to each other, in process or over HTTP."""

from typing import Annotated, Protocol, Self

from pydantic import Field, JsonValue, ValidationInfo, model_validator

from .decision import RequestKind
from .durations import LONGEST_WAIT
from .files import MAX_FILES, FileInfo
from .kinds import Content
from .policy import Policy
from .results import Claim, CommandEntry, Ending, Result, Use
from .wire import MAX_VALUES, Id, Input, Name, Output, Prompt, Text, Title, check_values, new_id

MAX_REQUEST_BYTES = 4_000_000


Attached = Annotated[
    list[FileInfo], Field(max_length=MAX_FILES, description="As POST /v1/files returned them, for this run.")
]


class Run(Input):
    """One job of an agent, and where its thread is."""

    id: Name = Field(default_factory=lambda: new_id()[-12:])
    channel: Name | None = Field(default=None, description="A name, an id, or a user id for a DM.")
    thread_ts: str | None = Field(default=None, pattern=r"^\d{1,12}\.\d{6}$")
    title: Title | None = None
    requester: Name | None = Field(default=None, description="The Slack member id of who began the run.")


class NewRequest(Input):
    id: Id = Field(default_factory=new_id, description="Make your own, and a retried call opens nothing new.")
    run: Run = Field(default_factory=Run)
    content: Content
    key: Name | None = None
    timeout: float | None = Field(default=None, gt=0, le=LONGEST_WAIT)
    policy: Policy | None = None
    lease: Id | None = Field(default=None, description="With no key, the request ends when this lease does.")
    replaces: Id | None = Field(
        default=None, description="A claimed approval whose key this one takes, unless its call succeeded."
    )
    takes_notes: bool = Field(default=False, description="The caller reads the decision's `notes`.")
    edited: bool = Field(
        default=False, description="It is a person's edit, so no rule or grant may approve it."
    )
    will_claim: bool = Field(
        default=False, description="The call runs only after a claim, so the card can say if it never ran."
    )
    claim: Id | None = Field(
        default=None,
        description="A token that claims the call at once, if a rule or a grant allows it.",
    )
    batch: bool = Field(default=False, description="It may share a card with approvals that open with it.")
    attachments: Attached = []
    accepts_files: bool = Field(
        default=False, description="The caller collects people's files. If not, whoever sends one is told."
    )

    @model_validator(mode="after")
    def _can_be_met(self, info: ValidationInfo) -> Self:
        if self.policy and self.policy.quorum > 1 and not self.content.takes_votes:
            raise ValueError("A quorum holds only for approvals and choices. Use a policy with quorum=1 here")
        if info.mode == "json":  # The server measures a body before it parses it.
            return self
        size = len(self.model_dump_json().encode())
        if size > MAX_VALUES:
            check_values(self)
        if size > MAX_REQUEST_BYTES:
            raise ValueError("The request is over 4 MB in all. Send a summary or a link")
        return self


class Remark(Input):
    """A line for the run's thread."""

    id: Id = Field(default_factory=new_id)
    run: Run
    text: Prompt
    attachments: Attached = []


class ReportedDecision(Input):
    """A decision made outside hilbot. It is recorded and posted as the agent's word alone."""

    id: Id = Field(default_factory=new_id)
    run: Run
    kind: Name
    agent_name: Name | None = None
    command: Text = ""
    result: Text = ""


class Withdrawal(Input):
    run_id: Name
    key: Name


class Check(Input):
    id: Id = Field(default_factory=new_id, description="Make your own, and a retried call loses no note.")
    run: Run
    takes_notes: bool = Field(default=True, description="False leaves people's notes for a later call.")


class Rehearsal(Input):
    run: Run
    action: Name
    policy: Policy | None = None


class RunState(Output):
    stopped: bool
    reason: str | None = Field(default=None, description="Why it was stopped, if anyone said.")
    notes: list[str] = Field(default=[], description="Each is given once, and none while the run is stopped.")


class RequestState(Output):
    id: str
    kind: RequestKind
    run_id: str
    key: str | None
    version: int = Field(description="Grows with each change.")
    permalink: str | None
    decision: Ending | None = Field(description="Null while the request is open.")
    patch: dict[str, JsonValue] = Field(
        description="The arguments that an edit changed, with their new values."
    )
    use: Use | None
    output: str | None = Field(description="A supervisor's current output.")
    commands: list[CommandEntry]
    advice: str | None = Field(default=None, description="What to tell the model if it is not approved.")
    attachments: list[FileInfo] = Field(default=[], description="The files of those who decided.")
    secrets_removed: bool = Field(
        default=False,
        description="The form's secret answers are gone. Ask again, under a new id.",
    )


class ClaimedState(RequestState):
    won: bool = Field(description="Whether this token has the claim. Do the work only if it is true.")


class RequestPage(Output):
    requests: list[RequestState]
    next: str | None = Field(description="Pass it as `after` for the next page. Null on the last.")


class Allowance(Output):
    request: RequestState | None = Field(description="Approved and claimed. If null, do not make the call.")


class Changes(Output):
    cursor: int
    requests: list[RequestState]


class Backend(Protocol):
    """The hub as one asker sees it. Every call is safe to repeat."""

    async def open(self, new: NewRequest) -> RequestState: ...

    async def withdraw(self, request_id: str) -> RequestState: ...

    async def withdraw_key(self, withdrawal: Withdrawal) -> RequestState:
        """Raises `NotFound` if the run has no such key."""

    async def say(self, remark: Remark) -> None: ...

    async def put_file(self, run_id: str, name: str, content: bytes) -> FileInfo:
        """Store a file, so that the run's requests and remarks can attach it."""

    async def get_file(self, request_id: str, sha256: str) -> bytes:
        """A file that a person sent to this request."""

    async def record(self, decision: ReportedDecision) -> None: ...

    async def check(self, check: Check) -> RunState: ...

    async def rehearse(self, rehearsal: Rehearsal) -> None:
        """Raises `InvalidRequest` if nobody could approve such a call."""

    async def claim(self, request_id: str, claim: Claim) -> RequestState:
        """The claim was won if the returned `use`, or command, carries its token."""

    async def report(self, request_id: str, result: Result) -> RequestState: ...

    async def changes(self, lease: str, cursor: int | None, wait: float) -> Changes:
        """Renews the lease, and waits for changes to its requests. No cursor gives the present one."""

    async def release(self, lease: str) -> None: ...
