"""What agents and the hub say to each other, in process or over HTTP."""

import uuid
from typing import Annotated, Any, Literal, Protocol, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from .content import Content, Input, Name, Prompt, Question, Text
from .decision import Outcome, RequestKind
from .errors import InvalidRequest
from .policy.model import LONGEST_WAIT, Policy

M = TypeVar("M", bound=BaseModel)
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{8,64}$")]
CommandKind = Literal["continue", "retry", "store", "tool", "stop", "unknown", "empty"]
MAX_REQUEST_BYTES = 4_000_000


def new_id() -> str:
    return uuid.uuid4().hex


def checked(model: type[M], /, **values: Any) -> M:
    """Build `model`, or raise `InvalidRequest` naming each bad field."""
    try:
        return model(**values)
    except ValidationError as error:
        findings = describe(error)
        # Callers know a run's id as `run_id`.
        raise InvalidRequest(
            f"run_{findings}" if model is Run and findings.startswith("id") else findings
        ) from None


def describe(error: ValidationError) -> str:
    """Pydantic's findings in a line, without the values, which may be secret."""
    findings = []
    for finding in error.errors(include_input=False, include_url=False)[:5]:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in finding["loc"])
        place, message = place.lstrip(".")[:200], finding["msg"].removeprefix("Value error, ").rstrip(".")
        joint = " " if message[:1].islower() else ": "
        findings.append(f"{place}{joint}{message}." if place else f"{message}.")
    return " ".join(findings)


class Run(Input):
    """One job of an agent, and where its thread is."""

    id: Name = Field(default_factory=lambda: new_id()[-12:])
    channel: Name | None = Field(default=None, description="A name, an id, or a user id for a DM.")
    thread_ts: str | None = Field(default=None, pattern=r"^\d{1,12}\.\d{6}$")
    title: Name | None = None
    requester: Name | None = Field(default=None, description="The Slack member id of who began the run.")


class NewRequest(Input):
    id: Id = Field(default_factory=new_id, description="Make your own, and a retried call opens nothing new.")
    run: Run = Field(default_factory=Run)
    content: Content
    key: Name | None = None
    timeout: float | None = Field(default=None, gt=0, le=LONGEST_WAIT)
    policy: Policy | None = None
    lease: Id | None = Field(default=None, description="With no key, the request ends when this lease does.")
    replaces: Id | None = Field(default=None, description="A claimed approval whose key this one takes.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.policy and self.policy.quorum > 1 and not takes_votes(self.content):
            raise ValueError("A quorum holds only for approvals and choices. Use a policy with quorum=1 here")
        if len(self.model_dump_json().encode()) > MAX_REQUEST_BYTES:
            raise ValueError("The request is over 4 MB in all. Send a summary or a link")
        return self


def takes_votes(content: Content) -> bool:
    return content.kind == "approval" or (isinstance(content, Question) and bool(content.choices))


class Remark(Input):
    """A line for the run's thread."""

    id: Id = Field(default_factory=new_id)
    run: Run
    text: Prompt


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


class Claim(Input):
    """Takes an approval or a supervisor command, for one use. Only the first `token` gets it."""

    token: Id
    command: int | None = Field(default=None, description="The supervisor command's number.")


class Result(Claim):
    """How the claimed work ended."""

    status: Literal["succeeded", "failed", "unknown"]
    detail: Text = ""
    output: Text | None = Field(default=None, description="A retry's new output.")


class Output(BaseModel):
    """Something that the hub sends. Unknown keys are ignored, so that old clients read new servers."""

    model_config = ConfigDict(defer_build=True)


class Who(Output):
    id: str
    name: str


class Ending(Output):
    outcome: Outcome
    at: float
    value: JsonValue = None
    comment: str | None = None
    by: list[Who] = []
    undelivered: bool = Field(default=False, description="Slack never showed it, and `comment` says why.")


class Use(Output):
    """The one call that an approval released."""

    token: str
    status: Literal["claimed", "succeeded", "failed", "unknown"] = "claimed"


class CommandEntry(Output):
    """A supervisor command. `by` is null when it is a time-out's default."""

    number: int
    kind: CommandKind
    text: str
    by: Who | None
    status: Literal["queued", "running", "done"] = "queued"
    token: str | None = None
    result: str | None = Field(default=None, description="Set when the hub, not the agent, carried it out.")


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


class Changes(Output):
    cursor: int
    requests: list[RequestState]


class Backend(Protocol):
    """The hub as one owner sees it. Every call is safe to repeat."""

    async def open(self, new: NewRequest) -> RequestState: ...

    async def withdraw(self, request_id: str) -> RequestState: ...

    async def withdraw_key(self, withdrawal: Withdrawal) -> RequestState:
        """Raises `NotFound` if the run has no such key."""

    async def say(self, remark: Remark) -> None: ...

    async def report(self, decision: ReportedDecision) -> None: ...

    async def claim(self, request_id: str, claim: Claim) -> RequestState:
        """The claim was won if the returned `use`, or command, carries its token."""

    async def finish(self, request_id: str, result: Result) -> RequestState: ...

    async def changes(self, lease: str, cursor: int | None, wait: float) -> Changes:
        """Renews the lease, and waits for changes to its requests. No cursor gives the present one."""

    async def release(self, lease: str) -> None: ...
