"""A stop, and what it does to requests."""

from typing import Any

from pydantic import BaseModel

from .admin_events import Actor
from .behavior import behavior_of
from .change import Change
from .kinds.approval import Approval
from .kinds.base import Kind
from .people import Who
from .request import Request
from .rulings import Ruling

ALL = ""  # As an asker or a run id.


class Stop(BaseModel):
    """Stops one run, all of an asker's runs, or everything."""

    asker: str
    run_id: str
    seq: int  # Its audit record.
    at: float  # When it was last asked for. A `resume run` from before then does not lift it.
    by: Actor
    reason: str | None = None
    thread_ids: list[str] = []  # Where it was announced, and so where its end is.
    seconded: bool = False  # Someone else has asked for it too.
    lifted: bool = False

    @property
    def scope(self) -> str:
        return scope_words(self.asker, self.run_id)

    @property
    def who(self) -> str:
        return self.by.person.name if self.by.person else f"the operator {self.by.operator}"

    def is_only_by(self, person: Who | None) -> bool:
        maker = self.by.person
        return not self.seconded and maker is not None and person is not None and maker.id == person.id

    def ruling(self, content: Kind) -> Ruling:
        return Ruling("rejected" if isinstance(content, Approval) else "withdrawn", "stop", None, self.reason)


def scope_words(asker: str, run_id: str) -> str:
    return f"run {run_id}" if run_id else f"every run of {asker}" if asker else "every run"


def was_stopped(request: Request) -> bool:
    return request.ending is not None and request.ending.source == "stop"


def end_open(change: Change, stop: Stop) -> None:
    """End an open request at once. A review's waiting commands are dropped."""
    behavior_of(change.request).abandon(change)
    person, via = stop.by.person, stop.by.via
    facts: dict[str, Any] = {"source": "stop", **stop.by.facts}
    if stop.by.operator:
        facts["operator"] = stop.by.operator
    if isinstance(change.request.content, Approval):
        change.record("HIL_DECISION", "reject", person, via, comment=stop.reason, final=True, **facts)
    else:
        change.record("HIL_DECISION", "withdrawn", person, via, reason=stop.reason, **facts)
    end(change, stop)


def end(change: Change, stop: Stop, slack_time: float | None = None) -> None:
    by = [stop.by.person] if stop.by.person else []
    outcome = stop.ruling(change.request.content).outcome
    change.end(outcome, slack_time=slack_time, source="stop", comment=stop.reason, by=by)
