"""How a request ended, as agent code sees it."""

import hashlib
import mimetypes
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

T = TypeVar("T")

Outcome = Literal["answered", "approved", "rejected", "timed_out", "withdrawn"]
Source = Literal["person", "rule", "grant", "stop"]
RequestKind = Literal["question", "approval", "form", "supervision"]


@dataclass(frozen=True, repr=False)
class File:
    """A name and bytes. Agent code sees it as an `Attachment`, which can also be read from a path."""

    name: str
    content: bytes

    @property
    def sha256(self) -> str:
        """The hash of the content, as the audit record has it."""
        return hashlib.sha256(self.content).hexdigest()

    @property
    def media_type(self) -> str:
        """Such as `image/png`, going by the name."""
        return mimetypes.types_map.get(f".{self.name.rpartition('.')[2].lower()}", "application/octet-stream")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {len(self.content):,} bytes)"


@dataclass(frozen=True, kw_only=True)
class Decision(Generic[T]):
    """How a request ended. The decision on an approval is true only if it was approved.

    Attributes:
        kind: The kind of request.
        outcome: `answered`, `approved`, `rejected`, `timed_out` or `withdrawn`.
        decided_at: When it ended, in UTC.
        request_id: The request's id, as the audit record has it.
        value: The answer, a form's model instance, or the default after a time-out.
        arguments: An approval's arguments after any edit. Make the call with these.
        edited: Whether a person changed the arguments.
        comment: The person's note, or why the request ended without them.
        by: The Slack member ids of those who decided.
        notes: What people have told the run with `tell:` since it last heard.
        replayed: Whether it had been decided before this call, which rejoined it by its key.
        permalink: A link to the card in Slack.
        source: What decided: `person`, `rule`, `grant` or `stop`. None after a time-out or a withdrawal.
        rule: The name of the rule or grant that decided.
        advice: What to tell the model about a call that was not approved: to stop asking, if it keeps on.
        attachments: An `Attachment` for each file that came with the replies of those who decided.

    Example:
        decision = await human.approve("refund", {"amount": 250}, editable=True)
        if decision:
            refund(**decision.arguments)
    """

    kind: RequestKind
    outcome: Outcome
    decided_at: datetime
    request_id: str
    value: T | None = None
    arguments: dict[str, Any] | None = None
    edited: bool = False
    comment: str | None = None
    by: tuple[str, ...] = ()
    replayed: bool = False
    permalink: str | None = None
    source: Source | None = None
    rule: str | None = None
    notes: tuple[str, ...] = ()
    advice: str | None = None
    attachments: tuple[File, ...] = ()

    @property
    def approved(self) -> bool:
        """Whether the outcome is `approved`."""
        return self.outcome == "approved"

    def __bool__(self) -> bool:
        # `if await human.ask("Delete?", ["yes", "no"])` would otherwise be true for "no".
        if self.kind != "approval":
            raise TypeError(f"The decision on a {self.kind} is not true or false. Read .value or .outcome.")
        return self.approved

    def __repr__(self) -> str:
        # Arguments and answers may hold real secrets, and decisions end up in logs.
        return f"Decision({self.kind}, {self.outcome}, by={self.by}, request_id={self.request_id!r})"
